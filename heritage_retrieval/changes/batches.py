"""List a batch of uploads, and account for each file under the name that it was sent with."""

from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.uploads import SentCatalogue, find
from heritage_retrieval.images import formats
from heritage_retrieval.images.addresses import file_and_page, page_address
from heritage_retrieval.images.raw_pairs import is_one_shot
from heritage_retrieval.names import name_key, tidy
from heritage_retrieval.results import Added
from heritage_retrieval.sources.folders import Place, examine, raw_reason
from heritage_retrieval.sources.labels import certain_name
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.options import CatalogueOptions
from heritage_retrieval.sources.pages import with_pages
from heritage_retrieval.storage.originals import FOLDER

_NO_ROW = "no row of the catalogue names it"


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
    catalogues: Sequence[SentCatalogue] = ()
    """If there are any, their rows give the styles and the records."""
    options: CatalogueOptions = CatalogueOptions()


def listing_of(root: Path, batch: Batch, style: str | None) -> Listing:
    """Raises `InputError` for a key that the collection at `root` does not know."""
    files = [(upload, find(root, upload.key)) for upload in batch.uploads]
    files = [(upload._replace(name=upload.name or file.name), file) for upload, file in files]
    found = _by_catalogue(root, files, batch) if batch.catalogues else _by_folder(files, style)
    names = {str(file): upload.name for upload, file in reversed(files)}
    listing = with_pages(found._replace(skipped=[*batch.refused, *found.skipped], sent_as=names))
    return (
        listing if listing.items else listing._replace(skipped=_as_sent(listing, listing.skipped))
    )


def _by_folder(files: Sequence[tuple[Upload, Path]], style: str | None) -> Listing:
    items, skipped, first_names = list[Item](), list[Skipped](), dict[Path, str]()
    developed = {_shot(u): (u, file) for u, file in files if _is(u, formats.CAMERA_EXTENSIONS)}
    for upload, file in files:
        if file in first_names:
            skipped.append(Skipped(upload.name, f"the same file as {first_names[file]}"))
            continue
        first_names[file] = upload.name
        twin = developed.get(_shot(upload)) if _is(upload, formats.RAW_EXTENSIONS) else None
        if twin and is_one_shot(file, twin[1]):
            skipped.append(Skipped(upload.name, raw_reason(twin[0].name)))
            continue
        named = tidy(style) if style else certain_name(upload.style)
        place = Place(named or None, levels=["site"]).inside(upload.site)
        found = examine(str(file), place.style)
        if isinstance(found, Skipped):
            skipped.append(found)
            continue
        # As on disk, a folder brings back neither a removed photo nor a label that was taken off.
        found = found._replace(named="/" not in upload.name, typed=bool(style), site=place.site)
        items.append(found._replace(metadata={"site": tidy(upload.site)}) if place.site else found)
    return Listing(items, skipped)


def _shot(upload: Upload) -> str:
    return name_key(upload.name.rpartition(".")[0])


def _is(upload: Upload, extensions: Container[str]) -> bool:
    return formats.extension_of(upload.name) in extensions


def _by_catalogue(root: Path, files: Sequence[tuple[Upload, Path]], batch: Batch) -> Listing:
    from heritage_retrieval.changes.sent_catalogues import read_sent  # It loads every reader.

    kept = {upload.name: file for upload, file in files}
    names = [*kept, *(file.path for file in batch.refused)]
    rows = read_sent(batch.catalogues, names, batch.options)

    def sourced(item: Item) -> Item:
        return item._replace(source=f"{root / FOLDER}/{item.source}")

    def located(items: Sequence[Item]) -> Iterator[Item]:
        for item in items:
            name, page = file_and_page(item.path)
            if name in kept:
                path, status = str(kept[name]), kept[name].stat()
                yield sourced(item)._replace(
                    path=page_address(path, page) if page else path,
                    size=status.st_size,
                    mtime_ns=status.st_mtime_ns,
                )

    listed = {file_and_page(item.path)[0] for item in rows.items}
    left = [Skipped(name, _NO_ROW) for name in kept if name not in listed]
    items, unused = list(located(rows.items)), list(located(rows.unused))
    unsent = list(map(sourced, rows.unreachable))
    return Listing(items, [*rows.skipped, *left], unused, rows.notes, unreachable=unsent)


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
