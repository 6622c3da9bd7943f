"""What a name given to `--encoder` stands for."""

from typing import NamedTuple

from heritage_retrieval.errors import InputError
from heritage_retrieval.files import typed_path
from heritage_retrieval.names import printable, suggestion

DEFAULT = "default"


class Backbone(NamedTuple):
    """A pretrained network and how it is run."""

    source: str
    """A Hugging Face id, or the absolute path of a folder."""
    side: int = 224
    """The input size for DINOv2. Other networks take the size they were trained at."""
    merge: bool = True
    """Whether DINOv2 merges redundant patches as it goes."""


PRESETS = {
    "fast": Backbone("facebook/dinov2-small"),
    DEFAULT: Backbone("facebook/dinov2-small", merge=False),
}


def resolve(name: str) -> Backbone:
    """Return the backbone for a preset, a folder or a Hugging Face id, in that order."""
    if name in PRESETS:
        return PRESETS[name]
    folder = typed_path(name)
    if name and folder.is_dir():
        return Backbone(str(folder.resolve()))
    if name.count("/") == 1 and name[0] not in "./~":
        return Backbone(name)
    raise InputError(
        f"There is no encoder '{printable(name)}'.{suggestion(name, PRESETS)} Give a preset "
        f"({', '.join(PRESETS)}), a Hugging Face id such as facebook/dinov2-small, or a folder."
    )


def stored_name(name: str) -> str:
    """Return a name that means the same from any working directory."""
    return name if name in PRESETS else resolve(name).source
