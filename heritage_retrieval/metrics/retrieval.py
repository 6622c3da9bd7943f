"""What one query's ranking of the gallery achieved."""

import math

import numpy as np
from numpy.typing import NDArray


def rank_outcome(relevant: NDArray[np.bool_]) -> tuple[int, float]:
    """Return the rank of the first relevant photo, from 1, and the average precision.

    `relevant` marks the whole gallery in rank order, with ties already settled and the query
    itself left out. Average precision is the mean, over the relevant photos, of the precision at
    each one's rank: hits at ranks 2 and 3 give (1/2 + 2/3) / 2. Without a hit: (0, nan).
    """
    return outcome_of_ranks(np.flatnonzero(relevant) + 1)


def outcome_of_ranks(ranks: NDArray[np.integer]) -> tuple[int, float]:
    """Return `rank_outcome` from the increasing ranks of all the relevant photos."""
    if not ranks.size:
        return 0, math.nan
    return int(ranks[0]), float(np.mean(np.arange(1, ranks.size + 1) / ranks))
