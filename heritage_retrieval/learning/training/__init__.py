"""The Lightning trainer with its networks and losses."""
