"""Read the cells of an xlsx workbook as the text that Excel shows."""

import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel
from openpyxl.utils.escape import unescape

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.rows import SAVE_AS, Row
from heritage_retrieval.sources.xlsx.number_formats import shown
from heritage_retrieval.sources.xlsx.package import Package, related

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ExpatError),
    *(LookupError, ValueError, TypeError, ArithmeticError),
)
_LINK_FORMULA = re.compile(r'\s*HYPERLINK\(\s*"([^"]+)"\s*(?:,.*)?\)\s*', re.IGNORECASE | re.DOTALL)
_LOCAL_DATES = dict.fromkeys([*range(27, 37), *range(50, 59), *range(71, 75), 77, 81], "yyyy-mm-dd")
"""Excel's numbers for East Asian and Thai dates, whose codes a workbook does not hold."""
_MAX_CELL = 32_767
"""Excel's own limit."""
_TRUE = ("1", "true")

ByPlace = dict[int, dict[int, str]]
"""Texts by row and column, both counted from 1."""


def workbook_rows(content: bytes) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet. A formula gives the result that was saved with it."""
    try:
        book = _Workbook(Package(content))
        return {name: _Sheet(book, part).rows() for name, part in book.sheets.items()}
    except _DAMAGE as error:
        cause = str(error)[:100]
        raise InputError(f"it is damaged or not an xlsx workbook ({cause}). {SAVE_AS}") from error


class _Workbook:
    """What the sheets share."""

    def __init__(self, package: Package) -> None:
        self.package, self.epoch, self.never_calculated = package, WINDOWS_EPOCH, False
        self.sheets: dict[str, str] = {}
        self.strings: list[str] = []
        self.formats: dict[int, str] = {}
        main = dict(package.relations("").values()).get("officeDocument")
        if main is None:
            if "mimetype" in package or "Index/Document.iwa" in package:
                raise InputError(f"it is an OpenDocument or Numbers file. {SAVE_AS}")
            raise InputError("it is a ZIP archive. Unzip it first, and add what it holds.")
        relations = package.relations(main)
        for element in package.elements(main, "sheet", "workbookPr", "calcPr"):
            self.never_calculated |= element.get("fullCalcOnLoad") in _TRUE
            if element.get("date1904") in _TRUE:
                self.epoch = MAC_EPOCH
            if element.tag == "sheet" and element.get("state", "visible") == "visible":
                kind, part = relations[related(element)]
                if kind == "worksheet":
                    self.sheets[element.attrib["name"]] = part
        if not self.sheets:
            raise ValueError("it has no visible sheet")
        parts = dict(relations.values())
        if parts.get("sharedStrings", "") in package:
            self.strings = list(map(_string, package.elements(parts["sharedStrings"], "si")))
        if parts.get("styles", "") in package:
            self._read_formats(parts["styles"])

    def _read_formats(self, part: str) -> None:
        codes = BUILTIN_FORMATS | _LOCAL_DATES
        for group in self.package.elements(part, "numFmts", "cellXfs"):
            for style, element in enumerate(group):
                number = int(element.get("numFmtId", 0))
                if group.tag == "numFmts":
                    codes[number] = element.get("formatCode", "")
                elif number in codes:
                    self.formats[style] = codes[number]

    def text(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v", "")
        if kind == "inlineStr":
            return "".join(map(_string, cell.iterfind("is")))
        if not value or kind in ("str", "e"):
            return unescape(value)
        if kind == "s":
            return self.strings[int(value)]
        if kind == "b":
            return str(value in _TRUE).upper()
        number = to_excel(from_ISO8601(value), self.epoch) if kind == "d" else float(value)
        code = self.formats.get(int(cell.get("s", 0)), "General")
        self.package.cells.spend(len(code) // 10)  # A long code takes as long as several cells.
        return shown(number, code, self.epoch)

    def lacks_result(self, formula_cell: Element) -> bool:
        """Programs that cannot calculate save nothing, or 0, and ask Excel to do it."""
        value = formula_cell.findtext("v", "")
        if value == "0":
            return self.never_calculated
        return not value and formula_cell.get("t") not in ("str", "inlineStr")


def _string(element: Element) -> str:
    runs = [*element.iterfind("t"), *element.iterfind("r/t")]
    return unescape("".join(run.text or "" for run in runs))


class _Sheet:
    """Holds only the cells with something in them, however far apart they are."""

    def __init__(self, book: _Workbook, part: str) -> None:
        self._book, self._package = book, book.package
        self._texts: ByPlace = defaultdict(dict)
        self._links: ByPlace = defaultdict(dict)
        self._unsaved: ByPlace = defaultdict(dict)
        ranges, row = [], 0
        for element in self._package.elements(part, "row", "mergeCell", "hyperlink"):
            if element.tag == "row":
                row = int(float(element.get("r", row + 1)))
                self._read_row(row, element)
            else:
                ranges.append(element)
        self._rows = sorted(self._texts)
        self._columns = sorted({column for cells in self._texts.values() for column in cells})
        self._package.cells.spend(len(self._rows) * len(self._columns))
        relations = self._package.relations(part)
        for element in ranges:
            if element.tag == "mergeCell":
                self._merge(element.attrib["ref"])
            elif link := relations.get(related(element)):  # Others lead within the workbook.
                anchor = f"#{element.get('location')}" if element.get("location") else ""
                self._link(element.attrib["ref"], link.target + anchor)

    def rows(self) -> list[Row]:
        position = {column: at for at, column in enumerate(self._columns)}

        def placed(texts: ByPlace, row: int) -> dict[int, str]:
            return {position[column]: text for column, text in texts.get(row, {}).items()}

        return [
            Row(
                row,
                [self._texts[row].get(column, "") for column in self._columns],
                placed(self._links, row),
                placed(self._unsaved, row),
            )
            for row in self._rows
        ]

    def _read_row(self, row: int, cells: Element) -> None:
        column = 0
        for cell in cells.iterfind("c"):
            column = coordinate_to_tuple(cell.attrib["r"])[1] if cell.get("r") else column + 1
            formula = cell.findtext("f")
            if link := _LINK_FORMULA.fullmatch(formula or ""):
                self._put(self._links, row, column, link[1])
            if formula is None or not self._book.lacks_result(cell):
                if text := self._book.text(cell):
                    self._put(self._texts, row, column, text)
            elif link:
                self._put(self._texts, row, column, link[1])
            else:
                self._texts[row][column] = ""
                self._unsaved[row][column] = f"{get_column_letter(column)}{row}"

    def _put(self, texts: ByPlace, row: int, column: int, text: str) -> None:
        if len(text) > _MAX_CELL:
            raise ValueError(f"a cell in row {row} is past the limit of {_MAX_CELL:,} characters")
        self._package.characters.spend(len(text))
        texts[row][column] = text

    def _merge(self, area: str) -> None:
        """A cell merged down several rows, often the style, belongs to each of them."""
        column, top, _, bottom = range_boundaries(area)
        for texts in (self._texts, self._unsaved):
            if text := texts.get(top, {}).get(column):
                for row in self._in_use(self._rows, top, bottom):
                    self._put(texts, row, column, text)

    def _link(self, area: str, target: str) -> None:
        left, top, right, bottom = range_boundaries(area)
        for row in self._in_use(self._rows, top, bottom):
            for column in self._in_use(self._columns, left, right):
                if self._texts[row].get(column):
                    self._put(self._links, row, column, target)

    def _in_use(self, numbers: list[int], first: int | None, last: int | None) -> Iterator[int]:
        """Yield the `numbers` in a range. One such as `A:A` has no first or last row."""
        end = bisect_right(numbers, last) if last else len(numbers)
        within = numbers[bisect_left(numbers, first or 0) : end]
        self._package.cells.spend(len(within))
        yield from within
