"""Score queries by the very order that `query` returns."""

from collections.abc import Sequence

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.metrics.retrieval import rank_outcome
from heritage_retrieval.metrics.scores import Outcomes
from heritage_retrieval.search.ranking import rank_by_look, rank_by_style, similarity_rows


def as_outcomes(
    styles: Sequence[str],
    truth: Ints,
    predicted: Ints,
    results: Sequence[tuple[int, float]],
    sites: Ints | None = None,
) -> Outcomes:
    """Join the named styles with each query's `rank_outcome`."""
    first_hits, precisions = np.array(results).reshape(-1, 2).T
    return Outcomes(styles, truth, predicted, first_hits.astype(np.int64), precisions, sites)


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
    results = [rank_outcome(labels[o] == true) for o, true in zip(orders, truth, strict=True)]
    return as_outcomes(styles, truth, predicted, results)
