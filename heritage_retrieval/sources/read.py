"""Turn what the user names into a listing of photos."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from heritage_retrieval.errors import InputError
from heritage_retrieval.images import formats
from heritage_retrieval.names import name_key, printable, tidy
from heritage_retrieval.sources.folders import Level, Place, Walk, is_collection
from heritage_retrieval.sources.listing import Item, Listing
from heritage_retrieval.sources.locate import existing
from heritage_retrieval.sources.options import NO_STYLE_COLUMN, CatalogueOptions, Folders

_DEFAULTS = CatalogueOptions()
_LEVELS: dict[Folders, tuple[Level, ...]] = {
    "style/site": ("style", "site"),
    "style": ("style",),
    "site": ("site",),
    "none": (),
}


def read_source(
    path: Path,
    options: CatalogueOptions = _DEFAULTS,
    *,
    folders: Folders | None = None,
    exclude: Path | None = None,
) -> Listing:
    """List a folder of styles, a catalogue, or one photo without a style.

    `exclude` is a collection's own folder, which is passed over like every other collection.
    """
    levels = _levels(folders, options)
    source = _outside_collections(path)
    _refuse_previews(source)
    if _is_catalogue(Path(source)):
        from heritage_retrieval.sources.catalogue import read_catalogue

        return read_catalogue(Path(source), options, exclude)
    walk = Walk(exclude)
    walk.add(source, Place(site=None if "site" in levels else "", levels=levels))
    return walk.listing


def photos_under(
    paths: Iterable[Path],
    style: str | None = None,
    *,
    sites: bool = False,
    exclude: Path | None = None,
) -> Listing:
    """List the given files and everything under the given folders, in that order, as one style.

    With `sites`, each first-level subfolder is a site.
    """
    walk, place = Walk(exclude), Place(tidy(style or "") or None, levels=["site"] if sites else [])
    for source in [_outside_collections(path) for path in paths]:
        if style:
            _refuse_previews(source)
        walk.add(source, place)
    # A file may be named twice: by itself and through its folder.
    items: dict[str, Item] = {}
    for item in walk.listing.items:
        other = items.get(item.path, item)
        items[item.path] = (item if item.site else other)._replace(
            named=item.named or other.named, typed=True
        )
    return Listing(list(items.values()), list(dict.fromkeys(walk.listing.skipped)))


def _levels(folders: Folders | None, options: CatalogueOptions) -> Sequence[Level]:
    if folders not in (None, *_LEVELS):
        raise InputError(f"--folders takes {', '.join(_LEVELS)}, not '{printable(str(folders))}'.")
    if name_key(options.style_column or "") != NO_STYLE_COLUMN:
        return _LEVELS[folders or "style/site"]
    return ["nothing" if level == "style" else level for level in _LEVELS[folders or "none"]]


def _is_catalogue(path: Path) -> bool:
    """Take every file that neither its name nor its first bytes show to be a photo."""
    if not path.is_file() or formats.extension_of(path.name) in formats.PHOTO_EXTENSIONS:
        return False
    with suppress(OSError), path.open("rb") as file:  # the catalogue reader reports the error
        return formats.format_of(file.read(formats.HEAD_BYTES)) is None
    return True


def _refuse_previews(source: str) -> None:
    for folder in (Path(source), *Path(source).parents):
        if folder.name == "previews" and is_collection(str(folder.parent)):
            raise InputError(f"{folder} holds a collection's previews. Name the originals instead.")


def _outside_collections(path: Path) -> str:
    source = existing(path)
    if is_collection(source):
        raise InputError(
            f"'{printable(path)}' is a collection, not a folder of photos. "
            "Name the photos here, and the collection with --collection."
        )
    return source
