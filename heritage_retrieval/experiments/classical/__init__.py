"""The colour and the texture study: classify a descriptor, then rank within the class."""
