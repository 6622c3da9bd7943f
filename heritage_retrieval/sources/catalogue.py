"""Turn the rows of a catalogue into a listing."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.names import name_key, printable, suggestion, tidy
from heritage_retrieval.sources import columns, fields
from heritage_retrieval.sources.folders import camera_files, examine, raw_twin, twin_of
from heritage_retrieval.sources.listing import Item, Listing, Skipped
from heritage_retrieval.sources.options import CatalogueOptions
from heritage_retrieval.sources.references import References
from heritage_retrieval.sources.rows import Row
from heritage_retrieval.sources.tables import read_sheets
from heritage_retrieval.sources.tropy import one_photo_a_row

STYLE_IDENTIFIER = "style identifier"
"""The metadata column for a Getty AAT identifier that stood beside the style's name."""

_AAT = re.compile(
    r"[(\[<]?(https?://vocab\.getty\.edu/(?:page/)?aat/\d+|\baat:? ?\d{9})[)\]>]?", re.I
)
_OWN_SEPARATORS = {"tags": ",", "tag": ",", "photo:note": " --- "}  # Omeka Classic and Tropy
_KEEP_COMMAS = {*fields.FIELDS["creator"], *fields.FIELDS["title"], "architect"}


def read_catalogue(path: Path, options: CatalogueOptions, exclude: Path | None) -> Listing:
    """Return a record for each photo that a row names. Reasons cite the row."""
    verbatim = path.name == "catalogue.csv" and path.with_name("export.json").exists()
    references = References(path.parent, options.photos, exclude)
    try:
        catalogue = _Catalogue(_chosen_table(path, options), options, references, verbatim)
    except InputError as error:
        raise InputError(printable(f"Cannot use '{path}' as a catalogue: {error}")) from error
    found = [
        (row.number, item._replace(source=str(path)), problem)
        for row in catalogue.rows
        for item, problem in catalogue.records(row)
    ]
    items, skipped, unused = list[Item](), list[Skipped](), list[Item]()
    twins = camera_files([item for _, item, problem in found if not problem])
    first_rows: dict[tuple[str, str], int] = {}
    for number, item, problem in found:
        key = (item.path, name_key(item.style or ""))
        if not problem and key in first_rows:
            problem = f"already listed in row {first_rows[key]}, whose details are used"
        if problem := problem or raw_twin(item, twins):
            skipped.append(Skipped(item.path or str(path), f"row {number}: {problem}"))
            # The row of a RAW file speaks for the JPEG that stands in for it.
            meant = twin_of(item, twins) or references.expected(item.path)
            unused.append(item._replace(path=meant))
        else:
            first_rows[key] = number
            items.append(item)
    return Listing(items, skipped, unused)


def _chosen_table(path: Path, options: CatalogueOptions) -> columns.Table:
    sheets = {name: rows for name, rows in read_sheets(path, options.encoding).items() if rows}
    if not sheets:
        raise InputError("it is empty. It needs a header, such as path,style, and a row a photo.")
    if options.sheet:
        fits = [name for name in sheets if name_key(name) == name_key(options.sheet)]
    else:
        fits = [
            name
            for name, rows in sheets.items()
            if len(sheets) == 1 or any(columns.names_photo(c) for row in rows for c in row.cells)
        ]
    if len(fits) != 1:
        listed = ", ".join(f"'{name}'" for name in sheets)
        raise InputError(f"choose one of its sheets with --sheet: {listed}.")
    table = one_photo_a_row(columns.find_table(sheets[fits[0]], options))
    if not table.rows:
        raise InputError(f"it has no rows below the header {table.listed()}. Add a row a photo.")
    return table


