"""Vectors of a photo set, kept in a work folder so that several benchmarks can share them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.progress import silent
from heritage_retrieval.search.embedding import Embedded, embed_photos

FLOAT = "float"
"""DINOv2-small in float32 with every patch kept: the reference for the presets."""


class Part(NamedTuple):
    vectors: Floats
    labels: Ints
    styles: list[str]


def cached_vectors(key: str, paths: list[Path], preset: str, work: Path) -> Floats:
    """Return a vector for each path. `key` names this list of paths in the work folder."""
    encoder = pretrained_encoder("small" if preset == FLOAT else preset)
    if preset == FLOAT:
        encoder.card = encoder.card._replace(files={})  # Hides the int8 graph.
    cache = work / f"{key}-{preset}-{encoder.card.fingerprint}.npy"
    if not cache.exists():
        results = embed_photos(encoder, paths, silent)
        work.mkdir(parents=True, exist_ok=True)
        np.save(cache, np.stack([r.vector for r in results if isinstance(r, Embedded)]))
    return np.load(cache)


def embedded(folder: Path, preset: str, work: Path) -> Part:
    """Embed a folder with one subfolder per style, in the order of its paths."""
    paths = sorted(folder.glob("*/*"))
    vectors = cached_vectors(f"{folder.parent.name}-{folder.name}", paths, preset, work)
    styles, labels = np.unique([path.parent.name for path in paths], return_inverse=True)
    return Part(vectors, labels, styles.tolist())
