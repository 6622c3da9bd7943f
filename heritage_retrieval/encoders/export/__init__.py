"""Turning torch networks into torch-free encoders."""
