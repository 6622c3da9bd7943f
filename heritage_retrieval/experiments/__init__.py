"""Studies that compare methods on one data set, through the learner's own trainer and metrics."""
