"""Score embeddings of a data set with the metrics of `heritage report`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.calibration import fit_head
from heritage_retrieval.evaluation.outcomes import score_vectors
from heritage_retrieval.experiments.dataset import Dataset
from heritage_retrieval.experiments.queries import query_columns
from heritage_retrieval.experiments.records import Json
from heritage_retrieval.metrics.scores import Outcomes, summarise


def seen_rows(dataset: Dataset, classes: int) -> Ints:
    """Return the gallery photos and queries of the first `classes` classes."""
    return np.flatnonzero(dataset.labels[:, 0] < classes)


def step_scores(dataset: Dataset, embeddings: Floats, counts: Sequence[int]) -> Json:
    """Score by plain cosine, once the steps with these class counts are learned.

    `embeddings` is (photos, attributes or 1, d), for the `seen_rows`. "old" is the first step's
    classes and "new" all later ones; every query ranks the whole gallery seen so far.
    """
    ends = np.cumsum(counts)
    outcomes = _outcomes(dataset, seen_rows(dataset, ends[-1]), embeddings[:, 0], 0)
    step_of = np.searchsorted(ends, outcomes.truth, side="right")

    def brief(chosen: Any) -> Json:
        scores = summarise(outcomes.subset(chosen)).to_json()
        return {"accuracy": scores["accuracy"], "map": scores["map"]}

    return {
        "all": brief(step_of >= 0),
        "old": brief(step_of == 0),
        "new": brief(step_of > 0),
        "by_step": [brief(step_of == step) for step in range(len(counts))],
    }


def final_scores(dataset: Dataset, embeddings: Floats) -> Json:
    """Score the embeddings of all photos: by plain cosine, style-aware, and for each attribute."""
    rows, vectors = np.arange(len(embeddings)), embeddings[:, 0]
    head = fit_head(vectors[~dataset.is_query], dataset.labels[~dataset.is_query, 0])
    probabilities = head.probabilities(vectors[dataset.is_query])
    attributes = {}
    for index, (name, _) in enumerate(dataset.attributes[1:], 1):
        known = np.flatnonzero(dataset.labels[:, index] >= 0)
        if len(set(dataset.is_query[known])) == 2:
            own = embeddings[known, min(index, embeddings.shape[1] - 1)]
            attributes[name] = summarise(_outcomes(dataset, known, own, index)).to_json()
    plain, ranked = (_outcomes(dataset, rows, vectors, 0, odds) for odds in (None, probabilities))
    return {
        "metrics": summarise(plain).to_json(),
        "metrics_ranked": summarise(ranked).to_json(),
        "queries": query_columns(dataset, plain, ranked),
        "attributes": attributes,
    }


def _outcomes(
    dataset: Dataset, rows: Ints, vectors: Floats, attribute: int, odds: Floats | None = None
) -> Outcomes:
    asks, labels = dataset.is_query[rows], dataset.labels[rows, attribute]
    names = dataset.attributes[attribute][1]
    scored = score_vectors(names, vectors[asks], labels[asks], vectors[~asks], labels[~asks], odds)
    return replace(scored, sites=dataset.sites[rows[asks]])
