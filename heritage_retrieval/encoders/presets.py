"""What a name given to `--encoder` stands for."""

import re
from pathlib import Path
from typing import NamedTuple

from heritage_retrieval.errors import InputError
from heritage_retrieval.files import typed_path
from heritage_retrieval.names import printable, suggestion

DEFAULT = "default"
_SIZED = re.compile(r"(.+)@([0-9]{1,9})")
_SIDES = range(56, 519)


class Backbone(NamedTuple):
    """A pretrained network and how it is run."""

    source: str
    """A Hugging Face id, or the absolute path of a folder."""
    side: int = 224
    """The input size for DINOv2. Other networks take the size they were trained at."""
    merge: bool = True
    """Whether DINOv2 merges redundant patches as it goes."""
    partner: str = ""
    """The Hugging Face id of a second network, whose vector is joined to the first one's."""

    @property
    def is_local(self) -> bool:
        return Path(self.source).is_absolute()


PRESETS = {
    "fast": Backbone("facebook/dinov2-small"),
    DEFAULT: Backbone("facebook/dinov2-small", merge=False),
    "accurate": Backbone(
        "facebook/dinov2-base", merge=False, partner="google/siglip2-base-patch16-224"
    ),
}
DESCRIPTORS = ("colour", "texture", "colour-texture")
"""Encoders without a network. Each resolves to a `Backbone` with its name as the source."""


def resolve(name: str) -> Backbone:
    """Return the backbone for a preset, a folder, NAME@SIDE or a Hugging Face id, in that order."""
    if name in PRESETS:
        return PRESETS[name]
    if name in DESCRIPTORS:
        return Backbone(name)
    folder = typed_path(name)
    if name and folder.is_dir():
        return Backbone(str(folder.resolve()))
    if sized := _SIZED.fullmatch(name):
        if sized[1] in DESCRIPTORS or resolve(sized[1]).partner:
            raise InputError(f"The encoder '{sized[1]}' takes no side. Leave out '@{sized[2]}'.")
        if int(sized[2]) not in _SIDES:
            raise InputError(
                f"The side in '{printable(name)}' must be {_SIDES[0]} to {_SIDES[-1]} pixels."
            )
        return resolve(sized[1])._replace(side=int(sized[2]), merge=False)
    if name.count("/") == 1 and name[0] not in "./~":
        return Backbone(name)
    known = [*PRESETS, *DESCRIPTORS]
    raise InputError(
        f"There is no encoder '{printable(name)}'.{suggestion(name, known)} Give a preset "
        f"({', '.join(known)}), a Hugging Face id such as facebook/dinov2-small, or a folder."
    )


def stored_name(name: str) -> str:
    """Return a name that means the same from any working directory."""
    if name in PRESETS:
        return name
    backbone = resolve(name)
    return backbone.source if backbone.merge else f"{backbone.source}@{backbone.side}"
