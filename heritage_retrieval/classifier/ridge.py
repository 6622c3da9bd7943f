"""Solve the head's ridge regression, and score photos as if they had been left out of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import linalg

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier import head as heads
from heritage_retrieval.classifier.cholesky_cache import Root
from heritage_retrieval.classifier.examples import Examples, Keep
from heritage_retrieval.classifier.gram_sums import Sums, summed
from heritage_retrieval.classifier.head import PENALTY, lift

LARGE_GROUP = 2048
"""Leaving out more photos than this at once costs as much as solving again."""
_BLOCK = 1024
_ESTIMATED_FROM, _PROBES, _SLIGHT_PULL = 8, 128, 0.15
"""From so many photos a feature, a miss is estimated. It is then about 2% off at most."""
_SINGLE_PRECISION = 32_768
"""Up to this many photos, rounding the sums to float32 stays far below the penalty."""


class _Group(NamedTuple):
    """Photos that are left out together."""

    members: Ints
    asked: list[int]
    """The places, among the positions to score, that are scored without these members."""


class Ridge(ABC):
    """A solved regression. A position is an index into `examples`.

    A refit without a group g of photos would miss their targets by M⁻¹ r, where each form has
    its own factors U and residuals r, and M is built from UᵀU.
    """

    weights: Floats
    anchors: Floats | None = None
    _DIAGONAL: int
    _SIGN: int

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self.styles, self.columns, self.counts = np.unique(
            examples.labels, return_inverse=True, return_counts=True
        )

    def targets(self, positions: Ints) -> Floats:
        return (self.columns[positions, None] == np.arange(len(self.styles))).astype(np.float32)

    def scores_without(
        self,
        positions: Ints,
        left_out: Sequence[Ints],
        advance: Callable[[int, int], object] | None = None,
    ) -> Floats:
        """Score each position with the head that a refit without its `left_out` would give.

        Each `left_out` is sorted and includes the position itself. The result has shape
        (n_positions, n_styles). `advance` is told how many positions of how many are done.
        """
        misses, done = np.zeros((len(positions), len(self.styles))), 0
        for batch in _batches(left_out):
            if advance:
                advance(done, len(positions))
                done += sum(len(group.asked) for group in batch)
            if len(batch[0].members) > LARGE_GROUP:
                [(members, asked)] = batch
                misses[asked] = self._misses_of_many(members, positions[asked])
                continue
            rows, factors, residuals = self._factors_of(batch)
            if places := [one for group in batch if len(group.members) == 1 for one in group.asked]:
                couplings = self._DIAGONAL + self._SIGN * np.einsum("ij,ij->j", factors, factors)
                alone = np.searchsorted(rows, positions[places])
                misses[places] = residuals[alone] / couplings[alone, None]
            several = [group for group in batch if len(group.members) > 1]
            for (members, asked), at, coupling in self._couplings(several, rows, factors):
                wanted = np.searchsorted(members, positions[asked])
                misses[asked] = _solved(coupling, residuals[at])[wanted]
        return self.targets(positions) - misses

    def scores_without_each(self, positions: Ints) -> Floats:
        """Score each position as if it alone had been left out."""
        return self.scores_without(positions, list(positions[:, None]))

    def scores_with_and_without(
        self, newcomers: Ints, positions: Ints, left_out: Sequence[Ints]
    ) -> tuple[Floats, Floats]:
        """Return `scores_without`, and the same had the photos `newcomers` never been added.

        The second is meaningless for positions that are among the newcomers.
        """
        misses_with, misses_without = np.zeros((2, len(positions), len(self.styles)))
        new_factors, new_residuals = self._factors(newcomers)
        new_inverse = np.linalg.inv(self._coupling(new_factors))
        for batch in _batches(left_out):
            if len(batch[0].members) > LARGE_GROUP:
                [(members, asked)] = batch
                misses_with[asked] = self._misses_of_many(members, positions[asked])
                both = np.union1d(members, newcomers)
                misses_without[asked] = self._misses_of_many(both, positions[asked])
                continue
            rows, factors, residuals = self._factors_of(batch)
            # Eliminating the newcomers from the system leaves a Schur complement for each group.
            links = self._SIGN * (factors.T @ new_factors)
            passed = links @ new_inverse
            reduced, is_old = residuals - passed @ new_residuals, ~np.isin(rows, newcomers)
            for (members, asked), at, coupling in self._couplings(batch, rows, factors):
                wanted = np.searchsorted(members, positions[asked])
                misses_with[asked] = _solved(coupling, residuals[at])[wanted]
                if (kept := is_old[at]).any():
                    old, found = at[kept], np.zeros((len(at), len(self.styles)))
                    complement = coupling[kept][:, kept] - passed[old] @ links[old].T
                    found[kept] = _solved(complement, reduced[old])
                    misses_without[asked] = found[wanted]
        targets = self.targets(positions)
        return targets - misses_with, targets - misses_without

    def _factors_of(self, batch: list[_Group]) -> tuple[Ints, Floats, Floats]:
        """Return the positions in any of the groups, in increasing order, with their U and r."""
        rows = np.unique(np.concatenate([group.members for group in batch]))
        return rows, *self._factors(rows)

    def _couplings(
        self, batch: list[_Group], rows: Ints, factors: Floats
    ) -> Iterator[tuple[_Group, Ints, Floats]]:
        """Yield each group with its members' places in `rows`, and its M."""
        overlapping = sum(len(group.members) ** 2 for group in batch) > len(rows) ** 2
        shared = self._coupling(factors) if overlapping else None
        for group in batch:
            at = np.searchsorted(rows, group.members)
            coupling = self._coupling(factors[:, at]) if shared is None else shared[np.ix_(at, at)]
            yield group, at, coupling

    def _coupling(self, factors: Floats) -> Floats:
        return self._DIAGONAL * np.eye(factors.shape[1]) + self._SIGN * (factors.T @ factors)

    def _misses_of_many(self, group: Ints, wanted: Ints) -> Floats:
        factors, residuals = self._factors(group)
        return _solved(self._coupling(factors), residuals)[np.searchsorted(group, wanted)]

    @abstractmethod
    def _factors(self, positions: Ints) -> tuple[Floats, Floats]:
        """Return U, with a column for each position, and r, with a row for each."""


