"""Evaluation of a collection, and the tables, plots and pages that show it."""
