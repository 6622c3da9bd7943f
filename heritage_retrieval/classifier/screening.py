"""Score very many labelled photos quickly, to within a known error."""

import numpy as np
from onnx import numpy_helper

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.head import directions, lift
from heritage_retrieval.classifier.ridge import SummedRidge
from heritage_retrieval.encoders.networks.graph import Graph
from heritage_retrieval.encoders.runtime import small_session

_PROBES, _SAMPLE, _SAFETY = 64, 256, 2
"""A score's error is taken as twice the worst in a sample, and a pull as twice its estimate."""
_LEVELS = 127


class Screen:
    """The random directions are ±1, so products with vectors rounded to bytes lose little.

    Attributes:
        error: How far a score may be from the head's.
    """

    def __init__(self, ridge: SummedRidge) -> None:
        self._examples, self._matrix = ridge.examples, ridge.probes_and_weights(_PROBES)
        sample = np.arange(min(_SAMPLE, len(ridge.columns)))
        vectors, graph = ridge.examples.vectors_at(sample), Graph()
        rounded = graph.input("rounded", np.uint8, (-1, vectors.shape[1]))
        signs, zero = directions(vectors.shape[1]).astype(np.int8), np.array(_LEVELS + 1, np.uint8)
        products = rounded.apply("MatMulInteger", signs, zero).apply("Cast", to=1)
        model, weights = graph.network({"angles": products * graph.input("steps", "f4", (-1, 1))})
        model.graph.initializer.extend(numpy_helper.from_array(a, n) for n, a in weights.items())
        self._session = small_session(model.SerializeToString())
        self.error = _SAFETY * np.abs(self(sample)[0] - lift(vectors) @ ridge.weights).max()

    def __call__(self, positions: Ints) -> tuple[Floats, Floats]:
        """Return the examples' scores, and a bound on the pull of each on its own score."""
        products = lift(self._examples.vectors_at(positions), self._angles) @ self._matrix
        return products[:, _PROBES:], _SAFETY * np.square(products[:, :_PROBES]).mean(axis=1)

    def _angles(self, vectors: Floats) -> Floats:
        steps = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9) / _LEVELS
        rounded = (vectors / steps + (_LEVELS + 1.5)).astype(np.uint8)
        return np.asarray(self._session.run(None, {"rounded": rounded, "steps": steps})[0])
