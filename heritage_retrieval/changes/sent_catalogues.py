"""Read catalogues that arrive as bytes, when all that is known of the photos is their names.

The usual reader gets a scratch folder with a stand-in under each name, so that a row finds its
photo just as it would on the sender's disk, and no photo has to be uploaded for a preview.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from heritage_retrieval.changes.uploads import SentCatalogue
from heritage_retrieval.errors import InputError
from heritage_retrieval.images.addresses import file_and_page, page_address
from heritage_retrieval.sources.catalogue import read_catalogues
from heritage_retrieval.sources.columns import distinct, find_table, mentions_photo
from heritage_retrieval.sources.listing import Item, Listing, Skipped, joined
from heritage_retrieval.sources.options import CatalogueOptions
from heritage_retrieval.sources.tables import read_sheets

_STAND_IN = b"\xff\xd8\xff\xe0"
"""The start of a JPEG, which has no further pages to look for."""
_MOST_LEVELS = 40
NOT_CHOSEN = "it is not among the files that were chosen"


@dataclass(frozen=True)
class CatalogueOutline:
    """How catalogues would be read."""

    sheets: list[str]
    columns: list[str]
    problem: str | None
    """Why they cannot be read with these options. The rest is then empty."""
    used: list[str]
    """The names of the photos that some row gives."""
    styles: dict[str, int]
    unlabelled: int
    sites: int
    skipped: list[Skipped]
    notes: list[str]


def read_sent(
    catalogues: Sequence[SentCatalogue], names: Sequence[str], options: CatalogueOptions
) -> Listing:
    """List the rows, each with one of `names` as its path. No file of this machine is listed."""
    with _scratch() as root:
        by_path = {str(_write(root, name, _STAND_IN)): name for name in names}
        files = [_write(root, *catalogue) for catalogue in catalogues]

        def short(text: str) -> str:
            return text.replace(f"{root}{os.sep}", "").replace(str(root), ".")

        # Folders above the one that was chosen could only disagree with those that rows name.
        tops = {root.joinpath(*Path(path).relative_to(root).parts[:1]) for path in by_path}
        folders = [path for path in root.iterdir() if path.is_dir() and tops == {path}]
        folder = folders[0] if folders else root
        try:
            listings = read_catalogues(files, options._replace(photos=folder), None)
            found = joined(list(listings.values()))
        except InputError as error:
            raise InputError(short(str(error))) from error

        def renamed(item: Item) -> Item | None:
            file, page = file_and_page(item.path)
            # A whole path leads to the original itself when the sender sits at this machine.
            parts = Path(file).parts
            tails = (str(root.joinpath(*parts[start:])) for start in range(len(parts)))
            name = next((by_path[tail] for tail in tails if tail in by_path), None)
            if name is None:
                return None
            path = page_address(name, page) if page else name
            return item._replace(path=path, source=short(item.source))

        rows = [(item, renamed(item)) for item in found.items]
        skipped = [Skipped(short(path), short(reason)) for path, reason in found.skipped]
        skipped += [Skipped(Path(item.path).name, NOT_CHOSEN) for item, own in rows if not own]
        unused = list(filter(None, map(renamed, found.unused)))
        unsent = [*found.unreachable, *(item for item, own in rows if not own)]
        return Listing(
            [own for _, own in rows if own],
            skipped,
            unused,
            notes=[*map(short, found.notes)],
            unreachable=[item._replace(source=short(item.source)) for item in unsent],
        )


def outline(
    catalogues: Sequence[SentCatalogue], names: Sequence[str], options: CatalogueOptions
) -> CatalogueOutline:
    listing, problem = Listing([], []), None
    try:
        listing = read_sent(catalogues, names, options)
    except InputError as error:
        problem = str(error)
    styles = Counter(item.style for item in listing.items if item.style)
    return CatalogueOutline(
        *_sheets_and_columns(catalogues[0], options),
        problem=problem,
        used=list(dict.fromkeys(file_and_page(item.path)[0] for item in listing.items)),
        styles=dict(sorted(styles.items())),
        unlabelled=len(listing.items) - styles.total(),
        sites=len({item.site_key for item in listing.items} - {None}),
        skipped=listing.skipped,
        notes=list(listing.notes),
    )


def _sheets_and_columns(
    catalogue: SentCatalogue, options: CatalogueOptions
) -> tuple[list[str], list[str]]:
    """Return what there is to choose from, as far as the file can be read."""
    sheets, columns = {}, []
    with _scratch() as root, suppress(InputError):
        sheets = read_sheets(_write(root, *catalogue), options.encoding)
        likely = (rows for rows in sheets.values() if any(map(mentions_photo, rows)))
        rows = sheets.get(options.sheet or "") or next(likely, next(iter(sheets.values()), []))
        columns = distinct(find_table(rows, options).header)
    return list(sheets), columns


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder).resolve()


def _write(root: Path, name: str, content: bytes) -> Path:
    """A name that this system refuses, or that leads out of `root`, gets no file."""
    path = Path(os.path.normpath(root.joinpath(*name.split("/")[-_MOST_LEVELS:])))
    if not path.is_relative_to(root):
        return root
    with suppress(OSError, ValueError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return path
