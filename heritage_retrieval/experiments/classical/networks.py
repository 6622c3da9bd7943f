"""The colour paper's two networks, each with one tanh layer and all weights in one vector.

Inputs end in a column of ones, for the biases. Targets are one-hot rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import log_softmax

from heritage_retrieval.arrays import Floats
from heritage_retrieval.experiments.classical import optimisers


def with_ones(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows))])


def nguyen_widrow(inputs: int, hidden: int, random: np.random.Generator) -> Floats:
    """Return (hidden, inputs + 1) weights whose units share out the range from -1 to 1."""
    length = 0.7 * hidden ** (1 / inputs)
    weights = random.uniform(-1, 1, (hidden, inputs))
    weights *= length / np.linalg.norm(weights, axis=1, keepdims=True)
    return np.column_stack([weights, random.uniform(-length, length, hidden)])


@dataclass(frozen=True, eq=False)
class _Network:
    inputs: Floats
    targets: Floats
    hidden: int
    penalty: float
    """The weight of the sum of squared weights, beside the sum of all photos' losses."""

    def layers(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the hidden layer (hidden, inputs) and the output layer (features, classes)."""
        first, second = np.split(weights, [self.hidden * self.inputs.shape[1]])
        return first.reshape(self.hidden, -1), second.reshape(-1, self.targets.shape[1])

    def features(self, first: Floats, inputs: Floats) -> Floats:
        """Return what the output layer sees. The hidden units come last."""
        raise NotImplementedError

    def scores(self, weights: Floats, inputs: Floats) -> Floats:
        first, second = self.layers(weights)
        return self.features(first, inputs) @ second

    def start(self, seed: int) -> Floats:
        random = np.random.default_rng(seed)
        first = nguyen_widrow(self.inputs.shape[1] - 1, self.hidden, random)
        outputs = self.features(first, self.inputs[:1]).size * self.targets.shape[1]
        return np.append(first, random.uniform(-0.1, 0.1, outputs))

    def gradient(self, weights: Floats, features: Floats, errors: Floats) -> Floats:
        """Propagate back `errors`, the loss's derivatives by the scores."""
        outgoing, units = self.layers(weights)[1][-self.hidden :], features[:, -self.hidden :]
        first = (errors @ outgoing.T * (1 - units**2)).T @ self.inputs
        return np.append(first, features.T @ errors) + self.penalty * weights


class PatternNet(_Network):
    """A feed-forward classifier, with softmax and cross-entropy."""

    def features(self, first: Floats, inputs: Floats) -> Floats:
        return np.column_stack([inputs[:, -1], np.tanh(inputs @ first.T)])

    def objective(self, weights: Floats) -> tuple[float, Floats]:
        first, second = self.layers(weights)
        features = self.features(first, self.inputs)
        logs = log_softmax(features @ second, axis=1)
        cost = self.penalty * (weights @ weights) / 2 - np.vdot(logs, self.targets)
        return float(cost), self.gradient(weights, features, np.exp(logs) - self.targets)

    def train(self, weights: Floats) -> Iterator[Floats]:
        return optimisers.scaled_conjugate_gradient(self.objective, weights)


class CascadeNet(_Network):
    """A network whose linear outputs see the inputs as well, with squared errors."""

    def features(self, first: Floats, inputs: Floats) -> Floats:
        return np.hstack([inputs, np.tanh(inputs @ first.T)])

    def cost(self, weights: Floats) -> float:
        residuals = self.scores(weights, self.inputs) - self.targets
        return float(np.vdot(residuals, residuals) + self.penalty * (weights @ weights))

    def train(self, weights: Floats) -> Iterator[Floats]:
        return optimisers.levenberg_marquardt(self.cost, self.linearised, weights)

    def memory(self) -> int:
        """Return a bound on the bytes that training holds at once."""
        (photos, width), classes = self.inputs.shape, self.targets.shape[1]
        inner, features = self.hidden * width, self.hidden + width
        matrices = inner * (2 * inner + photos + 3 * features + 4 * classes)
        return 8 * (matrices + (photos + features) * 4 * (features + classes))

    def linearised(self, weights: Floats) -> Callable[[float], Floats]:
        """Return the exact Levenberg-Marquardt step as a function of the damping.

        J'J is never formed. Every class's output weights have the same block in it, so they are
        eliminated at once, which leaves a system in the hidden weights, whatever the classes.
        """
        first, second = self.layers(weights)
        features, outgoing = self.features(first, self.inputs), second[-self.hidden :]
        residuals = features @ second - self.targets
        by_first, by_second = self.layers(self.gradient(weights, features, residuals))
        # Class c's derivatives by the hidden weights are the rows of `slopes`, times fan[:, c].
        slopes = (1 - features[:, -self.hidden :, None] ** 2) * self.inputs[:, None]
        slopes, fan = slopes.reshape(len(slopes), -1), outgoing.repeat(first.shape[1], axis=0)
        outer, mixed, inner = features.T @ features, features.T @ slopes, slopes.T @ slopes

        def step(damping: float) -> Floats:
            ridge = damping + self.penalty
            factor = linalg.cho_factor(outer + ridge * np.eye(len(outer)))
            reduced = linalg.cho_solve(factor, mixed)
            system = mixed.T @ reduced
            np.subtract(inner, system, out=system)
            blocks = system.reshape(*first.shape, *first.shape)
            blocks *= (outgoing @ outgoing.T)[:, None, :, None]
            system[np.diag_indices_from(system)] += ridge
            pull = (fan * (reduced.T @ by_second)).sum(axis=1) - by_first.ravel()
            root = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
            moved = linalg.cho_solve(root, pull, check_finite=False)
            following = linalg.cho_solve(factor, by_second) + reduced @ (fan * moved[:, None])
            return np.append(moved, -following)

        return step
