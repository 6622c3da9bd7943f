"""Score a collection on a test set, or on its own photos."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.evaluation.outcomes import as_outcomes
from heritage_retrieval.evaluation.report import Mistake, Report
from heritage_retrieval.metrics.retrieval import outcome_of_ranks
from heritage_retrieval.metrics.scores import KS, summarise
from heritage_retrieval.names import counted, name_key
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import embed_photos
from heritage_retrieval.search.gallery import Gallery, Sighting
from heritage_retrieval.search.probes import counts_without
from heritage_retrieval.search.ranking import FIRST_PAGE, Rank
from heritage_retrieval.sources.conflicts import agreeing_on_style
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.sources.splits import site_key
from heritage_retrieval.storage.styles import former_names

_OWN_QUERIES, _LARGE_QUERIES = 10_000, 2000
"""A large collection gets the second number of queries, or five for each style."""
_MISTAKES = 100


class _Query(NamedTuple):
    sha256: str
    photo: Path
    path: str
    truth: int
    sighting: Sighting


def _require_styles(gallery: Gallery) -> None:
    if not gallery.styles:
        raise InputError("There is no style to score. Add some with `heritage add`.")


def _sites(gallery: Gallery) -> set[str]:
    codes, keys = gallery.catalogue.sites
    return {keys[code] for code in np.unique(codes) if code}


def evaluate_test_set(gallery: Gallery, test: Listing, rank: Rank, progress: Progress) -> Report:
    _require_styles(gallery)
    skipped = [*test.skipped, *(Skipped(i.path, "has no style") for i in test.items if not i.style)]
    items = [item for item in test.items if item.style]
    embedded = embed_photos(gallery.encoder, [Path(item.path) for item in items], progress)
    copies, vectors = dict[str, list[Item]](), {}
    for item, result in zip(items, embedded, strict=True):
        if isinstance(result, PhotoError):
            skipped.append(Skipped(item.path, str(result)))
        else:
            copies.setdefault(result.sha256, []).append(item)
            vectors[result.sha256] = result.vector
    in_collection = sum(len(copies.pop(sha256)) for sha256 in gallery.position_of(list(copies)))
    scored = {}
    for sha256, listed in copies.items():
        if agreed := agreeing_on_style(listed, skipped):
            scored[sha256] = agreed[0]
            skipped.extend(Skipped(i.path, f"a copy of {agreed[0].path}") for i in agreed[1:])
    if in_collection and not scored:
        raise InputError(
            f"Nothing to score: {counted(in_collection, 'test photo')} of these are in the "
            "collection. Give other photos, or run `heritage report` alone for an estimate."
        )
    if not scored:
        raise nothing_usable(skipped)

    # A style that the collection lacks gets a row too; none of its photos can be named rightly.
    names, columns = list(gallery.names), {name_key(n): i for i, n in enumerate(gallery.names)}
    for key, style in former_names(gallery.store, gallery.revision.id).items():
        columns[key] = list(gallery.styles).index(style)
    for item in scored.values():
        if columns.setdefault(name_key(item.style or ""), len(names)) == len(names):
            names.append(item.style or "")
    sightings = gallery.sight(
        np.stack([vectors[sha256] for sha256 in scored]), scan=not _in_bands(gallery, rank)
    )
    queries = (
        _Query(sha256, Path(item.path), item.path, columns[name_key(item.style or "")], sighting)
        for (sha256, item), sighting in zip(scored.items(), sightings, strict=True)
    )
    sites = _sites(gallery)
    return _report(
        gallery,
        names,
        queries,
        rank,
        basis=f"Measured on {counted(len(scored), 'test photo')} from outside the collection.",
        in_collection=in_collection,
        shared_site=sum(site_key(item.metadata) in sites for item in scored.values()),
        skipped=skipped,
    )


def evaluate_own_photos(gallery: Gallery, rank: Rank, progress: Progress) -> Report:
    from heritage_retrieval.classifier.stored_heads import solve_snapshot
    from heritage_retrieval.evaluation.leave_out import choose_queries, describe, in_ridge, trials

    _require_styles(gallery)
    limit = max(_LARGE_QUERIES, 5 * len(gallery.styles)) if gallery.index else _OWN_QUERIES
    chosen = choose_queries(gallery, min(limit, _OWN_QUERIES), _OWN_QUERIES)

    def queries() -> Iterator[_Query]:
        progress("Scoring photos", 0, len(chosen))
        tried = trials(gallery, chosen)
        scores = solve_snapshot(gallery).scores_without(*in_ridge(gallery, tried))
        positions = np.array([trial.position for trial in tried], np.int64)
        left_out, scan = [trial.left_out for trial in tried], not _in_bands(gallery, rank)
        sightings = gallery.sight(gallery.vectors(positions), scores, left_out, scan=scan)
        cases = zip(gallery.entries(positions), gallery.columns[positions], sightings, strict=True)
        for done, (entry, truth, sighting) in enumerate(cases, 1):
            preview = gallery.folder.preview(entry.sha256)
            yield _Query(entry.sha256, preview, entry.path, int(truth), sighting)
            progress("Scoring photos", done, len(tried))

    about = {"basis": describe(gallery, chosen), "in_collection": 0, "shared_site": 0}
    return _report(gallery, gallery.names, queries(), rank, **about, skipped=[])


def _in_bands(gallery: Gallery, rank: Rank) -> bool:
    """Tell whether the order, past its first places, is one whole style after another."""
    return rank == "style" and len(gallery.labelled) == len(gallery.photos)


def _ranked(gallery: Gallery, sighting: Sighting, rank: Rank, true: int) -> tuple[int, Ints]:
    """Return the first match, and the ranks from 1 of all the photos of the true style."""
    if not _in_bands(gallery, rank):
        order = gallery.order(sighting, rank, len(gallery.photos))
        return order[0], np.flatnonzero(gallery.columns[order] == true) + 1
    k = max(*KS, FIRST_PAGE)
    order = gallery.order(sighting, rank, k)
    while len(order) == k and sighting.similarity[order[-1:]][0] >= gallery.near_copy:
        order = gallery.order(sighting, rank, k := 4 * k)
    ranks = np.flatnonzero(gallery.columns[order] == true) + 1
    if true >= len(gallery.styles):
        return order[0], ranks
    rest = counts_without(
        gallery, gallery.everything, np.append(order, sighting.similarity.left_out)
    )
    bands = np.argsort(-sighting.probabilities, kind="stable")
    first = len(order) + rest[bands[: np.argmax(bands == true)]].sum() + 1
    return order[0], np.append(ranks, np.arange(first, first + rest[true]))


def _report(
    gallery: Gallery, names: list[str], queries: Iterable[_Query], rank: Rank, **about: Any
) -> Report:
    truth, predicted, answered, results = [], [], [], []
    wrong: list[tuple[float, str, Path, int, int, int]] = []
    near_copies, cells = 0, dict[tuple[str, str], list[str]]()
    for sha256, photo, path, true, sighting in queries:
        match, ranks = _ranked(gallery, sighting, rank, true)
        named = int(sighting.probabilities.argmax())
        cells.setdefault((names[true], names[named]), []).append(sha256)
        truth.append(true)
        predicted.append(named)
        answered.append(sighting.known)
        results.append(outcome_of_ranks(ranks))
        near_copies += sighting.similarity.nearest(gallery.everything) >= gallery.near_copy
        if named != true:
            wrong.append((float(sighting.probabilities[named]), path, photo, true, named, match))
    outcomes = as_outcomes(names, np.array(truth, np.int64), np.array(predicted, np.int64), results)
    worst = sorted(wrong, reverse=True)[:_MISTAKES]
    matches = gallery.entries(np.array([case[-1] for case in worst], np.int64))
    mistakes = [
        Mistake(
            photo, path, names[true], names[named], odds, gallery.folder.preview(m.sha256), m.path
        )
        for (odds, path, photo, true, named, _), m in zip(worst, matches, strict=True)
    ]
    learner = gallery.revision.learner
    assert learner is not None
    return Report(
        scores=summarise(outcomes),
        answered=summarise(outcomes.subset(np.flatnonzero(answered))),
        method=learner.method,
        encoder=learner.encoder,
        rank=rank,
        near_copies=near_copies,
        mistakes=mistakes,
        cells=cells,
        **about,
    )
