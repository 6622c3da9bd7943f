"""The changes that only the web app offers, since they start from photos on a screen."""

from collections.abc import Sequence

from heritage_retrieval.api import Collection
from heritage_retrieval.api.core import ANYTHING
from heritage_retrieval.changes import selection, showing
from heritage_retrieval.changes.draft import as_change
from heritage_retrieval.changes.expectations import Expected
from heritage_retrieval.changes.publishing import publish
from heritage_retrieval.curation.publication import Choice, check
from heritage_retrieval.errors import StaleError
from heritage_retrieval.results import Change
from heritage_retrieval.storage.snapshot import Snapshot


class Workbench(Collection):
    _corrects_at_once = True

    def create(self) -> None:
        """Make the empty collection, unless there is one."""
        if not self.storage.exists():
            with self.storage.writing(create=True):
                pass

    def show(self, photos: Sequence[str], shown: bool, *, expect: Expected = ANYTHING) -> Change:
        """Publish or withdraw the photos with these hashes."""
        with self._draft(expect) as draft:
            return showing.show_photos(draft, selection.select(draft, photos, ()), shown)

    def adopt(self, choice: Choice, previewed: int) -> Change:
        """Publish as `choice` says, if the collection is still at the revision `previewed`."""
        with self._draft() as draft:
            if draft.base.id != previewed:
                raise StaleError(
                    "Nothing was published, because the collection has changed since the preview. "
                    "Look again first."
                )
            check(Snapshot(draft.storage, draft.base), choice)
            if choice.photos == "chosen":
                return showing.show_columns(draft, choice.columns)
            where = choice.where if choice.photos == "rule" else []
            publish(draft, where, choice.photos == "all", choice.columns, ())
            return as_change(draft.store.latest())
