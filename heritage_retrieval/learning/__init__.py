"""The ways in which a collection learns, and the trainer behind those that use gradients."""
