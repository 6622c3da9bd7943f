"""Tracing other torch networks into torch-free encoders. Needs the `train` extra."""
