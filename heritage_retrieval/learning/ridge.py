"""Solve the head's ridge regression, and score photos as if they had been left out of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import linalg

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.learning import head as heads
from heritage_retrieval.learning.head import kernel, lift
from heritage_retrieval.learning.sums import Examples, Sums, summed

PENALTY = 0.1
_BLOCK = 1024


class Ridge(ABC):
    """A solved regression. A position is an index into `examples`."""

    weights: Floats
    anchors: Floats | None = None

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self.styles, self.columns, self.counts = np.unique(
            examples.labels, return_inverse=True, return_counts=True
        )

    def targets(self, positions: Ints) -> Floats:
        return (self.columns[positions, None] == np.arange(len(self.styles))).astype(np.float32)

    def scores_without(self, positions: Ints, left_out: Sequence[Ints]) -> Floats:
        """Score each position with the head that a refit without its `left_out` would give.

        Each `left_out` is sorted and includes the position itself.
        """
        scores = np.empty((len(positions), len(self.styles)))
        groups: dict[bytes, list[int]] = {}
        for index, group in enumerate(left_out):
            groups.setdefault(group.tobytes() if len(group) > 1 else b"", []).append(index)
        alone = np.array(groups.pop(b"", []), dtype=np.intp)
        for start in range(0, len(alone), _BLOCK):
            block = alone[start : start + _BLOCK]
            scores[block] = self._each_without_itself(positions[block])
        for indices in groups.values():
            group = left_out[indices[0]]
            scores[indices] = self._without_group(group, np.searchsorted(group, positions[indices]))
        return scores

    @abstractmethod
    def _each_without_itself(self, positions: Ints) -> Floats: ...

    @abstractmethod
    def _without_group(self, group: Ints, wanted: Ints) -> Floats:
        """Return the scores of `group[wanted]` from a fit to everything outside the group."""


class ExactRidge(Ridge):
    """One weight per photo and style. With A the inverse, a group's residual is A_gg⁻¹ w_g."""

    def __init__(self, examples: Examples) -> None:
        super().__init__(examples)
        everything = np.arange(len(examples.rows))
        self.anchors = examples.vectors_at(everything)
        # Float32 is enough, since the penalty bounds the condition number. The transpose of a
        # symmetric matrix is the same matrix in the layout that LAPACK works on in place.
        self._root = _inverse_root(kernel(self.anchors, self.anchors).T)
        self.weights = self._root.T @ (self._root @ self.targets(everything))

    def _each_without_itself(self, positions: Ints) -> Floats:
        diagonal = np.square(self._root[:, positions]).sum(axis=0)
        return self.targets(positions) - self.weights[positions] / diagonal[:, None]

    def _without_group(self, group: Ints, wanted: Ints) -> Floats:
        root = self._root[:, group]
        return (self.targets(group) - np.linalg.solve(root.T @ root, self.weights[group]))[wanted]


class SummedRidge(Ridge):
    """One weight per feature and style. With H the hat matrix, a residual grows by (I - H_gg)⁻¹."""

    def __init__(self, examples: Examples, sums: Sums) -> None:
        super().__init__(examples)
        self._sums = sums
        self._root = _inverse_root(sums.gram.copy(order="F"))
        self.weights = self._root.T @ (self._root @ sums.by_style)

    def _whitened_and_residuals(self, positions: Ints) -> tuple[Floats, Floats]:
        features = lift(self.examples.vectors_at(positions))
        whitened = linalg.blas.dtrmm(1.0, self._root, features.T, lower=True)
        return whitened, self.targets(positions) - features @ self.weights

    def _each_without_itself(self, positions: Ints) -> Floats:
        whitened, residuals = self._whitened_and_residuals(positions)
        return self.targets(positions) - residuals / (1 - np.square(whitened).sum(axis=0))[:, None]

    def _without_group(self, group: Ints, wanted: Ints) -> Floats:
        if len(group) > 2 * _BLOCK:  # Subtracting a large site is cheaper than its hat matrix.
            rest = self._sums.copy()
            rest.accumulate(self.examples.subset(group), sign=-1)
            root = _inverse_root(rest.gram)
            return lift(self.examples.vectors_at(group[wanted])) @ (root.T @ (root @ rest.by_style))
        whitened, residuals = self._whitened_and_residuals(group)
        complement = np.eye(len(group)) - whitened.T @ whitened
        return (self.targets(group) - np.linalg.solve(complement, residuals))[wanted]


def solve(examples: Examples, cache: Path | None = None, *, keep_sums: bool = False) -> Ridge:
    """Solve the regression. With `cache`, a large one reads only the examples that changed."""
    if len(examples.rows) <= heads.EXACT_LIMIT:
        return ExactRidge(examples)
    return SummedRidge(examples, summed(examples, cache, update=keep_sums))


def _inverse_root(gram: Floats) -> Floats:
    """Return lower-triangular R with RᵀR = (gram + penalty)⁻¹. Overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += PENALTY
    factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
    invert = linalg.get_lapack_funcs("trtri", [factor])
    return invert(factor, lower=True, overwrite_c=True)[0]
