"""Get a pretrained encoder, building it the first time it is asked for."""

import hashlib
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from heritage_retrieval.encoders.exported import Encoder, descriptor_card, is_intact, write_card
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.encoders.presets import DESCRIPTORS, Backbone, resolve
from heritage_retrieval.files import creating_folder
from heritage_retrieval.machine import cache_folder
from heritage_retrieval.progress import Progress, silent

_BUILD_VERSION = 5
"""Raise this when a graph or a pinned revision changes, so that cached ones are made again."""


def pretrained_encoder(
    name: str, progress: Progress = silent, *, format_1: bool = False
) -> Encoder:
    """Return the encoder that `--encoder NAME` stands for, from the cache if it is whole there.

    `format_1` is that of `presets.resolve`.
    Raises `InputError` for an unknown name, and `ModelError` if its weights cannot be had or used.
    """
    backbone = resolve(name, format_1=format_1)
    if backbone.source in DESCRIPTORS:
        card = descriptor_card(backbone.source)
        return _cached(card.fingerprint, partial(write_card, card=card))
    files = Path(backbone.source).glob("*") if backbone.is_local else ()
    stamps = [(path.name, path.stat().st_mtime_ns) for path in files]
    key = hashlib.sha256(repr((_BUILD_VERSION, backbone, sorted(stamps))).encode())
    return _cached(key.hexdigest()[:24], partial(_build, backbone, progress))


def _cached(key: str, write: Callable[[Path], None]) -> Encoder:
    folder = cache_folder() / "encoders" / key
    if not is_intact(folder):
        shutil.rmtree(folder, ignore_errors=True)
        with creating_folder(folder) as scratch:
            write(scratch)
    return open_encoder(folder)


def _build(backbone: Backbone, progress: Progress, folder: Path) -> None:
    from heritage_retrieval.encoders.building import build_encoder

    build_encoder(backbone, folder, progress=progress)
