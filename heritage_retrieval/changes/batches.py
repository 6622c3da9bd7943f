"""List a batch of uploads, and account for each file under the name that it was sent with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.uploads import find
from heritage_retrieval.images.addresses import file_and_page, page_address
from heritage_retrieval.names import tidy
from heritage_retrieval.results import Added
from heritage_retrieval.sources.folders import Place, examine
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.pages import with_pages


class Upload(NamedTuple):
    key: str
    """What `Collection.keep` returned."""
    name: str = ""
    """The file's name as it was sent, after any folders with a "/" each."""
    style: str = ""
    """The style of its folder, for a batch that is not given one style."""
    site: str = ""


class Batch(NamedTuple):
    uploads: Sequence[Upload]
    refused: Sequence[Skipped] = ()
    """The files that could not be kept, which the receipt lists too."""


def listing_of(root: Path, batch: Batch, style: str | None) -> Listing:
    """Raises `InputError` for a key that the collection at `root` does not know."""
    items, skipped, names = list[Item](), list(batch.refused), dict[str, str]()
    for upload in batch.uploads:
        file = find(root, upload.key)
        path, name = str(file), upload.name or file.name
        if path in names:
            skipped.append(Skipped(name, f"the same file as {names[path]}"))
            continue
        names[path] = name
        place = Place(tidy(style or upload.style) or None, levels=["site"]).inside(upload.site)
        found = examine(path, place.style)
        if isinstance(found, Skipped):
            skipped.append(found)
            continue
        # As on disk, a folder brings back neither a removed photo nor a label that was taken off.
        found = found._replace(named="/" not in name, typed=bool(style), site=place.site)
        items.append(found._replace(metadata={"site": tidy(upload.site)}) if place.site else found)
    listing = with_pages(Listing(items, skipped, sent_as=names))
    return (
        listing if listing.items else listing._replace(skipped=_as_sent(listing, listing.skipped))
    )


def account(
    draft: Draft, copies: Mapping[int, list[Item]], listing: Listing, result: Added
) -> None:
    """Once `result` has its counts, name the files that are skipped or were there already."""
    settled = {file.path for file in result.skipped}
    before = draft.store.entries(draft.base.id, copies)
    for photo, items in copies.items():
        new = draft.edits.get(photo)
        if new and (photo not in before or before[photo].style != new.style):
            settled.update([item.path for item in items if item.path not in settled][:1])
    if there := [_name(listing, item.path) for item in listing.items if item.path not in settled]:
        result.notes.append(f"Already there: {', '.join(there)}.")
    result.skipped = _as_sent(listing, result.skipped)


def _as_sent(listing: Listing, skipped: Sequence[Skipped]) -> list[Skipped]:
    return [Skipped(_name(listing, path), reason) for path, reason in skipped]


def _name(listing: Listing, path: str) -> str:
    file, page = file_and_page(path)
    name = listing.sent_as.get(file, file)
    return page_address(name, page) if page else name
