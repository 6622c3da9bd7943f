"""Retrieval and classification measures, in NumPy."""
