"""Run an encoder's torch original on an NVIDIA GPU, which ONNX Runtime's usual build cannot use."""

import threading

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders import exported, runtime
from heritage_retrieval.encoders.export.describers import describer_of
from heritage_retrieval.encoders.export.graphs import probe_pictures
from heritage_retrieval.encoders.presets import resolve
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.learning.training.describer import trained_describer
from heritage_retrieval.machine import cores
from heritage_retrieval.progress import Progress
from heritage_retrieval.storage.records import LearnerSpec

_SAME_MODEL = 0.999
"""The least cosine to the stored float graph, on each probe picture."""


class CudaEncoder(exported.Encoder):
    """Replays one recorded pass for each photo. Threads decode side by side and take turns here."""

    def __init__(self, encoder: exported.Encoder, describer: torch.nn.Module) -> None:
        super().__init__(encoder.folder)
        side = self.card.side
        self._describer = describer.eval().requires_grad_(False).cuda()
        self._pixels = torch.zeros(1, side, side, 3, dtype=torch.uint8, device="cuda")
        self._graph, self._turn = torch.cuda.CUDAGraph(), threading.Lock()
        self._describer(self._pixels)  # Libraries that start on first use cannot while recording.
        with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
            self._vector = self._describer(self._pixels)[0]

    def embed(self, photo: Image.Image, *, alone: bool = False) -> Floats:
        return self.run(square_pixels(photo, self.card.side))

    def run(self, pixels: NDArray[np.uint8]) -> Floats:
        given = torch.from_numpy(pixels[None].copy())
        with self._turn:
            self._pixels.copy_(given)
            self._graph.replay()
            return self._vector.cpu().numpy()


def on_cuda(
    encoder: exported.Encoder, learner: LearnerSpec, progress: Progress
) -> CudaEncoder | None:
    """Return nothing without a usable GPU, or if the original weights are gone or have changed."""
    if not torch.cuda.is_available():
        return None
    progress("Starting the GPU", 0, 0)
    try:
        fast = CudaEncoder(
            encoder,
            trained_describer(encoder.folder / exported.NETWORK, encoder.card.side)
            if learner.method == "adlfig"
            else describer_of(resolve(learner.encoder)),
        )
        stored = runtime.open_session(encoder.folder / exported.FLOAT, cores())
        cosines = [fast.run(p) @ exported.run(stored, p) for p in probe_pictures(encoder.card.side)]
    except Exception:  # Any model may be named, and the card may be full or too old.
        return None
    return fast if all(cosine >= _SAME_MODEL for cosine in cosines) else None
