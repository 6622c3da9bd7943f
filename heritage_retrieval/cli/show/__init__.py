"""Show results to a person."""
