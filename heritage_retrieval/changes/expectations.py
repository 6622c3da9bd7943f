"""Refuse a change that was decided on a state which someone has changed since."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.errors import StaleError
from heritage_retrieval.names import name_key, printable


@dataclass(frozen=True)
class Expected:
    """What the person who asks for a change has seen. Anything left out may have changed."""

    photos: Mapping[str, str | None] = field(default_factory=dict)
    """By hash, the style that each of these photos has, or None for one without a style."""
    styles: Sequence[str] = ()
    """Styles that exist."""
    new_styles: Sequence[str] = ()
    """Names that no style has."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The number of photos in each of these styles."""


def require(draft: Draft, expected: Expected) -> None:
    """Raise `StaleError` unless the collection is as expected."""
    for name in (*expected.styles, *expected.sizes):
        if name_key(name) not in draft.keys:
            raise _stale(f"the style '{printable(name)}' has been renamed, merged or removed")
    for name in expected.new_styles:
        if name_key(name) in draft.keys:
            raise _stale(f"a style '{printable(name)}' has been made")
    counts = draft.store.counts(draft.base.id) if expected.sizes else {}
    for name, size in expected.sizes.items():
        if counts[draft.keys[name_key(name)]] != size:
            raise _stale(f"the style '{printable(name)}' has gained or lost photos")
    photos = draft.store.pictures.find(draft.base.id, expected.photos)
    entries = draft.store.entries(draft.base.id, photos.values())
    for sha256, seen in expected.photos.items():
        if sha256 not in photos:
            raise _stale("a photo that this concerns has been removed")
        style = draft.styles.get(entries[photos[sha256]].style)
        if name_key(style or "") != name_key(seen or ""):
            now = f"become '{printable(style)}'" if style else "lost its style"
            raise _stale(f"a photo that this concerns has {now}")


def _stale(what: str) -> StaleError:
    return StaleError(f"Nothing was changed, because in the meantime {what}. Look again first.")
