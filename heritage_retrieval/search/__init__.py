"""Ranking a gallery against a query."""
