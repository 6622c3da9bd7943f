"""Measures from 0 to 1 with their 95% intervals, taking queries to be independent."""

import math
from dataclasses import dataclass

_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A measure and its 95% interval."""

    value: float
    low: float
    high: float


def proportion(hits: int, trials: int) -> Estimate | None:
    """Return hits / trials with Wilson's score interval, or None without trials."""
    if not trials:
        return None
    padded = trials + _Z**2
    centre = (hits + _Z**2 / 2) / padded
    reach = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4) / padded
    return _around(hits / trials, centre, reach)


def f1_score(hits: int, errors: int) -> Estimate | None:
    """Return 2 TP / (2 TP + FP + FN), given TP and FP + FN.

    F1 rises with J = TP / (TP + FP + FN) as 2J / (1 + J). J is a proportion, so its Wilson
    interval carries over.
    """
    overlap = proportion(hits, hits + errors)
    if overlap is None:
        return None
    return Estimate(*(2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high)))


def bounded_mean(total: float, squares: float, count: int) -> Estimate | None:
    """Return the mean of `count` values from 0 to 1, given their sum and sum of squares.

    The interval is the normal one after adding z²/2 zeros and z²/2 ones, which for values of only
    0 and 1 is Agresti and Coull's. Unlike a bootstrap it stays wide when a few values all agree.
    """
    if not count:
        return None
    padded = count + _Z**2
    centre = (total + _Z**2 / 2) / padded
    variance = (squares + _Z**2 / 2) / padded - centre**2
    return _around(total / count, centre, _Z * math.sqrt(variance / padded))


def _around(value: float, centre: float, reach: float) -> Estimate:
    # Rounding could otherwise leave a value of exactly 0 or 1 just outside its own interval.
    low, high = min(centre - reach, value), max(centre + reach, value)
    return Estimate(value, max(low, 0.0), min(high, 1.0))
