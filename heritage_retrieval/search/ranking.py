"""Put a gallery in order for one query. Ties keep the gallery's own order."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from heritage_retrieval.arrays import Floats, Ints

Rank = Literal["style", "look"]

FIRST_PAGE = 5
_TURN_COST = 4.0
"""A style's probability is divided by this each time it takes a place on the first page."""
_BLOCK_CELLS = 1 << 22


def similarity_rows(queries: Floats, table: Floats, rows: Ints | None = None) -> Iterator[Floats]:
    """Yield each query's cosines to the table's `rows` (default: all), in bounded memory."""
    step = max(1, _BLOCK_CELLS // max(1, len(table)))
    for start in range(0, len(queries), step):
        block = np.asarray(queries[start : start + step] @ table.T)
        yield from block if rows is None else block.take(rows, axis=1)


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


def leading_styles(probabilities: Floats, counts: Ints, k: int) -> list[int]:
    """Return the styles that can take any of the first k places, near copies aside."""
    likeliest = np.argsort(-probabilities, kind="stable")
    likeliest = likeliest[counts[likeliest] > 0]
    styles = set(likeliest[: np.searchsorted(counts[likeliest].cumsum(), k) + 1].tolist())
    return sorted(styles | set(turns(probabilities, counts, min(k, FIRST_PAGE))))


def turns(probabilities: Floats, counts: Ints, places: int) -> Iterator[int]:
    """Yield the style that takes each place on the first page."""
    claims, waiting = np.where(counts > 0, probabilities.astype(np.float64), -1), counts.copy()
    for _ in range(min(places, counts.sum())):
        style = int(claims.argmax())
        waiting[style] -= 1
        claims[style] = claims[style] / _TURN_COST if waiting[style] else -1
        yield style


def _style_keys(
    similarity: Floats, columns: Ints, probabilities: Floats, near_copy: float
) -> Floats:
    # Cosines span 2, so steps of 4 keep the styles in separate bands.
    bands = 4.0 * np.argsort(np.argsort(-probabilities, kind="stable")) + 2
    keys = bands[columns] - similarity
    copies = similarity >= near_copy
    keys[copies] = -2.0 * FIRST_PAGE - similarity[copies]
    waiting = np.bincount(columns[~copies], minlength=len(probabilities))
    first = int(copies.sum())
    for place, style in enumerate(turns(probabilities, waiting, FIRST_PAGE - first), first):
        candidates = np.flatnonzero((columns == style) & (keys > 0))
        keys[candidates[keys[candidates].argmin()]] = place - FIRST_PAGE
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
