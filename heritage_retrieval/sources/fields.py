"""The meaning of catalogue columns: standard fields and filters."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import name_key, printable, suggestion
from heritage_retrieval.sources.labels import is_blank

SEPARATOR = "|"
"""Stands between several values in stored metadata, whatever the catalogue used."""
ALWAYS_SEPARATES = "^^"
"""Omeka Classic's mark between values, which no text has by chance."""
EMBEDDED = "embedded:"
"""Starts the header of a value from a photo's own file or sidecar, as in `embedded:title`.

A publishing rule names one header, so it never takes such a value for a catalogue's.
"""
STYLE_BY_MODEL = "style (model)"
"""The column in which an export keeps the labels that the model gave."""
POSITION = EMBEDDED + "position"
"""The column in which an export gives GPS positions, if it is asked to."""
PHOTO_DATE = "photo date"
"""When the photo was taken, which says nothing of the building's period."""

_ANNOTATION = re.compile(r":(literal|uri|resource) \d* ?[\w-]+:")


@lru_cache(maxsize=4096)
def term(header: str) -> str:
    """Return the bare name in a header: "title" for `dcterms:title:literal`, its URI or `Title`."""
    if _ANNOTATION.search(header):  # In Omeka S, a remark on a value says nothing of the photo.
        return name_key(header)
    name = re.sub(r"(:(literal|uri|resource))?(@[\w-]+)?(\(\d+\))?$", "", name_key(header))
    if not name.startswith(("o:", "photo:")):  # Omeka's own columns, and Tropy's for one photo
        name = re.split(r"[#/:]" if "://" in name else ":", name.rstrip("#/:"))[-1]
    return re.sub(r"[-_.]", "", name)


def terms(names: str) -> tuple[str, ...]:
    """Return the terms of comma-separated headers."""
    return tuple(term(name) for name in names.split(","))


# Best first. VRA Core keeps a building apart from its photograph, so neither an architect nor
# the date of a photo stands in for a field.
FIELDS = {
    "title": terms("title, o:title, caption, photo:title, ชื่อเรื่อง, ชื่อภาพ"),
    "site": terms("site, site name, spatial, spatial coverage, coverage, location, place, สถานที่"),
    "period": terms("period, temporal, temporal coverage, era, construction date, date, สมัย, ยุค"),
    "creator": terms("creator, photographer, author, photo:creator, ผู้ถ่ายภาพ, ช่างภาพ"),
    "rights": terms("rights, license, licence, copyright, photo:rights, ลิขสิทธิ์"),
    "source": terms("source, source url, ที่มา"),
    "identifier": terms("identifier, inventory number, inventory no, accession number, id, o:id"),
}


class Condition(NamedTuple):
    """`NAME=VALUE`, where NAME is a column or a standard field."""

    name: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise InputError(f"'{printable(text)}' is not NAME=VALUE, such as era=Ayutthaya.")
        return cls(name.strip(), value.strip())

    def accepts(self, cell: str) -> bool:
        """The whole cell must say so, in any order, since `no|yes` is no consent."""
        return {*map(name_key, values(cell))} == {*map(name_key, values(self.value))}


def has_value(cell: str, value: str) -> bool:
    """Compare as `name_key` does, with any of several values. No value matches a blank."""
    return name_key(value) in map(name_key, [cell, *values(cell)])


def check_column(name: str, columns: Iterable[str]) -> None:
    """Refuse a name that none of a collection's columns answers to."""
    known = {column: column for column in sorted(columns)}
    if column_value(known, name) is None:
        listed = f"The columns are: {', '.join(known)}." if known else "Add a catalogue first."
        hint = suggestion(name, [*known, *standard_fields(known)])
        raise InputError(printable(f"No photo has a column '{name}'.{hint} {listed}"))


def values(cell: str) -> list[str]:
    """Return the values in one cell of stored metadata."""
    return [value for part in cell.split(SEPARATOR) if (value := part.strip())]


def standard_fields(metadata: Mapping[str, str]) -> dict[str, str]:
    """Return those of `FIELDS` that have a value. Absent rights are unknown, not free."""
    found = {field: _first(metadata, names) for field, names in FIELDS.items()}
    return {field: value for field, value in found.items() if value}


def credit_lines(metadata: Mapping[str, str]) -> list[str]:
    """Return a photo's creator and rights, as far as they are known."""
    fields = standard_fields(metadata)
    return [fields[name] for name in ("creator", "rights") if name in fields]


def credit_of(metadata: Mapping[str, str]) -> str:
    return ", ".join(credit_lines(metadata))


def capture_time(metadata: Mapping[str, str]) -> datetime | None:
    """Return when a photo was taken, by the camera's clock, if its time of day is known."""
    text = column_value(metadata, PHOTO_DATE) or ""
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None) if ":" in text else None
    except ValueError:
        return None


def column_value(metadata: Mapping[str, str], name: str) -> str | None:
    """Return the cell under that header, else the standard field or property of that name."""
    key = name_key(name)
    for header, value in metadata.items():
        if name_key(header) == key:
            return value
    return _first(metadata, FIELDS.get(key) or (term(name),))


@lru_cache(maxsize=65_536)  # Each change goes through all sites in turn, so all must fit.
def key_of_site(cell: str) -> str | None:
    """Return a key shared by the cells that name one site, or None for one that names none."""
    return "|".join(sorted({name_key(v) for v in values(cell) if not is_blank(v)})) or None


def _first(metadata: Mapping[str, str], names: tuple[str, ...]) -> str | None:
    fits = [header for header, cell in metadata.items() if cell and term(header) in names]
    return metadata[min(fits, key=lambda header: _rank(header, names))] if fits else None


def _rank(header: str, names: tuple[str, ...]) -> tuple[bool, bool, int, bool, str]:
    """Order columns without regard to position: a catalogue's first, by name, and links last."""
    embedded = header.startswith(EMBEDDED)
    return embedded, header != names[0], names.index(term(header)), is_link(header), header


def is_link(header: str) -> bool:
    """Tell whether an Omeka S column holds addresses or record numbers instead of words."""
    return name_key(header).endswith((":uri", ":resource"))
