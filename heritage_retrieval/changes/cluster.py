"""Hash, decode and embed files on a Ray cluster. Workers only read; this process stores."""

import logging
import os
import re
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.changes.intake import Decoded, Embedding, Found, record
from heritage_retrieval.encoders.exported import CARD, Encoder, is_intact
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.errors import ClusterError, InputError, PhotoError
from heritage_retrieval.extras import missing_extra
from heritage_retrieval.files import file_hash
from heritage_retrieval.images.addresses import file_and_page
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.identity import pixel_digest
from heritage_retrieval.images.miniature import miniature_of
from heritage_retrieval.images.prepare import PREVIEW_SIDE
from heritage_retrieval.images.preview import preview_bytes
from heritage_retrieval.machine import cache_folder
from heritage_retrieval.names import printable
from heritage_retrieval.search.embedding import photo_hash
from heritage_retrieval.sources.listing import Item

# Ray reads these as it loads.
os.environ |= {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Or it finds this machine's address by pointing a socket at a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Or it tries twenty times, for over a minute each, on some other program's port.
    "RAY_NUM_REDIS_GET_RETRIES": "1",
}

try:
    import pyarrow as pa
    import ray.data
    from ray.data.exceptions import ExecutionTimeoutError
except ModuleNotFoundError as missing:
    raise missing_extra("cluster", "Reading photos on a cluster") from missing

_TASK, _STORED_TOGETHER = 16, 128
_STAGE = "Reading photos on the cluster"
_RESULT = pa.schema(
    {
        "index": pa.int64(),
        "sha256": pa.string(),
        "pixels": pa.string(),
        "preview": pa.binary(),
        "miniature": pa.binary(),
        "vector": pa.binary(),
    }
)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the cluster whose head is at HOST:PORT. One of its nodes must run on this machine."""
    _require_listener(address)
    if ray.is_initialized():
        raise ClusterError("This process is connected to Ray already. Call `ray.shutdown()` first.")
    try:
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:
        raise ClusterError(
            f"Cannot join the Ray cluster at {address} ({_cause(error)}). This machine must run "
            "one of its nodes, with the same token and the same versions of Ray and Python."
        ) from error
    try:
        with redirect_stdout(sys.stderr):  # Ray prints its news of lost workers.
            yield
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Refuse at once what Ray would wait for."""
    parts = re.fullmatch(r"([\w.-]{1,253}|\[[\da-f:]+\]):(\d{1,5})", address, re.A | re.I)
    if not parts or not 0 < int(parts[2]) < 2**16:
        raise InputError("Give the cluster's head as HOST:PORT, such as 10.0.0.1:6379.")
    try:
        socket.create_connection((parts[1].strip("[]"), int(parts[2])), timeout=5).close()
    except (OSError, UnicodeError) as error:
        raise ClusterError(
            f"No Ray cluster answers at {address} ({error}). Start one with `ray start --head`."
        ) from error


def take_in_remotely(draft: Draft, items: Sequence[Item], encoder: Encoder | None) -> Found:
    """Do as `take_in` does, while `connected`, but leave out the files that workers cannot read."""
    found, done = Found(), 0
    draft.progress(_STAGE, done, len(items))
    for rows in _results(items, encoder):
        read = [row for row in rows if row["sha256"]]
        batch = [items[row["index"]] for row in read]
        by_path = {item.path: row for item, row in zip(batch, read, strict=True)}
        found |= record(draft, batch, [row["sha256"] for row in read], partial(_unpacked, by_path))
        draft.progress(_STAGE, done := done + len(rows), len(items))
    return found


def _unpacked(rows: dict[str, Any], item: Item) -> Decoded:
    row = rows[item.path]
    vector = np.frombuffer(row["vector"], "<f4") if row["vector"] else None
    miniature = np.frombuffer(row["miniature"], np.int8)
    return Decoded(row["pixels"], row["preview"], miniature, lambda: Embedding(vector))


def _results(items: Sequence[Item], encoder: Encoder | None) -> Iterator[list[dict[str, Any]]]:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    model = encoder and (file_hash(encoder.folder / CARD), ray.put(_files_of(encoder)))
    jobs = [
        {"index": index, "path": os.fsencode(item.path), "size": item.size}
        for index, item in enumerate(items)
    ]
    try:
        files = ray.data.from_items(jobs, override_num_blocks=-(-len(jobs) // _TASK))
        files.context.enable_progress_bars = False
        # Photos then get the same rows as without a cluster, so that even rounding is the same.
        files.context.execution_options.preserve_order = True
        # Ray repeats the task of a lost worker, which is safe because tasks store nothing.
        results: Any = files.map_batches(
            _read_files, batch_size=None, batch_format="pyarrow", fn_kwargs={"model": model}
        )
        for table in results.iter_batches(batch_size=_STORED_TOGETHER, batch_format="pyarrow"):
            yield table.to_pylist()
    except (ray.exceptions.RayError, ExecutionTimeoutError) as error:
        raise ClusterError(
            f"The cluster failed ({_cause(error)}). What it finished is kept, so repeat the "
            "command. Every node needs the same version of this package."
        ) from error


def _files_of(encoder: Encoder) -> dict[str, bytes]:
    return {name: (encoder.folder / name).read_bytes() for name in (CARD, *encoder.card.files)}


def _cause(error: Exception) -> str:
    lines = str(getattr(error, "cause", None) or error).strip().splitlines()
    return printable(lines[0].rstrip(".")) if lines else type(error).__name__


def _read_files(jobs: pa.Table, model: tuple[str, Any] | None = None) -> pa.Table:
    """Runs on a worker."""
    encoder = _encoder(*model) if model else None
    rows = [
        {"index": job["index"], **_read_file(Path(os.fsdecode(job["path"])), job["size"], encoder)}
        for job in jobs.to_pylist()
    ]
    return pa.Table.from_pylist(rows, _RESULT)


def _read_file(path: Path, size: int, encoder: Encoder | None) -> dict[str, str | bytes | None]:
    try:
        file, _ = file_and_page(path)
        if Path(file).stat().st_size != size:  # This machine has another file under that name.
            return {}
        sha256, photo = photo_hash(path), read_photo(path, PREVIEW_SIDE)
    except (PhotoError, OSError):
        return {}
    vector = encoder.embed(photo).astype("<f4").tobytes() if encoder else None
    return {
        "sha256": sha256,
        "pixels": pixel_digest(photo),
        "preview": preview_bytes(photo),
        "miniature": miniature_of(photo).tobytes(),
        "vector": vector,
    }


@lru_cache(maxsize=1)
def _encoder(key: str, files: Any) -> Encoder:
    """Load the collection's own model once in each worker, which so needs no download."""
    folder = cache_folder() / "cluster" / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not is_intact(folder):
            for name, content in ray.get(files).items():
                (folder / name).write_bytes(content)
    return open_encoder(folder)
