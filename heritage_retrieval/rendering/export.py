"""Write a collection's catalogue and vectors in open formats."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from heritage_retrieval.errors import InputError
from heritage_retrieval.files import file_hash, replacing
from heritage_retrieval.sources.spreadsheet import write_table
from heritage_retrieval.storage.snapshot import Snapshot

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
    revision, table, store = snapshot.revision, snapshot.table, snapshot.folder.store
    # `add` uses the first row for a path, which in this order is the photo that is there now.
    photos = np.array(store.photos_by_path(revision.id))
    blocks = np.split(photos, range(_BLOCK, len(photos), _BLOCK))
    columns, hashes = dict[str, object](), []
    for block in blocks:
        found = store.metadata(revision.id, block.tolist())
        for photo in block.tolist():
            columns |= found.get(photo, {})

    def rows() -> Iterator[list[str | None]]:
        for block in blocks:
            for entry in snapshot.entries(snapshot.positions[block]):
                hashes.append(entry.sha256)
                cells = map(entry.metadata.get, columns)
                yield [entry.path, snapshot.styles.get(entry.style), *cells]

    write_table(catalogue, ["path", "style", *columns], rows())
    with replacing(vectors) as file:
        shape = (len(photos), table.shape[1])
        np.lib.format.write_array_header_1_0(
            file, {"descr": table.dtype.str, "fortran_order": False, "shape": shape}
        )
        for block in blocks:
            file.write(snapshot.file[block].data)
    assert revision.learner is not None
    described = {
        "method": revision.learner.method,
        "encoder": revision.learner.encoder,
        "fingerprint": revision.model,
        "catalogue_sha256": file_hash(catalogue),
        "sha256": hashes,
    }
    with replacing(about) as file:
        file.writelines(map(str.encode, json.JSONEncoder(indent=1).iterencode(described)))
