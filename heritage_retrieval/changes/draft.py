"""A change on its way into a collection. Nothing shows until it is committed."""

from datetime import UTC, datetime
from functools import cached_property

from heritage_retrieval.names import name_key
from heritage_retrieval.progress import Progress
from heritage_retrieval.results import Change
from heritage_retrieval.storage.marks import Marks
from heritage_retrieval.storage.records import Entry, Revision
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.storage.styles import by_key


class Draft:
    def __init__(self, storage: Storage, progress: Progress) -> None:
        self.storage, self.store, self.folder = storage, storage.store, storage.folder
        self.progress = progress
        self.base = self.store.latest()
        self.styles = self.store.styles(self.base.id)
        self.keys = by_key(self.styles)
        self.names: dict[int, str] = {}
        """New and renamed styles."""
        self.edits: dict[int, Entry | None] = {}
        """New and changed entries; None removes one."""
        self.marks: Marks = {}
        self.fits_later = False
        """Whether a large head may be left to whoever first needs it."""
        self.revision = self.base._replace(id=self.base.id + 1, origin=self.base.id + 1, action="")

    @cached_property
    def has_removals(self) -> bool:
        return self.store.has_marks(self.base.id, "removed")

    def name(self, style: int, name: str) -> None:
        """Give a style a name, which then no longer means any style that it was merged into."""
        self.names[style], self.marks["merged", name_key(name)] = name, None

    def style_for(self, name: str) -> int:
        """Return the identifier of a style, giving out a new one for a new name."""
        key = name_key(name)
        if key not in self.keys:
            self.revision = self.revision._replace(last_style=self.revision.last_style + 1)
            self.keys[key] = self.revision.last_style
            self.name(self.keys[key], name)
        return self.keys[key]

    def described(self, action: str, summary: str) -> Revision:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        return self.revision._replace(time=time, action=action, summary=summary)


def as_change(revision: Revision, *, undone: bool = False, notes: tuple[str, ...] = ()) -> Change:
    return Change(revision.id, revision.time, revision.action, revision.summary, undone, notes)
