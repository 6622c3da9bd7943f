"""Decoding photos to upright sRGB, and preparing them for a network."""
