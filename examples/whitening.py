"""A new method: shrink the directions in which the photos of one style differ."""

import numpy as np
from safetensors.numpy import save_file

from heritage_retrieval.experiments.compare.frozen_learners import FrozenLearner


class Whitening(FrozenLearner):
    """Keeps only sums over the photos that it has seen, so no step needs an old photo."""

    def __init__(self, context, run, shrinkage=0.5):
        super().__init__(context, run)
        self.shrinkage, self.means, self.scatter = shrinkage, [], 0

    def learn(self, step):
        vectors = super().embed(step.rows)
        for style in step.classes:
            own = vectors[step.labels == style]
            self.means.append(own.mean(axis=0))
            self.scatter += (own - self.means[-1]).T @ (own - self.means[-1])
        spreads, directions = np.linalg.eigh(self.scatter)
        self.whiten = directions / np.sqrt(spreads + self.shrinkage * spreads.mean())

    def embed(self, rows):
        return (super().embed(rows) - np.mean(self.means, axis=0)) @ self.whiten

    def parameters(self):
        return {"total": self.encoder_size + self.whiten.size, "trainable": self.whiten.size}

    def save(self, checkpoint):
        save_file({"whiten": self.whiten.copy(), "mean": np.mean(self.means, axis=0)}, checkpoint)
