"""Find a catalogue's header, and the columns that hold paths and styles."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from heritage_retrieval.errors import InputError
from heritage_retrieval.images.formats import PHOTO_EXTENSIONS
from heritage_retrieval.names import name_key, suggestion, tidy
from heritage_retrieval.sources.fields import FIELDS, is_link, term, terms
from heritage_retrieval.sources.options import NO_STYLE_COLUMN, CatalogueOptions
from heritage_retrieval.sources.rows import Row

PATH_NAMES = terms(
    "path, file path, image path, photo path, relative path, full path, file, files, file name,"
    "image, img, image file, image name, image filename, photo, photo file, photo name, picture,"
    "media, media url, image url, o:media, o:source, o:filename, o:original_url, thumbnail_large,"
    "ไฟล์, ชื่อไฟล์, รูปภาพ"
)
STYLE_NAMES = terms(
    "style, styles, style name, architectural style, architecture style, stylePeriod, label, class,"
    "class name, category, subject, subjects, tags, tag, o:tag, รูปแบบ, รูปแบบศิลปะ, สไตล์"
)
_NEVER_STYLES = {name for field, names in FIELDS.items() if field != "period" for name in names}
_KNOWN_NAMES = {*PATH_NAMES, *STYLE_NAMES, *FIELDS["period"], *_NEVER_STYLES}
_PHOTO_NAME = re.compile(rf"\.({'|'.join(PHOTO_EXTENSIONS)})\s*($|[?#|,;^\n])", re.IGNORECASE)
_ADDRESS_NAME = re.compile("|".join([*FIELDS["source"], "url$", "link$", "website"]))
_HEADER_SEARCH_ROWS = 100
_SAMPLE_ROWS = 1000
_MAX_MISSING_CELLS = 30_000_000


class Table(NamedTuple):
    header: list[str]
    rows: list[Row]
    """None is shorter than the header."""

    def column(self, index: int) -> list[str]:
        """Return the cells that are not blank."""
        return [cell for row in self.rows if (cell := row.cells[index].strip())]

    def holds_photos(self, index: int) -> bool:
        """Tell whether a cell near the top names a photo, or links to one."""
        top = self.rows[:_SAMPLE_ROWS]
        return any(names_photo(r.cells[index]) or names_photo(r.links.get(index, "")) for r in top)

    def named(self, wanted: str) -> int:
        """Return the one column that the user means by `wanted`."""
        names = distinct(self.header)
        for key in (name_key, term):
            if len(fits := [i for i, name in enumerate(names) if key(name) == key(wanted)]) == 1:
                return fits[0]
        raise InputError(
            f"no single column is named '{wanted}'.{suggestion(wanted, names)} "
            f"The columns are {self.listed()}."
        )

    def listed(self, indexes: Iterable[int] = ()) -> str:
        names = distinct(self.header)
        return ", ".join(f"'{names[i]}'" for i in indexes or range(len(names)))


def find_table(rows: list[Row], options: CatalogueOptions) -> Table:
    """Take as header the row near the top with the most column names, and the rows below it."""
    asked = {term(name) for name in (options.path_column, options.style_column) if name}

    def likeness(row: Row) -> tuple[int, bool, int, int]:
        names = [term(cell) for cell in row.cells if cell.strip()]
        known = _KNOWN_NAMES.intersection(names)
        return len(asked.intersection(names)), len(names) > 1, len(known), len(names)

    top = rows[:_HEADER_SEARCH_ROWS]
    first_photo = next((i for i, row in enumerate(top) if mentions_photo(row)), None)
    if first_photo == 0 or not rows:
        raise InputError(
            "it has no header. Put a row with column names, such as path,style, first."
        )
    header = max(top[:first_photo], key=likeness)
    width = len(header.cells)
    if sum(max(0, width - len(row.cells)) for row in rows) > _MAX_MISSING_CELLS:
        raise InputError(
            f"its rows are so much shorter than its header that it is past the limit of "
            f"{_MAX_MISSING_CELLS:,} missing cells. Delete the columns that are not in use."
        )
    body = [
        row._replace(cells=row.cells + [""] * (width - len(row.cells)))
        for row in rows
        if row.number > header.number and row.cells != header.cells  # Joined files repeat it.
    ]
    return Table([tidy(cell) for cell in header.cells], body)


def names_photo(cell: str) -> bool:
    return bool(_PHOTO_NAME.search(cell))


def mentions_photo(row: Row) -> bool:
    return any(map(names_photo, [*row.cells, *row.links.values()]))


def distinct(header: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Return the names with repeats numbered, as "Title (2)", and blanks as "column 3"."""
    taken, names = dict.fromkeys(map(name_key, reserved), 1), []
    for position, cell in enumerate(header, 1):
        name = base = cell or f"column {position}"
        while name_key(name) in taken:
            taken[name_key(base)] += 1
            name = f"{base} ({taken[name_key(base)]})"
        taken[name_key(name)] = 1
        names.append(name)
    return names


