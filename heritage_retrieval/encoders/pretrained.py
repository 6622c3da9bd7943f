"""Get a pretrained encoder, exporting it the first time it is asked for."""

import hashlib
import shutil
from pathlib import Path

from heritage_retrieval.encoders.exported import Encoder, descriptor_card, is_intact, write_card
from heritage_retrieval.encoders.presets import DESCRIPTORS, Backbone, resolve
from heritage_retrieval.errors import ModelError, cause_of
from heritage_retrieval.files import creating_folder
from heritage_retrieval.machine import cache_folder
from heritage_retrieval.progress import Progress, silent

_EXPORT_VERSION = 3
"""Raise this when the export changes, so that cached ones are made again."""


def pretrained_encoder(name: str, progress: Progress = silent) -> Encoder:
    if name in DESCRIPTORS:
        return _descriptor(name)
    backbone = resolve(name)
    files = Path(backbone.source).glob("*") if backbone.is_local else ()
    stamps = [(path.name, path.stat().st_mtime_ns) for path in files]
    key = hashlib.sha256(repr((_EXPORT_VERSION, backbone, sorted(stamps))).encode())
    folder = cache_folder() / "encoders" / key.hexdigest()[:24]
    if not is_intact(folder):
        shutil.rmtree(folder, ignore_errors=True)
        progress("Preparing the encoder (first use only)", 0, 0)
        _export(backbone, folder)
    return Encoder(folder)


def _descriptor(name: str) -> Encoder:
    card = descriptor_card(name)
    folder = cache_folder() / "encoders" / card.fingerprint
    if not is_intact(folder, card.fingerprint):
        shutil.rmtree(folder, ignore_errors=True)
        with creating_folder(folder) as scratch:
            write_card(scratch, card)
    return Encoder(folder)


def _export(backbone: Backbone, folder: Path) -> None:
    from heritage_retrieval.encoders.export.describers import describer_of
    from heritage_retrieval.encoders.export.graphs import write_encoder

    with creating_folder(folder) as scratch:
        try:
            write_encoder(describer_of(backbone), scratch)
        except ModelError:
            raise
        except Exception as error:  # Any model may be named, and may fail in any way.
            cause = cause_of(error)
            raise ModelError(
                f"'{backbone.source}' cannot be made into an image encoder ({cause}). It needs "
                "the config.json and model.safetensors of a transformers or timm image model."
            ) from error