class ExactRidge(Ridge):
    """One weight per photo and style. M = UᵀU is part of the inverse, and r the weights."""

    _DIAGONAL, _SIGN = 0, 1

    def __init__(self, examples: Examples, cache: Path | None, keep: Keep | None) -> None:
        super().__init__(examples)
        everything = np.arange(len(examples.rows))
        self._root = Root(examples, cache, keep)
        self.anchors = examples.vectors_at(everything)
        self.weights = self._root.solve(self.targets(everything))

    def _factors(self, positions: Ints) -> tuple[Floats, Floats]:
        return self._root.columns(positions), self.weights[positions]


class SummedRidge(Ridge):
    """One weight per feature and style. M = I - UᵀU, where UᵀU is part of the hat matrix."""

    _DIAGONAL, _SIGN = 1, -1

    def __init__(self, examples: Examples, cache: Path | None, keep: Keep | None) -> None:
        super().__init__(examples)
        self._cache = cache
        factor, self.weights = self._fit(summed(examples, cache, keep))
        self._factor = factor.astype(np.float32, copy=False)  # Its condition is the sums' root.

    def _factors(self, positions: Ints) -> tuple[Floats, Floats]:
        features = lift(self.examples.vectors_at(positions)).astype(np.float32, copy=False)
        residuals = self.targets(positions) - features @ self.weights
        return self._whitened(features), residuals

    def _whitened(self, features: Floats) -> Floats:
        return linalg.lapack.stfsm(1.0, self._factor, features.T, uplo="L", overwrite_b=True)

    def joint_pull(self, vectors: Floats) -> float:
        """Return the largest share that these photos would add to the sums in any direction."""
        whitened = self._whitened(lift(vectors))
        return float(np.linalg.eigvalsh(whitened.T @ whitened)[-1])

    def lengths(self, weights: Floats) -> Floats:
        """Return √(wᵀ(FᵀF + penalty)w) for each column w."""
        factor, _ = linalg.lapack.stfttr(len(weights), self._factor, uplo="L")
        return np.linalg.norm(linalg.blas.strmm(1.0, factor, weights, lower=1, trans_a=1), axis=0)

    @property
    def is_vast(self) -> bool:
        """Whether the photos are so many that few have any pull on the head."""
        return len(self.columns) >= _ESTIMATED_FROM * len(self.weights)

    def scores_without_each(self, positions: Ints) -> Floats:
        """Among very many photos, an estimate of a slight pull will do."""
        if not self.is_vast:
            return super().scores_without_each(positions)
        products = lift(self.examples.vectors_at(positions)) @ self._probes_and_weights
        pulls, targets = np.square(products[:, :_PROBES]).mean(axis=1), self.targets(positions)
        misses = (targets - products[:, _PROBES:]) / (1 - pulls.clip(max=_SLIGHT_PULL))[:, None]
        scores, strong = targets - misses, pulls > _SLIGHT_PULL
        scores[strong] = super().scores_without_each(positions[strong])
        return scores

    @cached_property
    def _probes_and_weights(self) -> Floats:
        return self.probes_and_weights(_PROBES)

    def probes_and_weights(self, count: int) -> Floats:
        """The mean square of a photo's products with the probes estimates its UᵀU."""
        noise = np.random.default_rng(0).standard_normal((len(self.weights), count), np.float32)
        probes = linalg.lapack.stfsm(1.0, self._factor, noise, uplo="L", trans="T")
        return np.hstack([probes, self.weights])

    @cached_property
    def _sums(self) -> Sums:
        """Read again, because they are large and seldom needed."""
        return summed(self.examples, self._cache)

    def _misses_of_many(self, group: Ints, wanted: Ints) -> Floats:
        rest = self._sums.copy()
        rest.accumulate(self.examples.subset(group), sign=-1)
        return self.targets(wanted) - lift(self.examples.vectors_at(wanted)) @ self._fit(rest)[1]

    def _fit(self, sums: Sums) -> tuple[Floats, Floats]:
        """Return the Cholesky factor and the weights. May overwrite the sums."""
        kind = np.float32 if len(self.columns) <= _SINGLE_PRECISION else np.float64
        factorise, substitute = linalg.get_lapack_funcs(("pftrf", "pftrs"), dtype=kind)
        gram: Floats = sums.gram.astype(kind, copy=False)
        width = len(sums.by_style)
        gram[sums.diagonal()] += PENALTY
        factor, failed = factorise(width, gram, uplo="L", overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The sums are not positive definite.")
        weights, _ = substitute(width, factor, sums.by_style.astype(kind), uplo="L")
        return factor, weights.astype(np.float32, copy=False)


def solve(examples: Examples, cache: Path | None = None, keep: Keep | None = None) -> Ridge:
    """Solve the regression. With `cache`, a large one works only on the examples that changed."""
    if len(examples.rows) <= heads.EXACT_LIMIT:
        return ExactRidge(examples, cache, keep)
    return SummedRidge(examples, cache, keep)


def _batches(left_out: Sequence[Ints]) -> Iterator[list[_Group]]:
    """Yield each distinct group with the places that ask for it, a block of photos at a time."""
    groups: dict[bytes, _Group] = {}
    for place, group in enumerate(left_out):
        groups.setdefault(group.tobytes(), _Group(group, [])).asked.append(place)
    if not groups:
        return
    # Groups around one burst of near copies come together, so that they share its factors.
    uses = np.bincount(np.concatenate([group for group, _ in groups.values()]))

    def typical_member(group: _Group) -> int:
        counts = uses[group.members]
        return group.members[(counts == np.sort(counts)[len(counts) // 2]).argmax()]

    # So does a photo by itself, after its site.
    several = sorted((one for one in groups.values() if len(one.members) > 1), key=typical_member)
    turns = np.arange(len(uses)) + len(several)
    for turn, site in enumerate(several):
        turns[site.members] = turn
    alone = [(turns[one.members[0]], one) for one in groups.values() if len(one.members) == 1]
    batch, rows = list[_Group](), set[int]()
    for _, (group, places) in sorted([*enumerate(several), *alone], key=itemgetter(0)):
        members = set(group.tolist())
        full = len(rows) + len(members - rows) > max(_BLOCK, 1.5 * len(group))
        if batch and (full or max(len(group), len(batch[0].members)) > LARGE_GROUP):
            yield batch
            batch, rows = [], set()
        batch.append(_Group(group, places))
        rows |= members
    if batch:
        yield batch


def _solved(matrix: Floats, right: Floats) -> Floats:
    return right / matrix if len(matrix) == 1 else np.linalg.solve(matrix, right)
