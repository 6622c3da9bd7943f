"""Choose whether many photos are embedded on the processor or on an NVIDIA GPU."""

import shutil

from heritage_retrieval.encoders.exported import FLOAT, REDUCED, Encoder
from heritage_retrieval.extras import has_extra
from heritage_retrieval.machine import cores
from heritage_retrieval.progress import Progress

_WORTH_STARTING = 250 * 88_000_000
"""Photos for each core times the model's bytes in float32. With the encoder `small` that is 250
photos, or 6 to 15 seconds, about what it takes to load torch and start the GPU."""


def fastest(encoder: Encoder, photos: int, progress: Progress) -> Encoder:
    """Return the same model on the GPU, if there is one and so many photos repay starting it.

    The GPU needs the `train` extra.
    """
    if not photos or not shutil.which("nvidia-smi") or not has_extra("train"):
        return encoder
    size = max(_bytes_of(encoder, FLOAT), 4 * _bytes_of(encoder, REDUCED))  # It may be compact.
    if photos / cores() * size <= _WORTH_STARTING:
        return encoder
    from heritage_retrieval.learning.cuda import on_cuda

    return on_cuda(encoder, progress) or encoder


def _bytes_of(encoder: Encoder, graph: str) -> int:
    files = [encoder.folder / name for name in encoder.card.files_of(graph)]
    return sum(path.stat().st_size for path in files if path.exists())
