"""Read CSV, TSV and xlsx files as rows of text."""

import csv
import io
import logging
import re
from pathlib import Path
from typing import NamedTuple

import chardet
import clevercsv

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.spreadsheet import unguarded

MAX_BYTES = 500_000_000
"""For a text file, and for a workbook once unzipped."""

_ENCODINGS = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "mac-roman",
    "cp874",
)
_SAMPLE_CHARACTERS = 20_000
SAVE_AS = "Save it as xlsx or CSV UTF-8."


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it."""
    cells: list[str]


def read_sheets(path: Path, encoding: str | None) -> dict[str, list[Row]]:
    """Return the rows that are not blank, by sheet name. A text file is one nameless sheet."""
    try:
        check_size(path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}.") from error
    if content.startswith(b"PK\x03\x04"):
        from heritage_retrieval.sources.workbook import workbook_rows

        sheets = workbook_rows(content)
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"it is an old or password-protected Office file. {SAVE_AS}")
    else:
        sheets = {"": _text_rows(_decoded(content, encoding))}
    return {
        name: [Row(n, [unguarded(c) for c in cells]) for n, cells in rows if "".join(cells).strip()]
        for name, rows in sheets.items()
    }


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"its {size // 10**6:,} MB are past the limit of {MAX_BYTES // 10**6} MB for a "
            "catalogue. Split it, and add the parts one after another."
        )


def _decoded(content: bytes, encoding: str | None) -> str:
    if encoding is None:
        # Thousands of plain ASCII cells would drown the few that tell encodings apart.
        telling = b" ".join(
            cell for cell in re.split(rb"[,;\t\r\n]", content) if not cell.isascii()
        )
        encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
        if not encoding.lower().startswith("utf"):
            logging.getLogger(__name__).warning(
                "The catalogue is not UTF-8 and is read as %s. If its letters look wrong, "
                "add it again with --encoding.",
                encoding,
            )
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"it cannot be read as {encoding} text ({error}). Name its encoding with --encoding, "
            "such as utf-8, utf-16, cp1252, mac-roman or cp874."
        ) from error
    if "\0" in text:
        raise InputError(f"it is neither a photo nor {encoding} text. {SAVE_AS}")
    return text.lstrip("\ufeff")


def _text_rows(text: str) -> list[Row]:
    if declared := re.match(r'"?sep=([^"\r\n])"?[,;\t]*(\r\n?|\n)', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        dialect = clevercsv.Sniffer().sniff(text[:_SAMPLE_CHARACTERS], delimiters=[",", ";", "\t"])
        delimiter = (dialect and dialect.delimiter) or ","
    csv.field_size_limit(MAX_BYTES)
    lines = io.StringIO(text, newline="")
    rows: list[Row] = []
    try:
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            rows.append(Row(len(rows) + 1, cells))
    except csv.Error as error:
        raise InputError(
            f"row {len(rows) + 1} has a quotation mark that is not closed where its cell ends. "
            'Close it, and write a quotation mark inside a cell twice ("").'
        ) from error
    return rows
