"""Studies that compare methods on one split, trainer and set of metrics."""
