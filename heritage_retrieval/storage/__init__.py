"""Where a collection is kept: its database, previews, vectors and models."""
