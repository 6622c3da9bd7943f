"""Colour and texture descriptors: encoders that need no model."""
