"""Describe the photos once. For each run, classify every query and rank its class first."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.encoders.classical import descriptors
from heritage_retrieval.encoders.classical.distances import Distance, distances
from heritage_retrieval.evaluation.outcomes import as_outcomes
from heritage_retrieval.experiments import executor
from heritage_retrieval.experiments.classical.classifiers import fit
from heritage_retrieval.experiments.classical.settings import LENGTHS, Protocol, Run
from heritage_retrieval.experiments.queries import query_columns
from heritage_retrieval.experiments.records import Json
from heritage_retrieval.learning.training.inputs import picture
from heritage_retrieval.metrics.cutoffs import list_scores
from heritage_retrieval.metrics.retrieval import rank_outcome
from heritage_retrieval.metrics.scores import Outcomes, summarise
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.ranking import rank_by_look

_EVERY_PART = "colour-texture"
_TIMED_QUERIES = 15


def rank(query: Floats, gallery: Floats, distance: Distance, first: Mask | None) -> Ints:
    """Order the gallery by distance, with the photos marked `first` ahead of the others."""
    order = rank_by_look(-distances(query, gallery, distance), len(gallery))
    return order if first is None else np.append(order[first[order]], order[~first[order]])


class Executor(executor.Executor[Protocol, Run]):
    def conditions(self) -> object:
        return [descriptors.VERSION, self.protocol.top]

    def measure(self, run: Run, checkpoint: Path, progress: Progress) -> Json:
        def write(path: Path) -> None:
            describe = partial(descriptors.describe, _EVERY_PART)
            executor.save_described(path, self.dataset, describe, progress)

        every = executor.once(self.dataset, self.cache, [_EVERY_PART, descriptors.VERSION], write)
        asks = self.dataset.is_query
        record, outcomes = self._scored(run, every, self.dataset.is_gallery, asks, progress)
        record |= {"paper_protocol": False, "queries": query_columns(self.dataset, outcomes)}
        if run.paper_protocol:
            everything, count = np.ones_like(asks), len(asks)
            leaky, _ = self._scored(run, every, everything, everything, progress)
            data = self.dataset.describe() | {"gallery": count, "queries": count}
            record["variants"] = {
                "paper": leaky | {"paper_protocol": True, "data": data, "queries": None}
            }
        return record

    def _scored(
        self, run: Run, every: executor.Prepared, known: Mask, asks: Mask, progress: Progress
    ) -> tuple[Json, Outcomes]:
        rows, classes = every.rows[:, _columns(run.descriptor)], self.dataset.labels[:, 0]
        gallery, labels, truth = np.ascontiguousarray(rows[known]), classes[known], classes[asks]
        started = time.perf_counter()
        fitted = None if run.classifier == "none" else fit(gallery, labels, run, progress)
        fitting = time.perf_counter() - started

        def rankings(queries: Floats) -> Iterator[Ints]:
            named = fitted.predict(queries) if fitted else None
            for index, query in enumerate(queries):
                first = None if named is None else labels == named[index]
                yield labels[rank(query, gallery, run.distance, first)]

        top, heads, results = self.protocol.top, [], []
        for ranked, true in zip(rankings(np.ascontiguousarray(rows[asks])), truth, strict=True):
            heads.append(ranked[: max(top, *LENGTHS)].copy())
            results.append(rank_outcome(ranked == true))
            progress("Ranking", len(results), len(truth))
        listed = np.array(heads)
        outcomes = as_outcomes(
            self.dataset.styles, truth, listed[:, 0], results, self.dataset.sites[asks]
        )
        relevant, totals = listed == truth[:, None], np.bincount(labels)[truth]
        trainable, stored = (fitted.trainable, fitted.stored) if fitted else (0, 0)
        record = {
            "seconds": fitting + every.seconds_each * len(gallery),
            "parameters": {"total": trainable + stored, "trainable": trainable},
            "metrics": summarise(outcomes).to_json(),
            "top": list_scores(relevant, totals, top),
            "curve": {str(k): list_scores(relevant, totals, k) for k in LENGTHS},
            "fitting_seconds": fitting,
            "fitting_mb": fitted.memory / 1e6 if fitted and fitted.memory else None,
            "query_ms": self._query_ms(run, rankings),
        }
        return record, outcomes

    def _query_ms(self, run: Run, rankings: Callable[[Floats], Iterator[Ints]]) -> float:
        """Return the median time to decode, describe, classify and rank one photo."""
        times = []
        for index in np.flatnonzero(self.dataset.is_query)[:_TIMED_QUERIES]:
            started = time.perf_counter()
            query = descriptors.describe(run.descriptor, picture(self.dataset.photos[index]))
            next(rankings(query[None].astype(np.float32)))
            times.append(time.perf_counter() - started)
        return 1000 * median(times)


def _columns(name: str) -> Mask:
    """Mark a descriptor's values among those of `_EVERY_PART`."""
    parts, wanted = descriptors.parts_of(_EVERY_PART), descriptors.parts_of(name)
    return np.repeat([part in wanted for part in parts], [part.length for part in parts])
