"""Read the cells of an xlsx workbook as the text that Excel shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict

import openpyxl
from openpyxl.cell import Cell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.worksheet import Worksheet

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.tables import SAVE_AS, Row, check_size


def workbook_rows(content: bytes) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet. A formula gives the result that was saved with it."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and rules, which go unused
            book = openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"it is damaged or not an xlsx workbook ({error}). {SAVE_AS}") from error
    return {
        sheet.title: _rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"
    }


def _rows(sheet: Worksheet) -> list[Row]:
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    # `iter_rows` would create every cell up to the last formatted one, a million rows down.
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            texts[row][column] = _shown(cell)
    # A cell merged down several rows, often the style, belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        if text := texts[merged.min_row].get(merged.min_col):
            for row in range(merged.min_row + 1, merged.max_row + 1):
                if texts.get(row):
                    texts[row][merged.min_col] = text
    columns = sorted({column for cells in texts.values() for column in cells})
    return [Row(row, [texts[row].get(column, "") for column in columns]) for row in sorted(texts)]


def _shown(cell: Cell) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        padded = re.fullmatch("0+", cell.number_format)
        return f"{value:.15g}".zfill(len(padded[0]) if padded else 0)
    return unescape(str(value))
