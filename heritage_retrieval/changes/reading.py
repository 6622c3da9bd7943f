"""Have files read into a draft: on this machine, on its GPU or on a cluster."""

from collections.abc import Sequence

from heritage_retrieval.changes.committing import encoder_of
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.intake import Found, take_in
from heritage_retrieval.changes.models import learn
from heritage_retrieval.changes.twins import identify_by_previews
from heritage_retrieval.learning.gpu import fastest
from heritage_retrieval.learning.methods import trains
from heritage_retrieval.names import counted
from heritage_retrieval.results import Added
from heritage_retrieval.sources.listing import Item
from heritage_retrieval.storage.records import LearnerSpec


def read_files(
    draft: Draft, learner: LearnerSpec, items: Sequence[Item], result: Added, remotely: bool
) -> Found:
    """Return each path's photo. The first `add` of a collection also chooses its model here."""
    identify_by_previews(draft)
    if trains(learner):
        encoder = None
    else:
        if not draft.base.model:
            learn(draft, learner, [], afresh=True)
        encoder = encoder_of(draft)
    if not (remotely and items):
        return take_in(draft, items, encoder and fastest(encoder, len(items), draft.progress))
    from heritage_retrieval.changes.cluster import take_in_remotely

    found = take_in_remotely(draft, items, encoder)
    here = take_in(draft, [item for item in items if item.path not in found], encoder)
    if rescued := sum(isinstance(photo, int) for photo in here.values()):
        result.notes.append(
            f"Read {counted(rescued, 'photo')} on this machine, because a worker could not. "
            "Every node should see the photos under the same path."
        )
    return found | here
