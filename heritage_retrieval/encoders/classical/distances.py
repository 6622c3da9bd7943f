"""The four distances between descriptors."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical.descriptors import descriptors_in

Distance = Literal["euclidean", "manhattan", "cosine", "minkowski"]

_ORDERS = {"manhattan": 1, "euclidean": 2, "minkowski": 3}
_BLOCK = 256
"""Rows at a time: few enough to stay in the processor's cache."""


def distances(
    query: Floats, rows: Floats, distance: Distance, read: Callable[[Floats], Floats] = np.asarray
) -> Floats:
    """Return the distance from a descriptor to each row, after `read` has been applied to both."""
    found, query = np.empty(len(rows), np.float32), read(query)
    for start in range(0, len(rows), _BLOCK):
        found[start : start + _BLOCK] = _measure(
            query, read(rows[start : start + _BLOCK]), distance
        )
    return found


def distances_between(query: Floats, rows: Floats, distance: Distance) -> Floats:
    """Return the distances between the descriptors that a collection's unit vectors hold."""
    return distances(query, rows, distance, descriptors_in)


def _measure(query: Floats, rows: Floats, distance: Distance) -> Floats:
    if distance == "cosine":
        lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(query)
        return (1 - rows @ query / lengths.clip(1e-30)).clip(0)
    order, gaps = _ORDERS[distance], np.abs(rows - query)
    # A product of `order` factors is many times faster than a power.
    return np.einsum(",".join(["ij"] * order) + "->i", *[gaps] * order) ** (1 / order)
