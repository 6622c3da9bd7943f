"""A checksum for each stored vector, kept in the database so that no file vouches for itself."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Ints
from heritage_retrieval.storage.database import Transaction

Checksums = NDArray[np.uint32]
"""By photo identifier. 0 stands for a photo without a vector."""
_TYPE = np.dtype("<u4")
_BLOCK = 4096


def checksums_of(rows: NDArray[Any]) -> Checksums:
    """Add up each row's 32-bit words, which takes less time than a search of it. Never 0."""
    return np.maximum(np.add.reduce(rows.view(_TYPE), axis=1, dtype=np.uint32), 1)


def at(checksums: Checksums, photos: Ints) -> Checksums:
    """Look photos up. Those past the end have no vector."""
    found, within = np.zeros(len(photos), np.uint32), photos < len(checksums)
    found[within] = checksums[photos[within]]
    return found


def read_checksums(transaction: Transaction, model: str) -> Checksums:
    """Return the vectors' checksums, indexed by photo. A photo without one has 0."""
    rows = transaction.run("SELECT block, sums FROM checksums WHERE model = :m", m=model)
    blocks = np.zeros((max((block for block, _ in rows), default=-1) + 1, _BLOCK), np.uint32)
    for block, sums in rows:
        blocks[block] = np.frombuffer(sums, _TYPE)
    return blocks.reshape(-1)


def write_checksums(
    transaction: Transaction, model: str, photos: Iterable[int], values: Checksums | int
) -> None:
    blocks, places = np.divmod(np.fromiter(photos, np.int64), _BLOCK)
    spread = np.broadcast_to(values, blocks.shape)
    for block in np.unique(blocks).tolist():
        query = "SELECT sums FROM checksums WHERE model = :model AND block = :block"
        stored = transaction.run(query, model=model, block=block)
        sums = np.frombuffer(stored[0][0], _TYPE).copy() if stored else np.zeros(_BLOCK, _TYPE)
        sums[places[blocks == block]] = spread[blocks == block]
        replace = "ON CONFLICT (model, block) DO UPDATE SET sums = excluded.sums"
        transaction.insert("checksums", [(model, block, sums.tobytes())], replace)
