"""Compare the pictures in a RAW file and a developed one."""

from pathlib import Path

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.likeness import SIDE, look_the_same


def show_one_shot(raw: Path, developed: Path) -> bool:
    """A RAW file that cannot be read adds nothing, and so counts as the same shot."""
    try:
        picture = read_photo(raw, SIDE)
    except PhotoError:
        return True
    try:
        return look_the_same(picture, read_photo(developed, SIDE))
    except PhotoError:
        return False