class _Catalogue:
    """A table whose columns have been given their roles."""

    def __init__(
        self,
        table: columns.Table,
        options: CatalogueOptions,
        references: References,
        verbatim: bool,
    ):
        """A `verbatim` table is our own export, whose cells are never split."""
        self.rows, self._verbatim = table.rows, verbatim
        self._header, self._references = table.header, references
        self._separators = [_separators(name, options.separator) for name in table.header]
        self._path = columns.path_column(table, options.path_column)
        self._style = columns.style_column(table, options.style_column, self._path)
        cells = [] if self._style is None or not options.separator else table.column(self._style)
        self._style_cells = set(map(name_key, set(cells)))

        mapped = dict(_mapping(table, pair) for pair in options.columns)
        others = [i for i in range(len(table.header)) if i not in (self._path, self._style)]
        given = columns.distinct(table.header)
        # An export puts `path` and `style` beside these names, so they must stay free.
        names = columns.distinct((given[i] for i in others), ["path", "style", *mapped])
        self._metadata = dict(zip(names, others, strict=True)) | mapped

    def records(self, row: Row) -> Iterator[tuple[Item, str | None]]:
        """Yield each file that the row names, and why it cannot be used, if it cannot."""
        cells = row.cells
        metadata = {name: t for name, i in self._metadata.items() if (t := self._text(cells, i))}
        blank = tuple(name for name in self._metadata if name not in metadata)
        styles, identifiers = self._styles(cells)
        if identifiers:
            metadata.setdefault(STYLE_IDENTIFIER, f" {fields.SEPARATOR} ".join(identifiers))
        for path, problem in self._files(cells[self._path]):
            if "".join(cells[len(self._header) :]).strip():
                problem = "it has more cells than the header; quote cells that hold the delimiter"
            elif len(styles) > 1:
                problem = f"several styles ({', '.join(styles)}); keep one"
            style = next(iter(styles), None)
            found = Skipped(path, problem) if problem else examine(path, style, metadata)
            if isinstance(found, Item):
                yield found._replace(blank=blank), None
            else:
                yield Item(path, style, metadata, 0, 0, blank), found.reason

    def _text(self, cells: list[str], column: int) -> str:
        """Return a cell with its values, if it has several, set apart by `fields.SEPARATOR`."""
        text = unicodedata.normalize("NFC", cells[column]).strip()
        text = text.replace("\r\n", "\n").replace("\xa0", " ")
        parts = self._separators[column].split(text)
        if self._verbatim or len(parts) == 1 or (len(parts) == text.count(fields.SEPARATOR) + 1):
            return text
        return f" {fields.SEPARATOR} ".join(filter(None, map(str.strip, parts)))

    def _styles(self, cells: list[str]) -> tuple[list[str], list[str]]:
        """Return the different styles in a row, and the AAT identifiers beside them."""
        if self._style is None:
            return [], []
        cell = cells[self._style]
        if self._verbatim:
            return [tidy(cell)] if tidy(cell) else [], []
        label = _AAT.sub("", cell)
        parts = self._separators[self._style].split(label if re.search(r"\w", label) else cell)
        # "Lanna; Sukhothai" is two styles when other rows use each alone.
        if {name_key(part) for part in re.split("[;,/]", label)} <= self._style_cells:
            parts = [piece for part in parts for piece in re.split("[;,/]", part)]
        styles = {name_key(part): tidy(part) for part in reversed(parts) if tidy(part)}
        return list(reversed(styles.values())), _AAT.findall(cell)

    def _files(self, cell: str) -> Iterator[tuple[str, str | None]]:
        """Yield the path of each file in a cell, or its text and why it was not found."""
        if cell.strip() and (path := self._references.direct(cell)):
            yield path, None
            return
        # Omeka Classic joins addresses with commas, which can also stand inside a file name.
        parts = self._separators[self._path].split(re.sub(r",\s*(?=https?://)", "^^", cell))
        for part in [part.strip() for part in parts if part.strip()] or [""]:
            try:
                if not part:
                    raise PhotoError(f"the cell under '{self._header[self._path]}' is empty")
                if part.isdigit() and fields.term(self._header[self._path]) == "o:media":
                    raise PhotoError(
                        "an Omeka media number, not a local file; export a column of file names "
                        "or addresses too, such as thumbnail_large"
                    )
                yield self._references.find(part), None
            except PhotoError as error:
                yield part, str(error)


def _separators(header: str, chosen: str) -> re.Pattern[str]:
    name = fields.term(header)
    if chosen.strip() == "," and name in _KEEP_COMMAS:  # "Surname, Given" is one person
        chosen = ""
    own = " --- " if header.endswith("tropy#note") else _OWN_SEPARATORS.get(name, "")
    return re.compile("|".join(re.escape(mark) for mark in ("^^", chosen, own) if mark))


def _mapping(table: columns.Table, pair: str) -> tuple[str, int]:
    field, _, header = pair.partition("=")
    if name_key(field) not in fields.FIELDS or not header.strip():
        raise InputError(
            f"--column {pair} is not FIELD=HEADER.{suggestion(field, fields.FIELDS)} "
            f"The fields are {', '.join(fields.FIELDS)}."
        )
    return name_key(field), table.named(header)
