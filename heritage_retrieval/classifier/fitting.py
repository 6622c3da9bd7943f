"""Fit the head of one revision, going on from the workings that were saved for an earlier one."""

import threading
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.classifier import head as heads
from heritage_retrieval.classifier.calibration import calibrated_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.gram_sums import as_arrays, summed
from heritage_retrieval.classifier.head import Head
from heritage_retrieval.classifier.hinting import fit_hints
from heritage_retrieval.classifier.hints import Hints
from heritage_retrieval.classifier.phrases import direction_of
from heritage_retrieval.classifier.ridge import Ridge, solve
from heritage_retrieval.classifier.stored_heads import is_due, keep_head, save_head
from heritage_retrieval.encoders.strangers import stranger_vector
from heritage_retrieval.files import replacing
from heritage_retrieval.storage.derived import is_current, keep_derived, origin_of
from heritage_retrieval.storage.snapshot import Snapshot

_ONE_AT_A_TIME = threading.Lock()


def solve_snapshot(snapshot: Snapshot, *, keep_workings: bool = True) -> Ridge:
    """Solve the regression over the photos that have a style, in the order of `labelled`."""
    if not snapshot.learns_styles:
        return solve(_examples(snapshot))
    cache = _workings(snapshot)
    keep = partial(_keep_workings, snapshot, updated=cache is not None)
    return solve(_examples(snapshot), cache, keep if keep_workings else None)


def _workings(snapshot: Snapshot) -> Path | None:
    """Return the saved workings, if they were made from the vectors that are stored now."""
    vectors, model = snapshot.storage.vectors, snapshot.revision.model
    path = vectors.workings_file(model)
    return path if is_current(path, vectors.checksums(model)) else None


def _keep_workings(snapshot: Snapshot, arrays: dict[str, NDArray], *, updated: bool) -> None:
    storage, revision = snapshot.storage, snapshot.revision
    photos = arrays["rows" if "rows" in arrays else "order"]
    bound = arrays | origin_of(storage, revision.model, photos)
    path = storage.vectors.workings_file(revision.model)
    keep_derived(storage, revision, path, bound, updated=updated)


def settle_workings(snapshot: Snapshot) -> None:
    """Leave no removed photo in the saved workings, since its vector is about to be erased."""
    cache = snapshot.storage.vectors.workings_file(snapshot.revision.model)
    if _workings(snapshot) and len(snapshot.labelled) > heads.EXACT_LIMIT:
        examples = _examples(snapshot)
        arrays = as_arrays(summed(examples, cache), examples)
        arrays |= origin_of(snapshot.storage, snapshot.revision.model, examples.rows)
        with replacing(cache) as file:
            np.savez(file, allow_pickle=False, **arrays)
    else:
        cache.unlink(missing_ok=True)


def _examples(snapshot: Snapshot) -> Examples:
    labelled = snapshot.labelled
    return Examples(snapshot.file, snapshot.photos[labelled], snapshot.labels[labelled])


def fit(snapshot: Snapshot, ridge: Ridge) -> Head:
    """Return the calibrated head for the snapshot's solved regression."""
    unseen = np.flatnonzero(~snapshot.trained[snapshot.labelled])
    sites = snapshot.catalogue.sites.codes[snapshot.labelled]
    return calibrated_head(ridge, unseen, sites, stranger_vector(snapshot.encoder))


def hints_for(snapshot: Snapshot, head: Head | None) -> Hints | None:
    """Return what the snapshot's descriptions and unlabelled photos add to its head."""
    phrases = np.zeros((len(snapshot.candidates), snapshot.encoder.card.dimension), np.float32)
    for column, style in enumerate(snapshot.candidates):
        if description := snapshot.descriptions.get(style):
            phrases[column] = direction_of(snapshot, np.array(description.vector))
    unlabelled = snapshot.photos[snapshot.shown & (snapshot.columns < 0)]
    return fit_hints(head, _examples(snapshot), unlabelled, phrases)


def fit_and_save(snapshot: Snapshot) -> Ridge | None:
    """Returns the solved regression, unless every style has only words."""
    ridge = solve_snapshot(snapshot) if snapshot.styles else None
    head = fit(snapshot, ridge) if ridge else None
    save_head(snapshot, head, hints_for(snapshot, head))
    return ridge


def fit_part(view: Snapshot) -> tuple[Head | None, Hints | None]:
    """Fit a head to the labels that a view has kept. Nothing is saved."""
    if not view.styles:
        return None, hints_for(view, None)
    part = _with_sites(view)
    part.label(view.styles, view.labels)
    head = fit(part, solve_snapshot(part, keep_workings=False))
    return head, hints_for(view, head)


def _with_sites(view: Snapshot) -> Snapshot:
    """Return the whole revision, since a visitor's view lacks the sites that calibrate a head."""
    snapshot = Snapshot(view.storage, view.revision)
    snapshot.encoder = view.encoder
    return snapshot


def fit_due(view: Snapshot) -> tuple[Head, Hints | None] | None:
    """Fit a head that a change has left for later. Returns None if another has saved it since."""
    with _ONE_AT_A_TIME:
        if not is_due(view):
            return None
        snapshot = _with_sites(view)
        head = fit(snapshot, solve_snapshot(snapshot))
        keep_head(snapshot, head, hints := hints_for(snapshot, head))
        return head, hints
