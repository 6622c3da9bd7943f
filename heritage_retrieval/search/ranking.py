"""Put a gallery in order for one query. Ties keep the gallery's own order."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from heritage_retrieval.arrays import Floats, Ints

Rank = Literal["style", "look"]

_FIRST_PAGE = 5
_TURN_COST = 4.0
"""A style's probability is divided by this each time it takes a place on the first page."""
_BLOCK_CELLS = 1 << 23


def similarity_rows(queries: Floats, table: Floats, rows: Ints | None = None) -> Iterator[Floats]:
    """Yield each query's cosines to the table's `rows` (default: all), in bounded memory."""
    step = max(1, _BLOCK_CELLS // max(1, len(table)))
    for start in range(0, len(queries), step):
        block = np.asarray(queries[start : start + step] @ table.T)
        yield from block if rows is None else block[:, rows]


def rank_by_look(similarity: Floats, k: int) -> Ints:
    """Return the positions of the k most similar photos."""
    return _smallest(-similarity, k)


def rank_by_style(
    similarity: Floats, columns: Ints, probabilities: Floats, k: int, near_copy: float = np.inf
) -> Ints:
    """Return the positions of the first k photos, by likely style and then by similarity.

    `columns` gives each photo's index into `probabilities`, or -1 if it has no style. Photos as
    similar as `near_copy` come first, and the first page is shared with likely runner-up styles.
    A photo without a style keeps the place that its similarity alone gives it.
    """
    labelled = np.flatnonzero(columns >= 0)
    if len(labelled) == len(columns):
        return _smallest(_style_keys(similarity, columns, probabilities, near_copy), k)
    order = rank_by_look(similarity, k)
    places = columns[order] >= 0
    keys = _style_keys(similarity[labelled], columns[labelled], probabilities, near_copy)
    order[places] = labelled[_smallest(keys, int(places.sum()))]
    return order


def _style_keys(
    similarity: Floats, columns: Ints, probabilities: Floats, near_copy: float
) -> Floats:
    # Cosines span 2, so steps of 4 keep the styles in separate bands.
    bands = 4.0 * np.argsort(np.argsort(-probabilities, kind="stable")) + 2
    keys = bands[columns] - similarity
    copies = similarity >= near_copy
    keys[copies] = -2.0 * _FIRST_PAGE - similarity[copies]
    waiting = np.bincount(columns[~copies], minlength=len(probabilities))
    claims = probabilities.astype(np.float64)
    for place in range(int(copies.sum()), min(_FIRST_PAGE, len(keys))):
        style = int(np.where(waiting > 0, claims, -1).argmax())
        candidates = np.flatnonzero((columns == style) & (keys > 0))
        keys[candidates[keys[candidates].argmin()]] = place - _FIRST_PAGE
        claims[style] /= _TURN_COST
        waiting[style] -= 1
    return keys


def _smallest(keys: Floats, k: int) -> Ints:
    if not 0 < k < len(keys):
        return _in_order(keys)[:k]
    within = np.flatnonzero(keys <= np.partition(keys, k - 1)[k - 1])
    return within[np.argsort(keys[within], kind="stable")[:k]]


def _in_order(keys: Floats) -> Ints:
    """Sort stably. Two of NumPy's vectorised sorts are four times as fast as its stable one."""
    order = np.argsort(keys)
    ordered = keys[order]
    bands = np.cumsum(ordered != np.roll(ordered, 1)) * len(keys)
    return np.sort(bands + order) - bands
