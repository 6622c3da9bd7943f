"""Turning files into stored previews and vectors."""
