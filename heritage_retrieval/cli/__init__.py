"""The heritage command."""
