"""Set lines of text in any script as pictures, with the fonts installed on this machine.

Matplotlib does the setting. Pillow cannot mix fonts in one line, and places Thai vowels or joins
Arabic letters only where the system happens to have FriBiDi.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib import font_manager, ft2font
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

_BUNDLED = "DejaVu Sans"
_LONGEST = 120


class Lettering:
    """Fonts that cover a text. `missing` holds the letters that no installed font has."""

    def __init__(self, text: str) -> None:
        self._families = [_BUNDLED]
        bundled = ft2font.FT2Font(font_manager.findfont(_BUNDLED))
        self.missing = {c for c in text if c.isprintable() and not bundled.get_char_index(ord(c))}
        offers = dict(_offers(self.missing)) if self.missing else {}
        while any(letters & self.missing for letters in offers.values()):
            path = max(offers, key=lambda path: len(offers[path] & self.missing))
            self.missing -= offers.pop(path)
            font_manager.fontManager.addfont(path)
            self._families.append(ft2font.FT2Font(path).family_name)

    def line(self, text: str, size: int, width: int) -> Image.Image:
        """Return a mask, `width` by 2 * `size` px. A text that is too long loses its middle."""
        font = font_manager.FontProperties(family=self._families, size=size)
        renderer = RendererAgg(width, 2 * size, 72)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            kept = min(len(text), _LONGEST)
            while True:
                shown = _shortened(text, kept)
                needed = renderer.get_text_width_height_descent(shown, font, ismath=False)[0]
                if needed <= width or kept <= 2:
                    break
                kept = max(int(kept * width / needed) - 1, 2)
            renderer.draw_text(renderer.new_gc(), 0, 1.4 * size, shown, font, 0)
        return Image.fromarray(np.asarray(renderer.buffer_rgba())[..., 3].copy())


def _offers(letters: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Yield each upright font file with the letters it has, plain sans-serif faces first.

    The folders are listed afresh: Matplotlib's own list misses fonts installed since it first ran.
    """
    paths = font_manager.findSystemFonts()
    for path in sorted(paths, key=lambda p: ("sans" not in Path(p).name.lower(), len(p), p)):
        try:
            font = ft2font.FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # A "last resort" font claims every letter and draws a box for each.
        placeholder = "lastresort" in font.family_name.lower().replace(" ", "")
        if font.scalable and font.style_flags == ft2font.StyleFlags.NORMAL and not placeholder:
            yield path, {letter for letter in letters if font.get_char_index(ord(letter))}


def _shortened(text: str, kept: int) -> str:
    return text if kept >= len(text) else f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
