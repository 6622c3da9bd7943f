"""Read Tropy's own export, which is JSON-LD, as a header and one row a photo."""

import json
from collections.abc import Iterator
from typing import Any

from heritage_retrieval.errors import InputError
from heritage_retrieval.images.addresses import page_address
from heritage_retrieval.images.formats import PAGED_EXTENSIONS, extension_of
from heritage_retrieval.sources.fields import ALWAYS_SEPARATES, term
from heritage_retrieval.sources.rows import Row

_NOT_METADATA = frozenset(
    {"@type", "@context", "@id", "template", "photo", "selection", "path", "protocol", "page"}
    | {"angle", "brightness", "contrast", "hue", "mirror", "negative", "saturation", "sharpen"}
    | {"checksum", "color", "density", "filename", "height", "mimetype", "orientation", "size"}
    | {"width"}
)
_MAX_COLUMNS = 500


def tropy_rows(text: str) -> list[Row]:
    """Rows are numbered as the items are. A photo's own properties become `photo:NAME`."""
    try:
        # An older export is a list with one graph for each template.
        items = [item for graph in _listed(json.loads(text)) for item in graph["@graph"]]
        photos = [(n, cells) for n, item in enumerate(items, 1) for cells in _photos(item)]
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is damaged JSON ({error}). Export it again.") from error
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError("it is JSON, but no Tropy export. Export it as CSV or xlsx.") from error
    header = list(dict.fromkeys(["path", *(name for _, cells in photos for name in cells)]))
    if len(header) > _MAX_COLUMNS:
        raise InputError(f"it is past the limit of {_MAX_COLUMNS} properties. Export fewer items.")
    rows = [Row(number, [cells.get(name, "") for name in header]) for number, cells in photos]
    return [Row(0, header), *rows]


def _photos(item: dict[str, Any]) -> Iterator[dict[str, str]]:
    shared = _metadata(item)
    for photo in _listed(item.get("photo") or {}):
        own = {f"photo:{term(name)}": text for name, text in _metadata(photo).items()}
        yield {**shared, **own, "path": _address(photo)}


def _metadata(node: dict[str, Any]) -> dict[str, str]:
    return {_text(name): _text(value) for name, value in node.items() if name not in _NOT_METADATA}


def _address(photo: dict[str, Any]) -> str:
    path, protocol = _text(photo.get("path")), photo.get("protocol", "file")
    if protocol != "file" and "://" not in path:
        path = f"{protocol}://{path}"
    if "page" in photo and extension_of(path) in PAGED_EXTENSIONS:
        return page_address(path, int(photo["page"]) + 1)
    return path


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ALWAYS_SEPARATES.join(filter(None, map(_text, value)))
    if isinstance(value, dict):  # A typed value, a note or a link.
        return _text(next((value[key] for key in ("@value", "text", "@id") if key in value), None))
    # JSON can spell half of a surrogate pair, which is no text.
    return "" if value is None else str(value).encode(errors="replace").decode()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
