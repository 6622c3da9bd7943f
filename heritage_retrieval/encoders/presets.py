"""What a name given to `--encoder` stands for."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from heritage_retrieval.errors import InputError
from heritage_retrieval.files import typed_path
from heritage_retrieval.names import printable, suggestion

DEFAULT = "default"
SIGLIP = "google/siglip2-base-patch16-224"
_SMALL, _BASE = "facebook/dinov2-small", "facebook/dinov2-base"
_SUFFIXED = re.compile(r"(.+)@([0-9]{1,9}|fast|new)")
_SIDES = range(56, 519)
Merging = Literal["", "early", "late"]


class Backbone(NamedTuple):
    """A pretrained network and how it is run."""

    source: str
    """A Hugging Face id, or the absolute path of a folder."""
    side: int = 224
    """The input size for DINOv2. Other networks take the size they were trained at."""
    merge: Merging = ""
    """Where in its blocks DINOv2 merges redundant patches, if it does."""
    partner: str = ""
    """The source of a SigLIP, whose vector is joined to the end of the first network's."""
    partner_weight: float = 1.0
    """The length of the partner's vector, where that of the first network's is 1."""
    partner_merge: bool = False
    compact: bool = False
    """Whether the float graph, too, stores its matrices as int8, at a quarter of the size."""

    @property
    def is_local(self) -> bool:
        return Path(self.source).is_absolute()


PRESETS = {
    "fast": Backbone(_SMALL, side=168, merge="late"),
    "small": Backbone(_SMALL),
    DEFAULT: Backbone(
        _SMALL, side=196, partner=SIGLIP, partner_weight=2, partner_merge=True, compact=True
    ),
    "accurate": Backbone(_BASE, partner=SIGLIP, compact=True),
}
_IN_FORMAT_1 = {DEFAULT: "small", "fast": "small@fast"}
DESCRIPTORS = ("colour", "texture", "colour-texture")
"""Encoders without a network. Each resolves to a `Backbone` with its name as the source."""


def resolve(name: str, *, format_1: bool = False) -> Backbone:
    """Return the backbone for a preset, a folder, NAME@SUFFIX or a Hugging Face id, in that order.

    With `format_1`, the name means what it did to collections of that format: `default` is
    `small`, `fast` is `small@fast`, and an id or a folder merges patches. The suffix `@new`
    cancels that.
    """
    if format_1 and name in _IN_FORMAT_1:
        return resolve(_IN_FORMAT_1[name])
    if name in PRESETS:
        return PRESETS[name]
    if name in DESCRIPTORS:
        return Backbone(name)
    folder = typed_path(name)
    merge: Merging = "early" if format_1 else ""
    if name and folder.is_dir():
        return Backbone(str(folder.resolve()), merge=merge)
    if suffixed := _SUFFIXED.fullmatch(name):
        return _with_suffix(suffixed[1], suffixed[2], format_1)
    if name.count("/") == 1 and name[0] not in "./~":
        return Backbone(name, merge=merge)
    known = [*PRESETS, *DESCRIPTORS]
    raise InputError(
        f"There is no encoder '{printable(name)}'.{suggestion(name, known)} Give a preset "
        f"({', '.join(known)}), a Hugging Face id such as facebook/dinov2-small, or a folder."
    )


def _with_suffix(name: str, suffix: str, format_1: bool) -> Backbone:
    if suffix == "new":
        return resolve(name)
    if name in DESCRIPTORS:
        raise InputError(f"The encoder '{name}' takes no side or speed. Leave out '@{suffix}'.")
    backbone = resolve(name, format_1=format_1)
    if suffix == "fast":
        return backbone._replace(merge=backbone.merge or "early")
    if int(suffix) not in _SIDES:
        raise InputError(
            f"The side in '{printable(name)}@{suffix}' must be {_SIDES[0]} to {_SIDES[-1]} pixels."
        )
    return backbone._replace(side=int(suffix), merge="")


def preset_in(name: str) -> Backbone:
    """Return what PRESET or PRESET@SUFFIX stands for, and for any other name an empty backbone."""
    return resolve(name) if name.partition("@")[0] in PRESETS else Backbone("")


def stored_name(name: str) -> str:
    """Return a name that means the same from any working directory."""
    backbone = resolve(name)
    if name in PRESETS:
        return name
    suffixed = _SUFFIXED.fullmatch(name)
    if suffixed and not typed_path(name).is_dir():
        return f"{stored_name(suffixed[1])}@{suffixed[2]}"
    return backbone.source
