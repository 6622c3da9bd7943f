"""Score queries by the very order that `query` returns."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.metrics.retrieval import rank_outcome
from heritage_retrieval.metrics.scores import Outcomes
from heritage_retrieval.search.ranking import rank_by_look, rank_by_style

_BLOCK_CELLS = 1 << 23


def similarity_rows(queries: Floats, table: Floats, rows: Ints | None = None) -> Iterator[Floats]:
    """Yield each query's cosines to the table's `rows` (default: all), in bounded memory."""
    step = max(1, _BLOCK_CELLS // max(1, len(table)))
    for start in range(0, len(queries), step):
        block = np.asarray(queries[start : start + step] @ table.T)
        yield from block if rows is None else block[:, rows]


def score_rankings(
    styles: Sequence[str],
    truth: Ints,
    predicted: Ints,
    ranked_labels: Iterable[Ints],
) -> Outcomes:
    """Collect outcomes from each query's whole ranking, given as indices into `styles`."""
    pairs = zip(ranked_labels, truth, strict=True)
    results = np.array([rank_outcome(labels == true) for labels, true in pairs]).reshape(-1, 2)
    return Outcomes(styles, truth, predicted, results[:, 0].astype(np.int64), results[:, 1])


def score_vectors(
    styles: Sequence[str],
    queries: Floats,
    truth: Ints,
    gallery: Floats,
    labels: Ints,
    probabilities: Floats | None = None,
) -> Outcomes:
    """Score unit vectors against a gallery. `truth` and `labels` index `styles`.

    Without `probabilities`, the order is plain cosine and the top photo names the style. With
    them, shape (n_queries, n_styles), the order is style-aware and the likeliest style is named.
    """
    rows, size = similarity_rows(queries, gallery), len(gallery)
    if probabilities is None:
        predicted = labels[[row.argmax() for row in similarity_rows(queries, gallery)]]
        orders = (rank_by_look(row, size) for row in rows)
    else:
        predicted = probabilities.argmax(axis=1)
        pairs = zip(rows, probabilities, strict=True)
        orders = (rank_by_style(row, labels, odds, size) for row, odds in pairs)
    return score_rankings(styles, truth, predicted, (labels[order] for order in orders))
