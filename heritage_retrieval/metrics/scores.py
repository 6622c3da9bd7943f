"""Classification and retrieval scores of a set of queries. None means "cannot be measured"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heritage_retrieval.metrics.intervals import Estimate, bounded_mean, f1_score, proportion
from heritage_retrieval.metrics.sites import evidence, evidence_by_style

KS = (1, 2, 5, 10)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What happened to each of n queries. Every array has shape (n,).

    `truth` and `predicted` index `styles`. `first_hit` and `average_precision` are as
    `rank_outcome` returns them: 0 and nan when the gallery has no photo of the query's style.
    """

    styles: Sequence[str]
    truth: NDArray[np.integer]
    predicted: NDArray[np.integer]
    first_hit: NDArray[np.integer]
    average_precision: NDArray[np.floating]
    sites: NDArray[np.integer] | None = None
    """Each query's site, numbered from 1. With 0, or without this array, a query is its own."""

    @property
    def site_numbers(self) -> NDArray[np.intp]:
        unsited = np.zeros(len(self.truth), np.intp)
        return unsited if self.sites is None else np.asarray(self.sites, np.intp)

    def subset(self, queries: ArrayLike) -> "Outcomes":
        """Keep the queries picked by a mask or by indices. The styles stay as they are."""
        kept = np.asarray(queries)
        if not kept.size:
            kept = kept.astype(np.intp)
        columns = (
            self.truth,
            self.predicted,
            self.first_hit,
            self.average_precision,
            self.site_numbers,
        )
        return Outcomes(self.styles, *(np.asarray(column)[kept] for column in columns))


@dataclass(frozen=True)
class StyleScores:
    """One style's scores."""

    support: int
    """Queries of this style: the denominator of `recall`."""
    predicted: int
    """Queries named as this style: the denominator of `precision`."""
    answerable: int
    """Its queries with a relevant gallery photo: the denominator of `recall_at_k` and `map`."""
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    accuracy: Estimate | None
    """One against the rest: (TP + TN) / all queries."""
    map: Estimate | None
    recall_at_k: Mapping[int, Estimate | None]

    def to_json(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("support", "predicted", "answerable")}
        return counts | _measures_json(self, ("precision", "recall", "f1", "accuracy", "map"))


@dataclass(frozen=True, eq=False)
class Scores:
    """Scores over all queries, each query counting once, and for each style."""

    queries: int
    """The denominator of `accuracy`."""
    answerable: int
    """Queries with a relevant gallery photo: the denominator of `recall_at_k` and `map`."""
    accuracy: Estimate | None
    map: Estimate | None
    recall_at_k: Mapping[int, Estimate | None]
    per_style: Mapping[str, StyleScores]
    confusion: NDArray[np.int64]
    """Rows are predicted styles and columns true ones, both in the order of `per_style`."""

    def confusion_cells(self) -> list[tuple[str, str, int]]:
        """Return (true style, predicted style, queries) for each cell that is not empty."""
        styles = list(self.per_style)
        truth, predicted = np.nonzero(self.confusion.T)
        cells = np.column_stack([truth, predicted, self.confusion[predicted, truth]]).tolist()
        return [(styles[true], styles[named], count) for true, named, count in cells]

    def to_json(self) -> dict[str, Any]:
        """Return plain values under the measures' names and [low, high] under "intervals"."""
        return {
            "queries": self.queries,
            "answerable": self.answerable,
            **_measures_json(self, ("accuracy", "map")),
            "per_style": {style: scores.to_json() for style, scores in self.per_style.items()},
            "confusion": [
                {"true": true, "predicted": predicted, "count": count}
                for true, predicted, count in self.confusion_cells()
            ],
        }


def summarise(outcomes: Outcomes) -> Scores:
    """Score the queries in a few passes over them, however many styles there are.

    The intervals count sites, not queries.
    """
    size, sites = len(outcomes.styles), outcomes.site_numbers
    truth, named = np.asarray(outcomes.truth, np.intp), np.asarray(outcomes.predicted, np.intp)
    confusion = np.bincount(named * size + truth, minlength=size * size).reshape(size, size)
    correct = confusion.diagonal().tolist()
    support, predicted = confusion.sum(axis=0).tolist(), confusion.sum(axis=1).tolist()
    found = outcomes.subset(np.asarray(outcomes.first_hit) > 0)
    sums = _retrieval_sums(found)

    wrong = named != truth
    overall = evidence(sites)
    for_recall = evidence_by_style(sites, truth, size).tolist()
    for_precision = evidence_by_style(sites, named, size).tolist()
    # A mistake enters the F1 of two styles: the true one and the named one.
    for_f1 = evidence_by_style(
        np.append(sites, sites[wrong]), np.append(truth, named[wrong]), size
    ).tolist()
    for_retrieval = evidence_by_style(
        found.site_numbers, found.truth.astype(np.intp), size
    ).tolist()

    per_style = {}
    for index, style in enumerate(outcomes.styles):
        hits = correct[index]
        errors = support[index] + predicted[index] - 2 * hits
        per_style[style] = StyleScores(
            support=support[index],
            predicted=predicted[index],
            precision=proportion(hits, predicted[index], for_precision[index]),
            recall=proportion(hits, support[index], for_recall[index]),
            f1=f1_score(hits, errors, for_f1[index]) if support[index] else None,
            accuracy=proportion(truth.size - errors, truth.size, overall)
            if support[index]
            else None,
            **_retrieval_scores(sums[index], for_retrieval[index]),
        )
    return Scores(
        queries=truth.size,
        accuracy=proportion(sum(correct), truth.size, overall),
        per_style=per_style,
        confusion=confusion,
        **_retrieval_scores(sums.sum(axis=0), evidence(found.site_numbers)),
    )


def _retrieval_sums(found: Outcomes) -> NDArray[np.float64]:
    """Return a row per style: answerable queries, sum of AP, sum of AP², hits at each K."""
    truth, precision = found.truth.astype(np.intp), found.average_precision.astype(np.float64)
    weights = [None, precision, precision**2, *(found.first_hit <= k for k in KS)]
    sums = [np.bincount(truth, weight, minlength=len(found.styles)) for weight in weights]
    return np.column_stack(sums).astype(np.float64)


def _retrieval_scores(sums: NDArray[np.float64], worth: float) -> dict[str, Any]:
    count, total, squares, *hits = sums.tolist()
    return {
        "answerable": int(count),
        "map": bounded_mean(total, squares, int(count), worth),
        "recall_at_k": {
            k: proportion(int(n), int(count), worth) for k, n in zip(KS, hits, strict=True)
        },
    }


def _measures_json(scores: Scores | StyleScores, names: Sequence[str]) -> dict[str, Any]:
    measures = {name: getattr(scores, name) for name in names}
    at_k = {str(k): estimate for k, estimate in scores.recall_at_k.items()}
    return {
        **{name: e and e.value for name, e in measures.items()},
        "recall_at_k": {k: e and e.value for k, e in at_k.items()},
        "intervals": {
            **{name: e and [e.low, e.high] for name, e in measures.items()},
            "recall_at_k": {k: e and [e.low, e.high] for k, e in at_k.items()},
        },
    }
