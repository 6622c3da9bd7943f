"""Write a collection's catalogue and vectors in open formats."""

import json
from pathlib import Path

import numpy as np

from heritage_retrieval.collection.snapshot import Snapshot
from heritage_retrieval.errors import InputError
from heritage_retrieval.files import file_hash, replacing
from heritage_retrieval.sources.spreadsheet import write_table

_BLOCK = 4096


def export(snapshot: Snapshot, out: Path) -> list[Path]:
    """Row i of `vectors.npy` belongs to row i of `catalogue.csv`."""
    catalogue, vectors, about = out / "catalogue.csv", out / "vectors.npy", out / "export.json"
    try:
        if any(map(Path.exists, (catalogue, vectors, about))) and not _unedited(catalogue, about):
            raise InputError(
                f"{out} has files that an export would replace, and that are not an unedited "
                "export. Choose another folder."
            )
        out.mkdir(parents=True, exist_ok=True)
        _write(snapshot, catalogue, vectors, about)
    except OSError as error:
        raise InputError(
            f"Cannot write in {out} ({error.strerror}). Choose another folder."
        ) from error
    return [catalogue, vectors, about]


def _unedited(catalogue: Path, about: Path) -> bool:
    return (
        catalogue.exists()
        and about.exists()
        and file_hash(catalogue).encode() in about.read_bytes()
    )


def _write(snapshot: Snapshot, catalogue: Path, vectors: Path, about: Path) -> None:
    revision, table = snapshot.revision, snapshot.table
    entries = snapshot.entries(np.arange(len(snapshot.photos)))
    # Of two photos that were at one path, the present one comes first, which is the row `add` uses.
    entries.sort(key=lambda entry: (entry.path, entry.overwritten))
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
            photos = np.array([entry.photo for entry in entries[start : start + _BLOCK]])
            file.write(snapshot.file[photos].data)
    assert revision.learner is not None
    described = {
        "method": revision.learner.method,
        "encoder": revision.learner.encoder,
        "fingerprint": revision.model,
        "catalogue_sha256": file_hash(catalogue),
        "sha256": [entry.sha256 for entry in entries],
    }
    with replacing(about) as file:
        file.write(json.dumps(described, indent=1).encode())
