"""Write a collection's catalogue and vectors in open formats."""

import json
from pathlib import Path

import numpy as np

from heritage_retrieval.collection.snapshot import Snapshot
from heritage_retrieval.errors import InputError
from heritage_retrieval.files import replacing
from heritage_retrieval.sources.spreadsheet import write_table

_BLOCK = 4096


def export(snapshot: Snapshot, out: Path) -> list[Path]:
    """Row i of `vectors.npy` belongs to row i of `catalogue.csv`."""
    snapshot.require_photos()
    catalogue, vectors, about = out / "catalogue.csv", out / "vectors.npy", out / "export.json"
    if not about.exists() and (catalogue.exists() or vectors.exists()):
        raise InputError(f"{out} has files that an export would replace. Choose another folder.")
    revision, table = snapshot.revision, snapshot.table
    entries = snapshot.folder.store.entries(revision.id).values()
    entries = sorted(entries, key=lambda entry: entry.path)
    assert revision.learner is not None
    described = {
        "method": revision.learner.method,
        "encoder": revision.learner.encoder,
        "fingerprint": revision.model,
        "sha256": [entry.sha256 for entry in entries],
    }
    with replacing(about) as file:
        file.write(json.dumps(described, indent=1).encode())
    columns = list(dict.fromkeys(column for entry in entries for column in entry.metadata))
    rows = (
        [entry.path, snapshot.styles.get(entry.style), *map(entry.metadata.get, columns)]
        for entry in entries
    )
    write_table(catalogue, ["path", "style", *columns], rows)
    with replacing(vectors) as file:
        shape = (len(entries), table.shape[1])
        np.lib.format.write_array_header_1_0(
            file, {"descr": table.dtype.str, "fortran_order": False, "shape": shape}
        )
        for start in range(0, len(entries), _BLOCK):
            file.write(table[[entry.photo for entry in entries[start : start + _BLOCK]]].tobytes())
    return [catalogue, vectors, about]
