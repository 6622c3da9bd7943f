"""The survey: one answer for each monument, from all of its photos."""
