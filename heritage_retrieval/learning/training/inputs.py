"""Decode each photo once and take it through the frozen trunk once."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

from heritage_retrieval.errors import PhotoError
from heritage_retrieval.files import replacing
from heritage_retrieval.images.addresses import address_hash
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.prepare import PREVIEW_SIDE, square_pixels
from heritage_retrieval.learning.recipe import Recipe
from heritage_retrieval.learning.training.hardware import autocast, device_of
from heritage_retrieval.progress import Progress

TrainingInput = Path | NDArray[np.uint8]
"""A file, or RGB pixels (H, W, 3)."""


def fingerprint(*parts: object) -> str:
    """Return a short name that changes when any of the JSON-like parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def content_hash(photo: TrainingInput) -> str:
    if not isinstance(photo, Path):
        return hashlib.sha256(photo.tobytes()).hexdigest()
    try:
        return address_hash(photo)
    except OSError as error:
        raise PhotoError(f"{photo}: {error.strerror}") from error


def picture(photo: TrainingInput) -> Image.Image:
    """Decode a photo as a collection does."""
    if not isinstance(photo, Path):
        return Image.fromarray(photo)
    try:
        return read_photo(photo, PREVIEW_SIDE)
    except PhotoError as error:
        raise PhotoError(f"{photo}: {error}") from error


def as_input(rows: Tensor) -> Tensor:
    """Turn stored rows into float32 input: pixels or maps (B, H, W, C), or tokens (B, N, C)."""
    batch = rows.float()
    if rows.ndim == 3:
        return batch
    if rows.dtype == torch.uint8:
        statistics = torch.tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD]) * 255
        mean, std = statistics.to(rows.device, non_blocking=rows.is_cuda)
        batch = (batch - mean) / std
    return batch.permute(0, 3, 1, 2)


def prepare_inputs(
    photos: Sequence[TrainingInput],
    trunk: nn.Module,
    recipe: Recipe,
    path: Path,
    progress: Progress,
) -> NDArray:
    """Return what the trained part takes in, a row for each photo, memory-mapped from `path`.

    Rows are uint8 pixels when the trunk is empty, else the trunk's float16 output. An existing file
    is reused, so its name must tell the photos, the trunk and the size.
    """
    if not path.exists():
        report = partial(progress, "Preparing photos")
        write_rows(_through_trunk(photos, trunk, recipe), len(photos), path, report)
    return np.load(path, mmap_mode="r")


def write_rows(
    batches: Iterable[NDArray], count: int, path: Path, report: Callable[[int, int], object]
) -> None:
    """Write `count` rows as one .npy file, holding only a batch in memory."""
    with replacing(path) as file:
        done = 0
        for rows in batches:
            if not done:
                header = np.lib.format.header_data_from_array_1_0(rows)
                shape = (count, *rows.shape[1:])
                np.lib.format.write_array_header_1_0(file, header | {"shape": shape})
            file.write(rows.tobytes())
            done += len(rows)
            report(done, count)


def _through_trunk(
    photos: Sequence[TrainingInput], trunk: nn.Module, recipe: Recipe
) -> Iterator[NDArray]:
    device = device_of(recipe)
    # Small batches keep a processor's activations in its cache.
    batches = decoded(photos, recipe.side, 4 if device.type == "cpu" else 64)
    if not list(trunk.children()):
        yield from batches
        return
    has_batch_norm = any(isinstance(layer, nn.BatchNorm2d) for layer in trunk.modules())
    folded = fuse(trunk) if has_batch_norm else copy.deepcopy(trunk)
    folded.to(device).to(memory_format=torch.channels_last)
    for pixels in batches:
        with torch.inference_mode(), autocast(recipe):
            maps = folded(as_input(torch.from_numpy(pixels).to(device)))
        rows = maps.permute(0, 2, 3, 1) if maps.ndim == 4 else maps
        yield rows.half().contiguous().cpu().numpy()


def decoded(photos: Sequence[TrainingInput], side: int, size: int) -> Iterator[NDArray[np.uint8]]:
    def decode(photo: TrainingInput) -> NDArray[np.uint8]:
        return square_pixels(picture(photo), side)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for start in range(0, len(photos), size):
            yield np.stack(list(pool.map(decode, photos[start : start + size])))
