"""Precision, recall and F of result lists of a given length."""

import numpy as np

from heritage_retrieval.arrays import Ints, Mask


def list_scores(relevant: Mask, totals: Ints, k: int) -> dict[str, float]:
    """Score the first k results. `relevant` is (queries, results), in rank order.

    Precision is relevant results over results, and recall is relevant results over `totals`, each
    query's relevant photos in the gallery. Both are means over queries; F is their harmonic mean.
    """
    listed = relevant[:, :k]
    precision, recall = float(listed.mean()), float(np.mean(listed.sum(axis=1) / totals))
    f = 2 * precision * recall / (precision + recall) if precision else 0.0
    return {"precision": precision, "recall": recall, "f": f}
