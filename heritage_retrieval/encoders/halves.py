"""Download only the image half, or only the text half, of a pinned image-text model.

A safetensors file is a header's length, that header, and the tensors' bytes. Each half is one run
of those bytes, so a range request and a shorter header make it a safetensors file of its own.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock

from heritage_retrieval.encoders import hub
from heritage_retrieval.encoders.integrity import has_hash
from heritage_retrieval.files import replacing
from heritage_retrieval.machine import cache_folder
from heritage_retrieval.progress import Progress

_LENGTH_BYTES, _LONGEST_HEADER, _MEGABYTE = 8, 10**7, 10**6


def weights_of(source: str, half: str, progress: Progress, *more_files: str) -> Path:
    """Return a model's folder, whose weights include those whose names start with `half`.

    `source` is an absolute folder or a Hugging Face id. A model that has no pinned halves, or that
    is in the Hugging Face cache already, is used whole. An interrupted download goes on where it
    stopped. Raises `ModelError` if the model cannot be had.
    """
    if Path(source).is_absolute():
        return Path(source)
    from huggingface_hub import try_to_load_from_cache

    pin = hub.PINS.get(source)
    if not pin or half not in pin.halves:
        return hub.model_folder(source, *more_files)
    sha256, small = pin.halves[half], [hub.CONFIG, hub.PREPROCESSOR, *more_files]
    if isinstance(
        cached := try_to_load_from_cache(source, hub.WEIGHTS, revision=pin.revision), str
    ):
        beside = Path(cached).parent
        ready = _holds(Path(cached), half, sha256) and all((beside / n).exists() for n in small)
        return beside if ready else hub.model_folder(source, *more_files)

    folder = cache_folder() / "halves" / sha256[:24]
    if has_hash(folder / hub.WEIGHTS, sha256) and all((folder / name).exists() for name in small):
        return folder
    snapshot = hub.download(source, pin.revision, small)
    with hub.downloading(source, pin.revision, str(folder), "HERITAGE_CACHE"):
        for name in small:
            with (snapshot / name).open("rb") as original, replacing(folder / name) as copy:
                shutil.copyfileobj(original, copy)
        with FileLock(folder / "lock"):
            whole = has_hash(folder / hub.WEIGHTS, sha256) or _fetch(source, half, folder, progress)
    if not whole:
        raise hub.altered(source)
    return folder


def cut_header(header: bytes, half: str) -> tuple[bytes, range]:
    """Return what a file of that half starts with, and where its tensors lie in the whole one."""
    tensors = {name: about for name, about in json.loads(header).items() if name.startswith(half)}
    start = min(about["data_offsets"][0] for about in tensors.values())
    stop = max(about["data_offsets"][1] for about in tensors.values())
    for about in tensors.values():
        about["data_offsets"] = [offset - start for offset in about["data_offsets"]]
    text = json.dumps(tensors).encode()
    text += b" " * (-len(text) % _LENGTH_BYTES)
    data = _LENGTH_BYTES + len(header)
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text, range(data + start, data + stop)


def _holds(whole: Path, half: str, sha256: str) -> bool:
    """Tell whether that half of a whole file is sound, in less time than all of it would take."""
    try:
        content = np.memmap(whole, mode="r").data
        length = min(int.from_bytes(content[:_LENGTH_BYTES], "little"), _LONGEST_HEADER)
        start, tensors = cut_header(bytes(content[_LENGTH_BYTES:][:length]), half)
    except (OSError, ValueError, KeyError):
        return False
    digest = hashlib.sha256(start)
    digest.update(content[tensors.start : tensors.stop])
    return digest.hexdigest() == sha256


def _fetch(repo_id: str, half: str, folder: Path, progress: Progress) -> bool:
    """Download the half into the folder, and tell whether it arrived as it was published."""
    length = int.from_bytes(b"".join(_chunks(repo_id, range(_LENGTH_BYTES))), "little")
    if length > _LONGEST_HEADER:
        return False
    header = b"".join(_chunks(repo_id, range(_LENGTH_BYTES, _LENGTH_BYTES + length)))
    start, tensors = cut_header(header, half)
    partial, stage = folder / "partial", f"Downloading {repo_id}, in megabytes (first use only)"
    with partial.open("ab") as file:
        file.write(start[file.tell() :])
        for chunk in _chunks(repo_id, tensors[file.tell() - len(start) :]):
            file.write(chunk)
            progress(stage, (file.tell() - len(start)) // _MEGABYTE, len(tensors) // _MEGABYTE)
    if not has_hash(partial, hub.PINS[repo_id].halves[half]):
        partial.unlink()
        return False
    partial.replace(folder / hub.WEIGHTS)
    return True


def _chunks(repo_id: str, span: range) -> Iterator[bytes]:
    """Yield those bytes of the weights. HTTP lets a server answer with the whole file instead."""
    from huggingface_hub import constants, hf_hub_url, utils

    if not span:
        return
    url = hf_hub_url(repo_id, hub.WEIGHTS, revision=hub.PINS[repo_id].revision)
    wanted = {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"}
    headers, patience = utils.build_hf_headers() | wanted, constants.HF_HUB_DOWNLOAD_TIMEOUT
    with utils.get_session().stream("GET", url, headers=headers, timeout=patience) as response:
        utils.hf_raise_for_status(response)
        at = span.start if response.status_code == 206 else 0
        for chunk in response.iter_bytes():
            yield chunk[max(0, span.start - at) : span.stop - at]
            at += len(chunk)
            if at >= span.stop:
                return
    raise ConnectionError("the file ended early")
