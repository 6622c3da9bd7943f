"""The collection folder: its database, previews, vectors and models."""
