"""Make a collection's damaged model again, so that its vectors and history stay in use."""

import numpy as np

from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.encoders.hub import PINS
from heritage_retrieval.encoders.presets import resolve
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.repair import mend_from_itself, stand_in
from heritage_retrieval.errors import CollectionError, InputError, ModelError
from heritage_retrieval.learning.methods import trains
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import read_preview
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.vector_file import read_blocks

_SAMPLE = 15
_SAME_MODEL = 0.97
"""The least median cosine between a stored vector and that of the photo's preview. It is about
0.985 or more with the same model, and 0.95 with the same weights at another size or speed."""


def remake_model(snapshot: Snapshot, progress: Progress) -> None:
    """Raises `CollectionError` if the same model cannot be had."""
    learner, model = snapshot.revision.learner, snapshot.revision.model
    folder = snapshot.folder.models / model
    if mend_from_itself(folder):
        return
    if learner and not trains(learner):
        try:
            encoder = pretrained_encoder(learner.encoder, progress, format_1=learner.format_1)
        except (InputError, ModelError) as error:
            raise CollectionError(str(error)) from error
        if encoder.card.fingerprint == model or _is_same_model(encoder, learner.encoder, snapshot):
            stand_in(encoder, folder)
            return
    raise CollectionError("It cannot be made again. `heritage rebuild` makes a new one.")


def _is_same_model(encoder: Encoder, name: str, snapshot: Snapshot) -> bool:
    """Release 0.1.0 took fingerprints from torch's export, so only the vectors can tell."""
    storage = snapshot.storage
    if encoder.card.descriptor:
        return False
    path = storage.vectors.file(snapshot.revision.model)
    # Unchecked, since a collection that was migrated without its model has no checksums.
    _, table = next(read_blocks(path, encoder.card.dimension, len(snapshot.positions)), (0, []))
    if not len(table):
        return resolve(name).source in PINS
    sample = snapshot.photos[snapshot.photos < len(table)][:_SAMPLE].tolist()
    cosines = [
        encoder.embed(read_preview(snapshot.folder.preview(sha256)), alone=True) @ table[photo]
        for photo, sha256 in storage.store.pictures.hashes(sample).items()
    ]
    return bool(cosines) and bool(np.median(cosines) >= _SAME_MODEL)
