"""What registering a style did to it and to the others."""

import time
from collections import Counter
from itertools import compress

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.calibration import boosts_for
from heritage_retrieval.classifier.fitting import solve_snapshot
from heritage_retrieval.classifier.ridge import LARGE_GROUP, Ridge
from heritage_retrieval.evaluation.learning_curve import (
    learning_curve,
    more_photos_help,
)
from heritage_retrieval.evaluation.leave_out import (
    Trial,
    choose_queries,
    describe,
    in_ridge,
    trials,
)
from heritage_retrieval.evaluation.monuments import own_figures
from heritage_retrieval.metrics.scores import Outcomes, Scores, summarise
from heritage_retrieval.results.receipts import CurvePoint, Figures, Receipt
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.storage.records import Revision

_OLD_QUERIES = 2000
_SAME_STYLE = 0.7
"""Two halves of one style trade shares of their photos that add up to 1; distinct styles, to 0."""
_LEAST_SUPPORT = 4
"""Smaller styles count as this large. Both of two photos often go to a large style by chance."""


def write_receipt(gallery: Gallery, ridge: Ridge, base: Revision, started: float) -> Receipt:
    """The new style is the one with the highest identifier, and `base` the revision without it."""
    name, is_new = gallery.names[-1], gallery.labels == gallery.revision.last_style
    others = gallery.labelled[~is_new[gallery.labelled]]
    old = choose_queries(gallery, _OLD_QUERIES, _OLD_QUERIES, others)
    sampled = len(old) < (~gallery.trained[others]).sum()
    share = len(old) // (len(gallery.names) - 1) + 1 if sampled else _OLD_QUERIES
    queries = np.concatenate([old, np.flatnonzero(is_new & ~gallery.trained)[:share]])
    tried = trials(gallery, queries)
    outcomes, earlier = _after_and_before(gallery, ridge, base, tried.tabled)
    scores = summarise(outcomes)
    answers = dict(zip(map(id, tried.tabled), outcomes.predicted, strict=True))
    figures = own_figures(gallery, ridge, tried, answers, only=len(gallery.names) - 1)
    after = _figures(scores)
    mixed = Counter[str]()
    for true, named, count in scores.confusion_cells():
        if (true == name) != (named == name):
            mixed[named if true == name else true] += count
    confused_with, confusions = mixed.most_common(1)[0] if mixed else (None, 0)
    new = after.pop(name)
    curve = learning_curve(gallery, ridge, len(gallery.names) - 1) if after else []
    if curve and new.recall is not None:
        curve.append(CurvePoint(int(is_new.sum()), new.recall))
    return Receipt(
        style=name,
        photos=int(is_new.sum()),
        seconds=time.monotonic() - started,
        new=new,
        before=_figures(summarise(earlier)) if earlier else {},
        after=after,
        confused_with=confused_with,
        confusions=confusions,
        duplicate_of=_duplicate_of(scores),
        learning_curve=curve,
        more_photos_help=more_photos_help(curve),
        basis=describe(gallery, queries, tried),
        known_sites=figures.known_sites,
        new_sites=figures.new_sites,
        site_advice=figures.advice,
    )


def _duplicate_of(scores: Scores) -> str | None:
    support = scores.confusion.sum(axis=0)
    shares = scores.confusion / np.maximum(support, _LEAST_SUPPORT)
    traded = shares[:-1, -1] + shares[-1, :-1]
    if support[-1] < 5 or traded.max(initial=0) < _SAME_STYLE:
        return None
    return list(scores.per_style)[traded.argmax()]


def _after_and_before(
    gallery: Gallery, ridge: Ridge, base: Revision, tried: list[Trial]
) -> tuple[Outcomes, Outcomes | None]:
    """Return the outcomes of all trials now, and of the old styles' trials before the change."""
    last = len(gallery.names) - 1
    new, (positions, left_out) = np.flatnonzero(ridge.columns == last), in_ridge(gallery, tried)
    truth = ridge.columns[positions]
    is_old = truth < last
    if not last:
        return _named(
            gallery.names, ridge.counts, truth, ridge.scores_without(positions, left_out)
        ), None
    if base.model == gallery.revision.model and len(new) <= LARGE_GROUP:
        after, without_new = ridge.scores_with_and_without(new, positions, left_out)
        before = without_new[is_old, :last]
    else:
        after = ridge.scores_without(positions, left_out)
        before = _earlier_scores(gallery, base, list(compress(tried, is_old)))
    return (
        _named(gallery.names, ridge.counts, truth, after),
        _named(gallery.names[:last], ridge.counts[:last], truth[is_old], before),
    )


def _earlier_scores(gallery: Gallery, base: Revision, tried: list[Trial]) -> Floats:
    """Repeat the trials on the revision `base`, which may have another model."""
    earlier = Gallery(gallery.storage, base)

    def moved(positions: Ints) -> Ints:
        found = earlier.positions.take(gallery.photos[positions], mode="clip")
        return np.sort(found[found >= 0])

    repeated = [Trial(moved(np.array([t.position]))[0], moved(t.left_out)) for t in tried]
    return solve_snapshot(earlier, keep_workings=False).scores_without(*in_ridge(earlier, repeated))


def _named(names: list[str], counts: Ints, truth: Ints, scores: Floats) -> Outcomes:
    predicted = (boosts_for(counts) * scores).argmax(axis=1)
    unranked = np.zeros_like(truth), np.full(len(truth), np.nan)
    return Outcomes(names, truth, predicted, *unranked)


def _figures(scores: Scores) -> dict[str, Figures]:
    return {
        name: Figures(
            s.precision.value if s.precision and s.support else None,
            s.recall.value if s.recall else None,
            s.support,
        )
        for name, s in scores.per_style.items()
    }
