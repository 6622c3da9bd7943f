"""Run an encoder's float graph on an NVIDIA GPU."""

import torch
from PIL import Image
from torch import Tensor

from heritage_retrieval.encoders.exported import FLOAT, Encoder
from heritage_retrieval.encoders.finishing import probe_pictures
from heritage_retrieval.encoders.onnx_encoder import open_graph, run
from heritage_retrieval.learning.batched import BATCH, BatchedEncoder, Pass, batch_pass
from heritage_retrieval.machine import cores
from heritage_retrieval.progress import Progress

_SAME_MODEL = 0.999
"""The least cosine to ONNX Runtime's vector, on each probe picture."""


class _Recorded:
    """A `Pass` that is one call to the GPU, which leaves Python to the threads that decode."""

    def __init__(self, network: Pass, side: int) -> None:
        self._network = network  # The recording reads its weights, but does not keep them.
        self._pixels = torch.zeros(BATCH, 1, side, side, 3, dtype=torch.uint8, device="cuda")
        self._recording = torch.cuda.CUDAGraph()
        network(self._pixels)  # Libraries that start on first use cannot while recording.
        with torch.cuda.graph(self._recording, capture_error_mode="thread_local"):
            self._outputs = network(self._pixels)

    def __call__(self, pixels: Tensor) -> dict[str, Tensor]:
        self._pixels.copy_(pixels)
        self._recording.replay()
        return self._outputs


def cuda_encoder(encoder: Encoder) -> BatchedEncoder:
    return BatchedEncoder(encoder, _Recorded(batch_pass(encoder, "cuda"), encoder.card.side))


def on_cuda(encoder: Encoder, progress: Progress) -> BatchedEncoder | None:
    """Return nothing without a usable GPU, or if the graph does not give the same vectors on it.

    Raises `ModelError` if the model is damaged.
    """
    if not torch.cuda.is_available():
        return None
    progress("Starting the GPU", 0, 0)
    stored = open_graph(encoder.folder, encoder.card, FLOAT, cores())
    try:
        fast = cuda_encoder(encoder)
        probes = probe_pictures(fast.card.side)
        cosines = [fast.embed(Image.fromarray(probe)) @ run(stored, probe) for probe in probes]
    except Exception:  # Any model may be named, and the card may be full or too old.
        return None
    return fast if all(cosine >= _SAME_MODEL for cosine in cosines) else None
