"""Torch-free encoders that turn a photo into a vector."""
