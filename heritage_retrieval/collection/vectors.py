"""A model's vector file: little-endian float32, with photo n's vector in row n."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from heritage_retrieval.arrays import Floats

_TYPE = np.dtype("<f4")


def write_vectors(path: Path, vectors: Mapping[int, Floats]) -> None:
    """Write the rows, and return once they are on disk."""
    path.parent.mkdir(exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        for photo, vector in vectors.items():
            file.seek(photo * len(vector) * _TYPE.itemsize)
            file.write(vector.astype(_TYPE).tobytes())
        file.flush()
        os.fsync(file.fileno())


def map_vectors(path: Path, dimension: int) -> Floats:
    """Return the file's whole rows, memory-mapped. A missing file has none."""
    rows = path.stat().st_size // (dimension * _TYPE.itemsize) if path.exists() else 0
    if not rows:
        return np.empty((0, dimension), _TYPE)
    return np.asarray(np.memmap(path, _TYPE, "r", shape=(rows, dimension)))
