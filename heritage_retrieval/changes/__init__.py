"""Everything that changes a collection. Callers hold the writer lock."""
