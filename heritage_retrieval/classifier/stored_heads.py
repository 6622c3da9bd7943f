"""Save and load the head of one revision."""

from typing import TYPE_CHECKING

import numpy as np

from heritage_retrieval.arrays import Ints
from heritage_retrieval.classifier.head import Head
from heritage_retrieval.errors import CollectionError
from heritage_retrieval.files import replacing
from heritage_retrieval.storage.derived import UNREADABLE
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.vectors import RemoteVectors

if TYPE_CHECKING:
    pass


def save_head(snapshot: Snapshot, head: Head, photos: Ints) -> None:
    """An exact head's anchors are in the vector file already, so only its `photos` are named."""
    anchors = photos[: 0 if head.anchors is None else None]
    with replacing(snapshot.folder.head_file(snapshot.revision.head)) as file:
        np.savez(file, allow_pickle=False, **vars(head) | {"anchors": anchors})


def load_head(snapshot: Snapshot, remote: RemoteVectors | None = None) -> Head:
    """Raises `CollectionError` if the head's file is missing or damaged."""
    path = snapshot.folder.head_file(snapshot.revision.head)
    try:
        with np.load(path) as saved:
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
    except UNREADABLE as error:
        raise CollectionError(
            f"{path} is missing or damaged. Run `heritage check --repair`."
        ) from error
