"""The two figures that reports and receipts lead with: known monuments, and new ones."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.calibration import boosts_for
from heritage_retrieval.classifier.ridge import Ridge
from heritage_retrieval.evaluation.leave_out import Trial, Trials, in_ridge, positions_of
from heritage_retrieval.metrics.sites import SiteAccuracy, site_accuracy
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.listing import Item

_NAMED_FOLDERS = 3
NEEDS_SITES = (
    "To measure new monuments, say which monument each photo shows: add the photos from "
    "STYLE/MONUMENT folders, or from a catalogue with a `site` column."
)
NEEDS_MORE_SITES = "To measure new monuments, add photos of at least two monuments of a style."
NEEDS_NEW_SITES = (
    "To measure new monuments, test on some that the collection lacks, in STYLE/MONUMENT folders "
    "or in a catalogue with a `site` column."
)


class SiteFigures(NamedTuple):
    """None means that it cannot be measured."""

    known_sites: SiteAccuracy | None
    new_sites: SiteAccuracy | None
    advice: str | None
    """How to get `new_sites`, if it is missing."""


def own_figures(
    gallery: Gallery, ridge: Ridge, tried: Trials, named: Mapping[int, int], only: int | None = None
) -> SiteFigures:
    """Score the collection's own photos, or those of the style in column `only`.

    `named` has the column named in each trial that is solved already, by the trial's `id`.
    """
    sites, answers = gallery.catalogue.sites.codes, dict(named)

    def figure(chosen: list[Trial]) -> SiteAccuracy | None:
        chosen = [trial for trial in chosen if only in (None, gallery.columns[trial.position])]
        if unsolved := [trial for trial in chosen if id(trial) not in answers]:
            scores = ridge.scores_without(*in_ridge(gallery, unsolved))
            answers.update(zip(map(id, unsolved), named_columns(ridge, scores), strict=True))
        positions = positions_of(chosen)
        right = gallery.columns[positions] == np.array([answers[id(trial)] for trial in chosen])
        return site_accuracy(right, sites[positions])

    known, new = figure(tried.known_sites), figure(tried.new_sites)
    scored = gallery.labelled if only is None else gallery.columns == only
    advice = NEEDS_MORE_SITES if sites[scored].any() else NEEDS_SITES
    return SiteFigures(known, new, None if new else advice)


def named_columns(ridge: Ridge, scores: Floats) -> Ints:
    return (boosts_for(ridge.counts) * scores).argmax(axis=1)


def folder_notes(gallery: Gallery, tested: Iterable[Item] = ()) -> list[str]:
    """Name some of the folders that were taken as sites, since they may be no monuments."""
    test_folders = Counter(item.site.rpartition("/")[2] for item in tested if item.site)
    in_test = [name for name, _ in test_folders.most_common(_NAMED_FOLDERS)]
    return [
        f"{kind} taken as sites include {_quoted(names)}. If they are "
        f"no monuments, {remedy} again with `--folders style`."
        for kind, names, remedy in (
            ("Folders", gallery.catalogue.site_names(_NAMED_FOLDERS), "add the photos"),
            ("Test folders", in_test, "report"),
        )
        if names
    ]


def _quoted(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)


def outside_figures(gallery: Gallery, right: Mask, sites: Ints, shared: Mask) -> SiteFigures:
    """Score test photos. `shared` marks those whose site the collection has.

    A monument counts as new only if both the photo and the collection name their sites.
    """
    has_sites = gallery.catalogue.sites.codes[gallery.labelled].any()
    is_new = (sites > 0) & ~shared & has_sites
    known = site_accuracy(right[~is_new], sites[~is_new])
    new = site_accuracy(right[is_new], sites[is_new])
    advice = NEEDS_NEW_SITES if has_sites else NEEDS_SITES
    return SiteFigures(known, new, None if new else advice)
