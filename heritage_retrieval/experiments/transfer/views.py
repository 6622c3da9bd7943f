"""Turn a batch of stored rows into a model's input, on the rows' device."""

from collections.abc import Iterator

import torch
from kornia import augmentation
from torch import Tensor, nn
from torch.nn import functional as F

from heritage_retrieval.experiments.transfer.settings import Run
from heritage_retrieval.learning.training.inputs import as_input


def plain(run: Run, rows: Tensor) -> Tensor:
    """Rows are uint8 pixels or a frozen part's output, with the channels last."""
    if rows.dtype != torch.uint8:
        return rows.float().movedim(-1, 1)
    photos = as_input(rows) if run.scaling == "imagenet" else rows.movedim(-1, 1) / 255
    if photos.shape[-1] != run.side:
        photos = F.interpolate(photos, (run.side, run.side), mode="bicubic")
    if run.scaling == "per-image":
        photos = F.layer_norm(photos, photos.shape[1:])
    return photos.contiguous(memory_format=torch.channels_last)


def augmented(run: Run, rows: Tensor) -> Tensor:
    """Change each photo at random. Small ones are changed before they are enlarged."""
    photos = rows.movedim(-1, 1).float()
    with torch.autocast(rows.device.type, enabled=False):
        for change in _changes(run, photos.shape[-1]):
            photos = change(photos)
    return plain(run, photos.round().clamp(0, 255).byte().movedim(1, -1))


def _changes(run: Run, side: int) -> Iterator[nn.Module]:
    if run.rotation or run.shift or run.zoom:
        shifts, scales = (run.shift, run.shift), (1 - run.zoom, 1 + run.zoom)
        yield augmentation.RandomAffine(run.rotation, shifts, scales, padding_mode="border", p=1)
    if run.mirror:
        yield augmentation.RandomHorizontalFlip(p=run.mirror)
    if run.flip:
        yield augmentation.RandomVerticalFlip(p=run.flip)
    if run.grid_distortion:
        yield augmentation.RandomGridDistortion(p=run.grid_distortion)
    if run.elastic:
        # Pixels move by about a fiftieth of the side, whatever the side.
        window, sigma, alpha = side // 4 * 2 + 1, side / 8, side / 32
        yield augmentation.RandomElasticTransform(
            (window, window), (sigma, sigma), (alpha, alpha), padding_mode="border", p=run.elastic
        )
