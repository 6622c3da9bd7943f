"""Embed together the photos that many threads hand in one by one, as a GPU needs them."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.exported import FLOAT, Description, Encoder
from heritage_retrieval.encoders.graph_files import read_network
from heritage_retrieval.errors import ModelError, cause_of
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.learning.torch_graph import TorchGraph
from heritage_retrieval.machine import cores

BATCH = 8
Pass = Callable[[Tensor], dict[str, Tensor]]
"""Maps `BATCH` photos, shape (BATCH, 1, side, side, 3), to the graph's outputs for each."""


def batch_pass(encoder: Encoder, device: str) -> Pass:
    """The stored graph takes one photo, and `vmap` makes each of its steps take many."""
    return torch.vmap(TorchGraph(read_network(encoder.folder / FLOAT), device))


class BatchedEncoder:
    """The `Encoder` in which a thread of its own runs whichever photos are waiting.

    A pass always has `BATCH` photos, so no vector depends on how many arrived with it.
    """

    def __init__(self, encoder: Encoder, run: Pass) -> None:
        self.folder, self.card, self._run = encoder.folder, encoder.card, run
        self.threads = cores() + BATCH  # So that every core decodes while a pass runs.
        self._pixels = np.zeros((BATCH, 1, self.card.side, self.card.side, 3), np.uint8)
        self._waiting = deque[tuple[NDArray[np.uint8], Future[Description]]]()
        self._runner = ThreadPoolExecutor(1)

    def embed(self, photo: Image.Image, *, alone: bool = False) -> Floats:
        return self.describe(photo).vector

    def describe(self, photo: Image.Image, *, alone: bool = False) -> Description:
        described = Future[Description]()
        self._waiting.append((square_pixels(photo, self.card.side), described))
        self._runner.submit(self._run_waiting)
        return described.result()

    def warm_up(self, *, alone: bool) -> None:
        pass

    def start_warming_up(self, *, alone: bool) -> None:
        pass

    def _run_waiting(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(BATCH, len(self._waiting)))]
        if not taken:
            return
        try:
            self._pixels[: len(taken), 0] = [pixels for pixels, _ in taken]
            outputs = self._run(torch.from_numpy(self._pixels))
            vectors, maps = (outputs[name].cpu().numpy() for name in Description._fields)
        except Exception as error:  # The threads that wait raise it.
            for _, described in taken:
                described.set_exception(_failure(error))
        else:
            for (_, described), vector, patches in zip(taken, vectors, maps, strict=False):
                described.set_result(Description(vector.copy(), patches))


def _failure(error: Exception) -> ModelError:
    failure = ModelError(
        f"The GPU failed ({cause_of(error)}). Repeat the command, and it goes on where it stopped. "
        "With `CUDA_VISIBLE_DEVICES=-1` in the environment, it uses the processor alone."
    )
    failure.__cause__ = error
    return failure
