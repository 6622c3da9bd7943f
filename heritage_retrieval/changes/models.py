"""Give a draft the model that its learner calls for."""

import shutil
from collections.abc import Sequence

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.encoders.exported import CARD, Encoder, is_intact
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.files import replacing
from heritage_retrieval.learning.learner import Lesson
from heritage_retrieval.learning.methods import LEARNERS
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.previews import previews_of
from heritage_retrieval.storage.records import Entry, LearnerSpec


def learn(draft: Draft, spec: LearnerSpec, entries: Sequence[Entry], *, afresh: bool) -> Encoder:
    """Show the learner `entries` and no other photo, and make its model the draft's."""
    for preview in previews_of(draft.store, draft.folder, (e.photo for e in entries)).values():
        preview.content()  # A damaged one would be learned for good.
    lesson = Lesson(draft.folder, entries, "" if afresh else draft.base.model, draft.progress)
    encoder, trained_on = LEARNERS[spec.method].learn(spec, lesson)
    draft.edits |= {entry.photo: entry._replace(trained=True) for entry in trained_on}
    draft.revision = draft.revision._replace(model=encoder.card.fingerprint)
    return install(draft.folder, encoder)


def install(folder: Folder, encoder: Encoder) -> Encoder:
    """Copy a model into the collection, so that the collection needs nothing outside itself."""
    target = folder.models / encoder.card.fingerprint
    if not is_intact(target, target.name):
        for name in (*encoder.card.files, CARD):
            with (encoder.folder / name).open("rb") as source, replacing(target / name) as copy:
                shutil.copyfileobj(source, copy)
    return open_encoder(target)
