"""Make an encoder of a folder that holds a float graph: add the int8 graph and the card."""

import hashlib
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.demo.drawings import STYLES, draw_pagoda
from heritage_retrieval.encoders import runtime
from heritage_retrieval.encoders.exported import (
    DERIVED,
    FLOAT,
    PROBE,
    REDUCED,
    REDUCED_WEIGHTS,
    ModelCard,
    write_card,
)
from heritage_retrieval.encoders.graph_files import read_network, write_network
from heritage_retrieval.encoders.integrity import hash_of_new, leave_mark, mark_for
from heritage_retrieval.encoders.onnx_encoder import agrees_with_float, run
from heritage_retrieval.encoders.quantising import quantised
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.machine import cores

_STEMS = 2
"""A transformer has one convolution, which cuts the photo into patches, and two may be joined."""
_PROBES = 3
_GRAIN = 8
"""The spread of the noise on the probe pictures, of 255."""


def fingerprint_of(side: int, hashes: Iterable[str]) -> str:
    """Return the fingerprint of the model that files with these hashes define."""
    return hashlib.sha256(json.dumps([side, *hashes]).encode()).hexdigest()[:24]


def finish_encoder(
    folder: Path, fingerprint: str | None = None, words: str = "", partner: int = 0
) -> ModelCard:
    """Every file in the folder becomes part of the model.

    Without a `fingerprint`, those files give it, so they must be the same on every machine.
    `words` and `partner` go into the card.
    """
    originals = sorted(folder.glob("*"), key=str)
    with ThreadPoolExecutor(1) as beside:  # A first answer waits for all of this.
        reducing = beside.submit(_write_reduced, folder)
        files = {path.name: hash_of_new(path) for path in originals}
        pixels, vectors = _probe(folder)
    side, dimension = pixels.shape[1], vectors.shape[1]
    fingerprint = fingerprint or fingerprint_of(side, files.values())
    if reducing.result():
        np.savez_compressed(folder / PROBE, pixels=pixels, vectors=vectors)
        derived = {name: hash_of_new(folder / name) for name in DERIVED}
        if agrees_with_float(runtime.open_session(folder / REDUCED, cores()), folder, derived):
            files |= derived
        else:
            for name in DERIVED:
                (folder / name).unlink()
    card = ModelCard(fingerprint, side, dimension, files, words=words, partner=partner)
    write_card(folder, card)
    leave_mark(mark_for(card))  # `check` need not run the graph to see that this card fits it.
    return card


def _probe(folder: Path) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    session = runtime.open_session(folder / FLOAT, cores())
    pixels = probe_pictures(session.get_inputs()[0].shape[1])
    return pixels, np.stack([run(session, picture) for picture in pixels])


def _write_reduced(folder: Path) -> bool:
    """Without calibration data, int8 pays for matrix products but not for convolutions."""
    network = read_network(folder / FLOAT)
    if sum(node.op_type == "Conv" for node in network.model.graph.node) > _STEMS:
        return False
    unfused = folder / "unfused.onnx"
    write_network(quantised(network), unfused)
    runtime.save_fused(unfused, folder / REDUCED, REDUCED_WEIGHTS)
    unfused.unlink()
    unfused.with_suffix(".weights").unlink()
    return True


def probe_pictures(side: int) -> NDArray[np.uint8]:
    """Return drawn buildings with a grain like that of photos, shape (n, side, side, 3)."""
    drawn = np.stack([square_pixels(draw_pagoda(style, 0), side) for style in STYLES[:_PROBES]])
    grain = np.random.default_rng(0).normal(0, _GRAIN, (len(drawn), side, side, 1))
    return (drawn + grain).clip(0, 255).astype(np.uint8)
