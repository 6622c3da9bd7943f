"""The sixteen baselines of Chughtai et al. (2023): classifiers whose features also retrieve."""
