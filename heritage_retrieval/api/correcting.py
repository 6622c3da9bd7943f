"""The methods that correct, publish and look after a collection."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from heritage_retrieval.api.core import (
    ANYTHING,
    Core,
    Location,
    Locations,
    texts_of,
)
from heritage_retrieval.changes.expectations import Expected
from heritage_retrieval.errors import InputError
from heritage_retrieval.results import Change, Checked, Published


class Correcting(Core):
    def undo(self, revision: int | None = None) -> Change:
        """Take back the last change that is still in force. It must be `revision`, if given."""
        from heritage_retrieval.changes.undoing import undo

        if revision is None:  # Never a change that someone else makes while this one waits.
            revision = self.storage.store.latest().origin
        with self._draft() as draft:
            return undo(draft, revision)

    def remove(
        self,
        photos: Locations = (),
        *,
        styles: str | Sequence[str] = (),
        heir: Location | None = None,
        expect: Expected = ANYTHING,
    ) -> Change:
        """Take photos (by file, folder or hash) and whole styles out. Originals stay.

        `heir` is a photo that stays, such as a better copy. It gets a style or site that it lacks.
        """
        from heritage_retrieval.changes import corrections, selection

        with self._draft(expect) as draft:
            chosen = selection.select(draft, texts_of(photos), texts_of(styles))
            heirs = selection.select(draft, texts_of(heir), ()) if heir else []
            return corrections.remove(draft, chosen, texts_of(styles), heirs)

    def relabel(
        self,
        photos: Locations = (),
        *,
        to: str | None = None,
        clear: bool = False,
        styles: str | Sequence[str] = (),
        expect: Expected = ANYTHING,
    ) -> Change:
        """Move photos, or all photos of `styles`, to the style `to`, or `clear` their labels."""
        from heritage_retrieval.changes import corrections, selection

        if clear == (to is not None):
            raise InputError("Give either the right style with --to, or --clear.")
        with self._correction(expect) as draft:
            chosen = selection.select(draft, texts_of(photos), texts_of(styles))
            if to is None:
                return corrections.clear_labels(draft, chosen, texts_of(styles))
            return corrections.relabel(draft, chosen, to, texts_of(styles))

    def rename(self, old: str, new: str, *, expect: Expected = ANYTHING) -> Change:
        """Give a style another name."""
        from heritage_retrieval.changes import corrections

        with self._draft(expect) as draft:
            return corrections.rename(draft, old, new)

    def dismiss(self, key: str, dismissed: bool = True, *, expect: Expected = ANYTHING) -> Change:
        """Record that a review question needs no change, or open it again."""
        from heritage_retrieval.changes import decisions

        with self._draft(expect) as draft:
            return decisions.dismiss(draft, key, dismissed, expect.photos)

    def publish(
        self,
        *,
        where: str | Sequence[str] = (),
        all: bool = False,
        none: bool = False,
        show: str | Sequence[str] = (),
        forget: Locations = (),
    ) -> Published:
        """Choose the photos and the columns that visitors see, in place of the earlier choice.

        `where` is a standing rule such as "public=yes", and `all` means the photos there now.
        `forget` names catalogues that are no longer in use, whose records are dropped.
        """
        from heritage_retrieval.changes.publishing import publish

        if bool(where) + all + none != 1:
            raise InputError(
                "Choose the photos with one of --where COLUMN=VALUE, --all and --none."
            )
        with self._draft() as draft:
            return publish(draft, texts_of(where), all, texts_of(show), texts_of(forget))

    def purge(self) -> Change:
        """Erase removed photos, old models and the history. This cannot be undone."""
        from heritage_retrieval.changes.purging import purge

        with self._draft() as draft:
            return purge(draft)

    def check(self, *, repair: bool = False) -> Checked:
        """Verify the database, previews, model, vectors and head."""
        from heritage_retrieval.changes.checking import check

        self._latest = None
        with self.storage.writing(progress=self.progress) if repair else nullcontext():
            return check(self.storage, self.progress, repair=repair)