def path_columns(table: Table, wanted: str | None) -> list[int]:
    """Return the column of paths, and those numbered like it, such as `image` and `image 2`."""
    if wanted:
        return [table.named(wanted)]
    stems = [term(name).rstrip("0123456789") for name in table.header]
    photos = [i for i in range(len(table.header)) if table.holds_photos(i)]
    exact, usual = _candidates(table, "path", PATH_NAMES)
    usual = sorted({*usual, *(i for i in photos if stems[i] in PATH_NAMES)})
    local = [i for i in photos if "://" not in table.column(i)[0]]
    fits = exact or [i for i in usual if i in local] or [i for i in usual if i in photos]
    fits = fits or photos or usual
    if len(fits) == 1 or (len({stems[i] for i in fits}) == 1 and stems[fits[0]]):
        alike = [i for i in photos if stems[i] and stems[i] == stems[fits[0]]]
        # `dcterms:source:uri` and `dcterms:source:literal` are one stem, but not one photo each.
        plain = [i for i in alike if ":" not in table.header[i]]
        if len(fits) == 1 or plain:
            return sorted({fits[0], *plain})
    if not fits and any("tropy.org" in name or "purl.org" in name for name in table.header):
        raise InputError(
            "this Tropy export has no photo paths. Enable photo notes or photo metadata in the "
            "settings of Tropy's CSV plugin, and export again."
        )
    raise _undecided(table, fits, "photos' paths", "--path-column")


def style_column(table: Table, wanted: str | None, paths: list[int]) -> int | None:
    """Return the column's number, None for no styles, or raise `InputError` if unclear."""
    if wanted:
        return None if name_key(wanted) == NO_STYLE_COLUMN else table.named(wanted)
    exact, usual = _candidates(table, "style", STYLE_NAMES)
    fits = exact or [i for i in usual if term(table.header[i]) == "style"] or usual
    if len(fits) == 1:
        return fits[0]
    others = [name for i, name in enumerate(table.header) if i not in paths and table.column(i)]
    if all(term(name) in _NEVER_STYLES for name in others):
        return None
    remedy = f"--style-column, or give --style-column {NO_STYLE_COLUMN} to add them without styles"
    raise _undecided(table, fits, "photos' styles", remedy)


def with_links(table: Table, paths: list[int]) -> Table:
    """Put the targets of hyperlinks into cells, except in the columns of `paths`.

    In a column of sources or addresses the target takes the cell, and its words move to a new
    column, "NAME label". Elsewhere the words stay, and the target goes to "NAME link".
    """
    linked = sorted({i for row in table.rows for i in row.links} - set(paths))
    if not linked:
        return table
    addresses = {i for i in linked if _ADDRESS_NAME.search(term(table.header[i]))}
    rows = []
    for row in table.rows:
        cells = list(row.cells)
        for i in linked:
            words, target = cells[i], row.links.get(i, cells[i])
            cells[i], other = (target, words) if i in addresses else (words, target)
            cells.append("" if words.strip() == target.strip() else other)
        rows.append(row._replace(cells=cells))
    names = [f"{table.header[i]} {'label' if i in addresses else 'link'}".strip() for i in linked]
    return Table([*table.header, *names], rows)


def _candidates(table: Table, exact: str, usual: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """Return the columns named `exact`, and the columns in use that have a usual name."""
    named = list(enumerate(table.header))
    return (
        [i for i, name in named if name_key(name) == exact],
        [i for i, name in named if term(name) in usual and not is_link(name) and table.column(i)],
    )


def _undecided(table: Table, fits: list[int], what: str, remedy: str) -> InputError:
    cause = "several columns could hold" if fits else "no column has a usual name for"
    return InputError(f"{cause} the {what}: {table.listed(fits)}. Choose one with {remedy}.")
