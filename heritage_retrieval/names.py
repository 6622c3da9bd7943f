"""Comparing and showing names that people typed."""

import difflib
import math
import os
import unicodedata
from collections.abc import Iterable

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}


def tidy(name: str) -> str:
    """Return the spelling to store: valid Unicode, NFC, single spaces."""
    return " ".join(unicodedata.normalize("NFC", valid_text(name)).split())


def name_key(name: str) -> str:
    """Return a key shared by names that differ only in case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", valid_text(name).casefold()).casefold().split())


def valid_text(text: str | os.PathLike[str]) -> str:
    """Spell out NUL and the bytes that are not UTF-8, so that the text can be stored anywhere."""
    raw = os.fspath(text).encode("utf-8", "surrogateescape")
    return raw.decode("utf-8", "backslashreplace").replace("\0", "\\x00")


def printable(text: str | os.PathLike[str]) -> str:
    """Return `valid_text` with control characters spelt out, so that a terminal only shows it."""
    return valid_text(text).translate(_CONTROLS)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest known name, or "" if none is near."""
    by_key = {name_key(name): name for name in known}
    nearest = difflib.get_close_matches(name_key(wrong), by_key, n=1)
    return f" Did you mean '{by_key[nearest[0]]}'?" if nearest else ""


def percent_number(share: float, digits: int = 1) -> str:
    """Return 13/16 as "81.3". Halves round up, by the same arithmetic as in the web app."""
    return f"{math.floor(share * 10 ** (digits + 2) + 0.5) / 10**digits:.{digits}f}"


def counted(count: int, noun: str) -> str:
    """Return "1 photo" or "1,200 photos"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
