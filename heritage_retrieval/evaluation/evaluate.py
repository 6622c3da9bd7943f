"""Score a collection on a test set, or on its own photos."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from heapq import nlargest
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Mask
from heritage_retrieval.classifier.fitting import solve_snapshot
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.evaluation.leave_out import (
    Trial,
    choose_queries,
    describe,
    in_ridge,
    positions_of,
    trials,
)
from heritage_retrieval.evaluation.monuments import (
    SiteFigures,
    folder_notes,
    named_columns,
    outside_figures,
    own_figures,
)
from heritage_retrieval.evaluation.outcomes import as_outcomes
from heritage_retrieval.evaluation.ranks import Judged, first_matches, judged_without, ranks_of
from heritage_retrieval.evaluation.report import Mistake, Report
from heritage_retrieval.metrics.intervals import Estimate
from heritage_retrieval.metrics.retrieval import outcome_of_ranks
from heritage_retrieval.metrics.scores import Outcomes, summarise
from heritage_retrieval.names import counted, name_key
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.by_field import FieldGallery
from heritage_retrieval.search.embedding import embed_photos
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.probes import NOTHING
from heritage_retrieval.search.ranking import Rank
from heritage_retrieval.sources.conflicts import agreeing_on_style
from heritage_retrieval.sources.embedded import described
from heritage_retrieval.sources.fields import credit_of
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.nothing import nothing_usable
from heritage_retrieval.sources.sidecars import Sidecars
from heritage_retrieval.storage.records import with_embedded
from heritage_retrieval.storage.styles import former_names

_OWN_QUERIES, _LARGE_QUERIES = 10_000, 2000
"""A large collection gets the second number of queries, or five for each style."""
_MISTAKES = 100


class _Query(NamedTuple):
    sha256: str
    photo: Path | None
    """None stands for its preview in the collection."""
    path: str
    truth: int
    site: int
    """A number shared by the queries of one site, or 0."""
    judged: Judged
    values: Mapping[str, str]


class _Results(NamedTuple):
    """What the queries came to. The arrays of `outcomes` and `answered` have one item a query."""

    outcomes: Outcomes
    answered: Mask
    near_copies: int
    mistakes: list[Mistake]
    cells: dict[tuple[str, str], list[str]]


def _require_styles(gallery: Gallery) -> None:
    if not gallery.candidates:
        raise InputError("There is no style to score. Add some with `heritage add`.")


def evaluate_test_set(gallery: Gallery, test: Listing, rank: Rank, progress: Progress) -> Report:
    """Score photos from outside the collection.

    Raises:
        InputError: The collection has no style, or no test photo can be scored.
    """
    _require_styles(gallery)
    if isinstance(gallery, FieldGallery):
        valued = [item._replace(style=gallery.value_in(item.metadata)) for item in test.items]
        test = test._replace(items=valued)
    skipped = [*test.skipped, *(Skipped(i.path, "has no style") for i in test.items if not i.style)]
    items = [item for item in test.items if item.style]
    embedded = embed_photos(gallery.encoder, [Path(item.path) for item in items], progress)
    copies, vectors = dict[str, list[Item]](), {}
    first_files: dict[str, str] = {}
    for item, result in zip(items, embedded, strict=True):
        if isinstance(result, PhotoError):
            skipped.append(Skipped(item.path, str(result)))
        else:
            sha256 = first_files.setdefault(result.pixels, result.sha256)
            copies.setdefault(sha256, []).append(item)
            vectors[sha256] = result.vector
    held = gallery.position_of([*copies, *first_files])
    inside = {first_files.get(digest, digest) for digest in held}
    in_collection = sum(len(copies.pop(sha256)) for sha256 in inside)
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
    names = list(gallery.candidates.values())
    columns = {name_key(name): column for column, name in enumerate(names)}
    former = former_names(gallery.store, gallery.revision.id) if gallery.learns_styles else {}
    for key, style in former.items():
        if style in gallery.candidates:
            columns[key] = list(gallery.candidates).index(style)
    for item in scored.values():
        if columns.setdefault(name_key(item.style or ""), len(names)) == len(names):
            names.append(item.style or "")
    asked = np.stack([vectors[sha256] for sha256 in scored])
    judgements = (
        Judged(vector, NOTHING, odds, known, probe.nearest(gallery.styled))
        for vector, (probe, odds, known) in zip(asked, gallery.sight(asked), strict=True)
    )
    keys = [item.site_key for item in scored.values()]
    numbers = {key: number for number, key in enumerate(dict.fromkeys([None, *keys]))}
    sidecars = Sidecars()
    queries = [
        _Query(
            sha256,
            Path(item.path),
            item.path,
            columns[name_key(item.style or "")],
            numbers[key],
            judged,
            with_embedded(item.metadata, described(item.path, sidecars).cells),
        )
        for (sha256, item), key, judged in zip(scored.items(), keys, judgements, strict=True)
    ]
    results = _run(gallery, names, queries, rank)
    outcomes = results.outcomes
    shared = np.array([gallery.catalogue.site_of(item) > 0 for item in scored.values()])
    right = outcomes.truth == outcomes.predicted
    figures = outside_figures(gallery, right, outcomes.site_numbers, shared)
    basis = f"Measured on {counted(len(scored), 'test photo')} from outside the collection."
    report = _report(gallery, results, figures, rank, basis)
    return replace(
        report,
        in_collection=in_collection,
        shared_site=int(shared.sum()),
        skipped=skipped,
        notes=folder_notes(gallery, scored.values()),
    )


def evaluate_own_photos(gallery: Gallery, rank: Rank, progress: Progress) -> Report:
    """Score the labelled photos, each as if the collection lacked it.

    The accuracy is that of new monuments, where they can be measured.

    Raises:
        InputError: The collection has no style.
    """
    _require_styles(gallery)
    if not gallery.styles:
        raise InputError("No photo is labelled yet. Name a folder of test photos, sorted by style.")
    limit = max(_LARGE_QUERIES, 5 * len(gallery.styles)) if gallery.index else _OWN_QUERIES
    chosen = choose_queries(gallery, min(limit, _OWN_QUERIES), _OWN_QUERIES)
    progress("Scoring photos", 0, 0)
    tried, ridge = trials(gallery, chosen), solve_snapshot(gallery)
    # A photo's two trials leave out photos of one site, so they are solved together.
    every = list({id(trial): trial for trial in (*tried.tabled, *tried.known_sites)}.values())
    scores = ridge.scores_without(*in_ridge(gallery, every), partial(progress, "Scoring photos"))
    named = dict(zip(map(id, every), named_columns(ridge, scores), strict=True))
    progress("Ranking matches", 0, 0)
    results = _run(gallery, gallery.names, _own_queries(gallery, tried.tabled, scores), rank)
    figures = own_figures(gallery, ridge, tried, named)
    basis = describe(gallery, chosen, tried)
    if gallery.hints:
        basis += " The help of words and of unlabelled photos shows only on a test set."
    report = _report(gallery, results, figures, rank, basis)
    if new := figures.new_sites:
        accuracy = Estimate(new.accuracy, *new.interval)
        return replace(report, scores=replace(report.scores, accuracy=accuracy))
    return report


def _own_queries(gallery: Gallery, tried: list[Trial], scores: Floats) -> list[_Query]:
    """The first rows of `scores` are those of these trials."""
    positions, left_out = positions_of(tried), [trial.left_out for trial in tried]
    judgements = judged_without(gallery, positions, left_out, scores[: len(tried)])
    truth, sites = gallery.columns[positions].tolist(), gallery.catalogue.sites.codes[positions]
    cases = zip(gallery.entries(positions), truth, sites.tolist(), judgements, strict=True)
    return [
        _Query(entry.sha256, None, entry.path, true, site, judged, entry.shown)
        for entry, true, site, judged in cases
    ]


def _run(gallery: Gallery, names: list[str], queries: list[_Query], rank: Rank) -> _Results:
    judged, truth = [query.judged for query in queries], [query.truth for query in queries]
    predicted = [int(one.probabilities.argmax()) for one in judged]
    cells = dict[tuple[str, str], list[str]]()
    for query, named in zip(queries, predicted, strict=True):
        cells.setdefault((names[query.truth], names[named]), []).append(query.sha256)
    outcomes = as_outcomes(
        names,
        np.array(truth, np.int64),
        np.array(predicted, np.int64),
        list(map(outcome_of_ranks, ranks_of(gallery, judged, truth, rank))),
        np.array([query.site for query in queries], np.int64),
    )
    wrong = list(compress(queries, outcomes.truth != outcomes.predicted))
    return _Results(
        outcomes,
        answered=np.array([one.known for one in judged], bool),
        near_copies=sum(one.nearest >= gallery.near_copy for one in judged),
        mistakes=_worst(gallery, names, wrong, rank) if gallery.styles else [],
        cells=cells,
    )


def _worst(gallery: Gallery, names: list[str], wrong: list[_Query], rank: Rank) -> list[Mistake]:
    worst = nlargest(_MISTAKES, wrong, key=lambda one: (one.judged.probabilities.max(), one.path))
    matches = gallery.entries(first_matches(gallery, [query.judged for query in worst], rank))
    return [
        Mistake(
            query.photo or gallery.folder.preview(query.sha256),
            query.path,
            names[query.truth],
            names[query.judged.probabilities.argmax()],
            float(query.judged.probabilities.max()),
            gallery.folder.preview(match.sha256),
            match.path,
            credit_of(query.values),
            credit_of(match.shown),
        )
        for query, match in zip(worst, matches, strict=True)
    ]


def _report(
    gallery: Gallery, results: _Results, figures: SiteFigures, rank: Rank, basis: str
) -> Report:
    learner = gallery.revision.learner
    assert learner is not None
    if isinstance(gallery, FieldGallery):
        basis += f" The values of the column '{gallery.field}' stand in the place of styles."
    return Report(
        scores=summarise(results.outcomes),
        basis=basis,
        method=learner.method,
        encoder=learner.encoder,
        rank=rank,
        in_collection=0,
        shared_site=0,
        near_copies=results.near_copies,
        skipped=[],
        mistakes=results.mistakes,
        answered=summarise(results.outcomes.subset(results.answered)),
        cells=results.cells,
        known_sites=figures.known_sites,
        new_sites=figures.new_sites,
        site_advice=figures.advice,
        notes=folder_notes(gallery),
        unlabelled=len(gallery.photos) - len(gallery.labelled),
    )
