"""Labelled rows of prepared inputs, and how they become training batches."""

import math
import mmap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from heritage_retrieval.arrays import Ints
from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.training.inputs import as_input


@dataclass(frozen=True)
class Samples:
    """Some rows of `inputs` with their labels. Training can reach no other row."""

    inputs: NDArray
    rows: Ints
    labels: Ints
    """(len(rows), attributes). Column 0 is the class; -1 is a blank."""
    together: int = 4
    """Photos of one class that stay side by side in an epoch, so that triplets find positives."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int | Sequence[int] | slice) -> tuple[Tensor, Tensor]:
        return torch.tensor(self.inputs[self.rows[index]]), torch.tensor(self.labels[index])

    def __reduce__(self) -> tuple:
        """Another process maps the same file, instead of receiving a copy of it."""
        inputs = self.inputs
        if isinstance(inputs, np.memmap) and isinstance(inputs.base, mmap.mmap):
            return _mapped, (inputs.filename, self.rows, self.labels, self.together)
        return Samples, (inputs, self.rows, self.labels, self.together)

    def subset(self, chosen: NDArray) -> Self:
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen])


def _mapped(file: str, *rest: Any) -> Samples:
    try:
        return Samples(np.load(file, mmap_mode="r"), *rest)
    except FileNotFoundError as error:
        raise InputError(
            f"This machine cannot see {file}. Put --out in a folder that all machines share."
        ) from error


class GroupedBatches:
    """Every sample once an epoch, in an order that depends only on the seed and the epoch.

    The batches are the same for any number of processes, and each process takes its share of each.
    """

    def __init__(
        self,
        classes: NDArray,
        size: int,
        seed: int,
        rank: int = 0,
        ranks: int = 1,
        together: int = 4,
    ) -> None:
        self.classes, self.seed, self.rank, self.ranks = classes, seed, rank, ranks
        self.count, self.together = math.ceil(len(classes) / size), together
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[list[int]]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.lexsort((random.random(len(self.classes)), self.classes))
        groups = np.split(order, range(self.together, len(order), self.together))
        order = np.concatenate([groups[i] for i in random.permutation(len(groups))])
        # Batch norm needs two samples in each process.
        order = np.resize(order, max(len(order), 2 * self.count * self.ranks))
        for batch in np.array_split(order, self.count):
            yield batch[self.rank :: self.ranks].tolist()


def augmented(rows: Tensor, crop: float) -> Tensor:
    """Return network input from stored rows, each cropped at random, on the rows' device."""
    if rows.dtype == torch.uint8:
        return _crop_and_mirror(as_input(rows), crop)
    return as_input(_drop_patches(rows, crop**2) if rows.ndim == 3 else _crop_maps(rows, crop))


def _drop_patches(tokens: Tensor, share: float) -> Tensor:
    """Keep each photo's first token and a random share of the others."""
    count, length = tokens.shape[:2]
    lots = torch.rand(count, length, device=tokens.device)
    lots[:, 0] = -1
    kept = lots.argsort(1)[:, : 1 + math.ceil((length - 1) * share)]
    return tokens[torch.arange(count, device=tokens.device)[:, None], kept]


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
