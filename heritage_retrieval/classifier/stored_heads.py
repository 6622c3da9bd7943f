"""Save and load the head of one revision, and its hints."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.classifier.head import Head
from heritage_retrieval.classifier.hints import Hints
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import replacing
from heritage_retrieval.storage.derived import UNREADABLE, keep_derived
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.vectors import RemoteVectors

_HINT, _DUE = "hint_", "due"


def save_head(snapshot: Snapshot, head: Head | None, hints: Hints | None) -> None:
    _save(snapshot, _as_arrays(snapshot, head, hints))


def save_as_due(snapshot: Snapshot) -> None:
    """Leave the head to be fitted by whoever first needs it."""
    _save(snapshot, {_DUE: np.array(True)})


def is_due(snapshot: Snapshot) -> bool:
    with suppress(CollectionError), _opened(snapshot) as saved:
        return _DUE in saved
    return False


def keep_head(snapshot: Snapshot, head: Head, hints: Hints | None) -> None:
    """Save a head that was due, as far as a reader may."""
    path = snapshot.folder.head_file(snapshot.revision.head)
    keep_derived(snapshot.storage, snapshot.revision, path, _as_arrays(snapshot, head, hints))


def _as_arrays(snapshot: Snapshot, head: Head | None, hints: Hints | None) -> dict[str, NDArray]:
    """Anchors are in the vector file already, so only their photos are named."""
    photos = snapshot.photos[snapshot.labelled]
    arrays = vars(head) | {"anchors": photos[: 0 if head.anchors is None else None]} if head else {}
    if hints:
        arrays |= {_HINT + name: part for name, part in vars(hints).items() if name != "anchors"}
    return arrays


def _save(snapshot: Snapshot, arrays: dict[str, NDArray]) -> None:
    with replacing(snapshot.folder.head_file(snapshot.revision.head)) as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_head(snapshot: Snapshot, remote: RemoteVectors | None = None) -> Head:
    """Raises `CollectionError` if the head's file is missing or damaged."""
    with _opened(snapshot) as saved:
        anchors = saved["anchors"]
        return Head(
            styles=saved["styles"],
            weights=saved["weights"],
            anchors=(remote or snapshot.file)[anchors] if len(anchors) else None,
            boosts=saved["boosts"],
            sharpness=float(saved["sharpness"]),
            spread=float(saved["spread"]),
            familiar_from=float(saved["familiar_from"]),
            # Heads of format 1 lack these two, and answer as they did without them.
            related_from=float(saved.get("related_from", -np.inf)),
            emphasis=float(saved.get("emphasis", 0)),
        )


def load_hints(snapshot: Snapshot, remote: RemoteVectors | None = None) -> Hints | None:
    """Raises `CollectionError` if the head's file is missing or damaged."""
    with _opened(snapshot) as saved:
        parts = {key.removeprefix(_HINT): saved[key] for key in saved if key.startswith(_HINT)}
        if not parts and len(snapshot.candidates) == len(snapshot.styles):
            return None
        photos, phrases = parts["photos"], parts["phrases"]
        return Hints(
            photos=photos,
            anchors=(remote or snapshot.file)[photos] if len(photos) else phrases[:0],
            weights=parts["weights"],
            phrases=phrases,
            strengths=parts["strengths"],
            share=float(parts["share"]),
            sharpness=float(parts["sharpness"]),
        )


@contextmanager
def _opened(snapshot: Snapshot) -> Iterator[Mapping[str, NDArray]]:
    path = snapshot.folder.head_file(snapshot.revision.head)
    try:
        with np.load(path) as saved:
            yield saved
    except UNREADABLE as error:
        raise CollectionError(
            f"{path} is missing or damaged. Run `heritage check --repair`."
        ) from error
