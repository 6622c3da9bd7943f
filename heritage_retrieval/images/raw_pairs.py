"""Tell whether a RAW file and its namesake are one shot. Cameras use their numbers again."""

import re
from pathlib import Path

_EXIF_TIME = re.compile(rb":\d\d:\d\d \d\d:\d\d:\d\d")
"""Without the year before it, since a pattern that starts with a fixed byte is found far sooner."""
_HEAD_BYTES = 1 << 16


def is_one_shot(raw: Path, developed: Path) -> bool:
    """Go by the time of capture, and where that differs or is missing, by the pictures."""
    if _times(raw) & _times(developed):
        return True
    # An `add` that finds nothing new should not wait for the decoders to load.
    from heritage_retrieval.images.shots import show_one_shot

    return show_one_shot(raw, developed)


def _times(path: Path) -> set[bytes]:
    """Every RAW format holds EXIF's times as text near its start. LibRaw would unpack it whole."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return set()
    return {time for time in _EXIF_TIME.findall(head) if not time.endswith(b"00:00:00")}
