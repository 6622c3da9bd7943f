"""Write the answers of a survey as CSV, as a workbook, or as a page with pictures."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import printable, valid_text
from heritage_retrieval.rendering.pages import render, write_bytes, write_text
from heritage_retrieval.results.verdicts import COLUMNS, Verdict
from heritage_retrieval.sources.fields import credit_of
from heritage_retrieval.sources.spreadsheet import write_table

_PICTURED = 300
"""A page shows pictures for this many answers, which is about 20 MB, and lists the others."""


def check_place(out: Path) -> None:
    """Raise `InputError` unless a sheet can go there. It never replaces a file."""
    if out.suffix.lower() not in _WRITERS:
        raise InputError(f"End the name '{printable(out)}' with {', '.join(_WRITERS)}.")
    if out.exists():
        raise InputError(
            f"'{printable(out)}' exists, and may hold your own work. Choose another name."
        )


def write_sheet(verdicts: Sequence[Verdict], field: str, out: Path) -> None:
    check_place(out)
    _WRITERS[out.suffix.lower()](verdicts, field, out)


def _csv(verdicts: Sequence[Verdict], field: str, out: Path) -> None:
    write_table(out, _header(field), (list(verdict.to_row().values()) for verdict in verdicts))


def _workbook(verdicts: Sequence[Verdict], field: str, out: Path) -> None:
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Survey")
    sheet.freeze_panes = "A2"

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", valid_text(value)))
        cell.data_type = "s"  # Or text that starts with = would be a formula.
        return cell

    for row in (_header(field), *(verdict.to_row().values() for verdict in verdicts)):
        sheet.append([as_cell(value) for value in row])
    book.save(content)
    write_bytes(out, content.getvalue())


def _page(verdicts: Sequence[Verdict], field: str, out: Path) -> None:
    page = render(
        "survey.html", verdicts=verdicts, field=field, pictured=_PICTURED, credit_of=credit_of
    )
    write_text(out, page)


def _header(field: str) -> list[str]:
    return [field if name == "value" else name for name in COLUMNS]


_WRITERS: dict[str, Callable[[Sequence[Verdict], str, Path], None]] = {
    ".csv": _csv,
    ".xlsx": _workbook,
    ".html": _page,
}
