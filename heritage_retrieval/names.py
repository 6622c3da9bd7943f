"""Comparing and showing names that people typed."""

import difflib
import math
import os
import re
import unicodedata
from collections.abc import Iterable

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0))}
_UNSEEN = "\u00ad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
"""Soft hyphens, zero-width spaces and direction marks, which come along with copied text."""
_SHAPING = "\u180e\u200c\u200d\ufe00-\ufe0f"
"""Joiners and variation selectors, which are unseen too but change how a script is drawn."""
_UNSEEN_SIGN, _UNSEEN_OR_SHAPING = re.compile(f"[{_UNSEEN}]"), re.compile(f"[{_UNSEEN}{_SHAPING}]")
_THAI_RING_BEFORE_TONE = re.compile("\u0e4d([\u0e48-\u0e4b])")


def visible(text: str) -> str:
    """Return the text without the characters that take no room and draw nothing."""
    return text if text.isascii() else _UNSEEN_SIGN.sub("", text)


def tidy(name: str) -> str:
    """Return the spelling to store: valid Unicode, NFC, single spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", visible(valid_text(name))).split())


def name_key(name: str) -> str:
    """Return a key shared by names that look alike but for case and spacing."""
    key = valid_text(name).casefold()
    if not key.isascii():
        key = unicodedata.normalize("NFKC", _UNSEEN_OR_SHAPING.sub("", key)).casefold()
        # Thai keyboards give two ways to type each of the vowels sara am and sara ae.
        key = _THAI_RING_BEFORE_TONE.sub("\\1\u0e4d", key).replace("\u0e40\u0e40", "\u0e41")
    return "".join(key.split())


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
