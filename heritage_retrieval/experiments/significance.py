"""Whether two methods differ on the same queries by more than chance would make them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.metrics.sites import separated

_PERMUTATIONS, _BOOTSTRAPS, _BATCH = 9999, 1999, 200
_SITES_FOR_AN_INTERVAL = 10
"""With fewer, a bootstrap interval is much too narrow."""


class Paired(NamedTuple):
    difference: float
    """The mean over the queries."""
    low: float | None
    high: float | None
    """The ends of its 95% interval, from a percentile bootstrap over the sites."""
    sites: int
    p: float
    """Two-sided, and not corrected."""


def paired_test(differences: Floats, sites: Ints) -> Paired:
    """Test each query's difference in score against zero. Both arrays have shape (n_queries,).

    The views of a site count as one piece of evidence. A query of site 0 is a site of its own.
    """
    _, site_of, sizes = np.unique(separated(sites), return_inverse=True, return_counts=True)
    sums = np.bincount(site_of, differences).astype(float)
    low, high = _interval(sums, sizes) if len(sums) >= _SITES_FOR_AN_INTERVAL else (None, None)
    return Paired(float(differences.mean()), low, high, len(sums), _sign_flip_p(sums))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct for many tests, so that a level holds for all of them together (Holm, 1979)."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected[np.argsort(order)].tolist()


def _sign_flip_p(sums: Floats) -> float:
    """Return how often random signs take the sites' total at least as far from zero."""
    sums = sums[~np.isclose(sums, 0)]
    if not len(sums):
        return 1.0
    if np.allclose(abs(sums), abs(sums[0])):  # For right and wrong answers, McNemar's exact test.
        return float(stats.binomtest(int((sums > 0).sum()), len(sums)).pvalue)

    def distance(signed: Floats, axis: int) -> Floats:
        return abs(signed.sum(axis))

    options = {"vectorized": True, "alternative": "greater", "n_resamples": _PERMUTATIONS}
    if 2 ** len(sums) <= _PERMUTATIONS:  # Every pattern of signs is tried.
        exact = stats.permutation_test((sums,), distance, permutation_type="samples", **options)
        return float(exact.pvalue)
    random = np.random.default_rng(0)

    def flipped(size: tuple[int, ...]) -> Floats:
        return sums * (2 * random.integers(2, size=size, dtype=np.int8) - 1)

    # SciPy's permutation test draws the same signs ten times more slowly.
    return float(stats.monte_carlo_test(sums, flipped, distance, batch=_BATCH, **options).pvalue)


def _interval(sums: Floats, sizes: Ints) -> tuple[float, float]:
    def mean(sums: Floats, sizes: Floats, axis: int) -> Floats:
        return sums.sum(axis) / sizes.sum(axis)

    low, high = stats.bootstrap(
        (sums, sizes),
        mean,
        n_resamples=_BOOTSTRAPS,
        batch=_BATCH,
        paired=True,
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)
