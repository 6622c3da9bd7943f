"""Labelled rows of prepared inputs, and how they become training batches."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from heritage_retrieval.arrays import Ints
from heritage_retrieval.learning.training.inputs import as_input

_TOGETHER = 4
"""Photos of one class that stay side by side in an epoch, so that triplets find positives."""


@dataclass(frozen=True)
class Samples:
    """Some rows of `inputs` with their labels. Training can reach no other row."""

    inputs: NDArray
    rows: Ints
    labels: Ints
    """(len(rows), attributes). Column 0 is the class; -1 is a blank."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int | Sequence[int] | slice) -> tuple[Tensor, Tensor]:
        return torch.tensor(self.inputs[self.rows[index]]), torch.tensor(self.labels[index])

    def subset(self, chosen: NDArray) -> Self:
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen])


class GroupedBatches:
    """Every sample once an epoch, in an order that depends only on the seed and the epoch."""

    def __init__(self, classes: NDArray, size: int, seed: int, rank: int = 0, ranks: int = 1):
        self.classes, self.seed, self.rank, self.ranks = classes, seed, rank, ranks
        self.count = math.ceil(len(classes) / (size * ranks))
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[list[int]]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.lexsort((random.random(len(self.classes)), self.classes))
        groups = np.split(order, range(_TOGETHER, len(order), _TOGETHER))
        order = np.concatenate([groups[i] for i in random.permutation(len(groups))])
        order = np.resize(order, max(len(order), self.count * self.ranks))
        batches = np.array_split(order, self.count * self.ranks)
        yield from (batch.tolist() for batch in batches[self.rank :: self.ranks])


def augmented(rows: Tensor, crop: float) -> Tensor:
    """Return network input from stored rows, each cropped at random, on the rows' device."""
    if rows.dtype == torch.uint8:
        return _crop_and_mirror(as_input(rows), crop)
    return as_input(_crop_maps(rows, crop))


def _crop_maps(maps: Tensor, crop: float) -> Tensor:
    """Cut a window from each trunk map. It varies the view and costs only its area to train on."""
    count, side = maps.shape[:2]
    window = torch.arange(math.ceil(side * crop), device=maps.device)
    ys, xs = torch.randint(side - len(window) + 1, (2, count, 1), device=maps.device) + window
    each = torch.arange(count, device=maps.device)
    return maps[each[:, None, None], ys[:, :, None], xs[:, None, :]]


def _crop_and_mirror(photos: Tensor, crop: float) -> Tensor:
    """Resample the whole batch in one call, with windows between `crop` and the full side."""
    count = len(photos)
    size = photos.new_empty(count, 2).uniform_(crop, 1)
    shift = (1 - size) * photos.new_empty(count, 2).uniform_(-1, 1)
    size[:, 0] *= torch.randint(2, (count,), device=photos.device) * 2 - 1
    affine = torch.cat([size.diag_embed(), shift.unsqueeze(2)], dim=2)
    with torch.autocast(photos.device.type, enabled=False):  # Half floats cannot address pixels.
        grid = F.affine_grid(affine, list(photos.shape), align_corners=False)
        views = F.grid_sample(photos, grid, align_corners=False)
    return views.contiguous(memory_format=torch.channels_last)


Transform = Callable[[Tensor], Tensor]
