"""Bring what an earlier release stored up to the present format, one module to a step."""
