"""Measures from 0 to 1 with their 95% intervals.

Views of one site are not independent, so each function takes `evidence`: the number of independent
queries that its queries are worth. Without it, every query counts as one.
"""

import math
from dataclasses import dataclass

_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A measure and its 95% interval."""

    value: float
    low: float
    high: float


def proportion(hits: int, trials: int, evidence: float | None = None) -> Estimate | None:
    """Return hits / trials with Wilson's score interval, or None without trials."""
    if not trials:
        return None
    share, size = hits / trials, evidence or trials
    padded = size + _Z**2
    centre = (share * size + _Z**2 / 2) / padded
    reach = _Z * math.sqrt(size * share * (1 - share) + _Z**2 / 4) / padded
    return _around(share, centre, reach)


def f1_score(hits: int, errors: int, evidence: float | None = None) -> Estimate | None:
    """Return 2 TP / (2 TP + FP + FN), given TP and FP + FN.

    F1 rises with J = TP / (TP + FP + FN) as 2J / (1 + J). J is a proportion, so its Wilson
    interval carries over.
    """
    overlap = proportion(hits, hits + errors, evidence)
    if overlap is None:
        return None
    return Estimate(*(2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high)))


def bounded_mean(
    total: float, squares: float, count: int, evidence: float | None = None
) -> Estimate | None:
    """Return the mean of `count` values from 0 to 1, given their sum and sum of squares.

    The interval is the normal one after adding z²/2 zeros and z²/2 ones, which for values of only
    0 and 1 is Agresti and Coull's. Unlike a bootstrap it stays wide when a few values all agree.
    """
    if not count:
        return None
    mean, mean_square, size = total / count, squares / count, evidence or count
    padded = size + _Z**2
    centre = (mean * size + _Z**2 / 2) / padded
    variance = (mean_square * size + _Z**2 / 2) / padded - centre**2
    return _around(mean, centre, _Z * math.sqrt(variance / padded))


def _around(value: float, centre: float, reach: float) -> Estimate:
    # Rounding could otherwise leave a value of exactly 0 or 1 just outside its own interval.
    low, high = min(centre - reach, value), max(centre + reach, value)
    return Estimate(value, max(low, 0.0), min(high, 1.0))
