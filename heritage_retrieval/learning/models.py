"""Get a pretrained encoder, exporting it the first time it is asked for."""

import hashlib
import shutil
from pathlib import Path

from heritage_retrieval.encoders.exported import Encoder, descriptor_card, is_intact, write_card
from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.encoders.machine import cache_folder
from heritage_retrieval.encoders.presets import DESCRIPTORS, Backbone, resolve
from heritage_retrieval.errors import ModelError
from heritage_retrieval.files import creating_folder
from heritage_retrieval.progress import Progress, silent

_EXPORT_VERSION = 3
"""Raise this when the export changes, so that cached ones are made again."""


def pretrained_encoder(name: str, progress: Progress = silent) -> Encoder:
    if name in DESCRIPTORS:
        return _descriptor(name)
    backbone = resolve(name)
    local = Path(backbone.source).is_absolute()
    stamps = [(p.name, p.stat().st_mtime_ns) for p in Path(backbone.source).glob("*") if local]
    key = hashlib.sha256(repr((_EXPORT_VERSION, backbone, sorted(stamps))).encode())
    folder = cache_folder() / "encoders" / key.hexdigest()[:24]
    if not is_intact(folder):
        shutil.rmtree(folder, ignore_errors=True)
        progress("Preparing the encoder (first use only)", 0, 0)
        _export(Path(backbone.source) if local else model_folder(backbone.source), backbone, folder)
    return Encoder(folder)


def _descriptor(name: str) -> Encoder:
    card = descriptor_card(name)
    folder = cache_folder() / "encoders" / card.fingerprint
    if not is_intact(folder, card.fingerprint):
        shutil.rmtree(folder, ignore_errors=True)
        with creating_folder(folder) as scratch:
            write_card(scratch, card)
    return Encoder(folder)


def _export(weights: Path, backbone: Backbone, folder: Path) -> None:
    from heritage_retrieval.learning.export.describers import Joined, pretrained_describer
    from heritage_retrieval.learning.export.graphs import write_encoder

    partner = backbone.partner and model_folder(backbone.partner)
    with creating_folder(folder) as scratch:
        try:
            first = pretrained_describer(weights, backbone)
            if partner:
                second = pretrained_describer(partner, Backbone(backbone.partner))
                write_encoder(Joined(first, second), scratch)
            else:
                write_encoder(first, scratch)
        except Exception as error:  # Any model may be named, and may fail in any way.
            cause = next(iter(str(error).splitlines()), type(error).__name__)
            raise ModelError(
                f"'{backbone.source}' cannot be made into an image encoder ({cause}). It needs "
                "the config.json and model.safetensors of a transformers or timm image model."
            ) from error
