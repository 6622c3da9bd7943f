"""Photo search for cultural heritage that learns new styles without forgetting old ones."""
