"""The closed-form head, and the training and export of networks."""
