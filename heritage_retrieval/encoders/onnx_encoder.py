"""Run an exported network on the processor, without torch.

ONNX Runtime and Pillow are imported late, so that a graph can start loading before the second, and
commands that embed nothing load neither.
"""

import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.exported import (
    FLOAT,
    PROBE,
    REDUCED,
    Description,
    ModelCard,
    damaged,
    read_card,
    require_whole,
)
from heritage_retrieval.encoders.integrity import leave_mark, mark_for
from heritage_retrieval.machine import cores, processor_key

if TYPE_CHECKING:
    from PIL.Image import Image

    from heritage_retrieval.encoders.runtime import Session

AGREEMENT = 0.97
"""The least mean cosine to the float graph, on the probe pictures, at which int8 is used."""


class OnnxEncoder:
    """The `Encoder` of a network's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.threads = folder, cores()
        self.card = read_card(folder)
        self._sessions: dict[bool, Session] = {}
        self._loading = threading.Lock()

    def embed(self, photo: "Image", *, alone: bool = False) -> Floats:
        return self.describe(photo, alone=alone).vector

    def describe(self, photo: "Image", *, alone: bool = False) -> Description:
        from heritage_retrieval.images.prepare import square_pixels

        session, pixels = self._session(alone), square_pixels(photo, self.card.side)
        described = Description(*session.run(Description._fields, {"pixels": pixels[None]}))
        if len(described.vector) != self.card.dimension:
            raise damaged(self.folder)
        return described

    def warm_up(self, *, alone: bool) -> None:
        self._session(alone, lasting=True)

    def start_warming_up(self, *, alone: bool) -> None:
        def attempt() -> None:
            with suppress(Exception):
                self._session(alone)

        import_module("heritage_retrieval.encoders.runtime")  # Two threads import no faster.
        threading.Thread(target=attempt).start()

    def _session(self, alone: bool, *, lasting: bool = False) -> "Session":
        with self._loading:
            if alone not in self._sessions:
                self._sessions[alone] = _open(self.folder, self.card, alone, lasting)
            return self._sessions[alone]


def run(session: "Session", pixels: NDArray[np.uint8]) -> Floats:
    """Return the vector of one picture of shape (side, side, 3)."""
    return np.asarray(session.run(["vector"], {"pixels": pixels[None]})[0])


def agrees_with_float(reduced: "Session", folder: Path, files: dict[str, str]) -> bool:
    """Integer kernels differ between processors, so each kind has to prove itself once."""
    passed = mark_for(files[REDUCED], files[PROBE], processor_key())
    if not passed.exists():
        with np.load(folder / PROBE) as probe:
            pairs = zip(probe["pixels"], probe["vectors"], strict=True)
            if (
                not np.mean([run(reduced, pixels) @ vector for pixels, vector in pairs])
                >= AGREEMENT
            ):
                return False
        leave_mark(passed)
    return True


def open_graph(
    folder: Path, card: ModelCard, graph: str, threads: int, *, lasting: bool = False
) -> "Session":
    """Load one of the folder's graphs. Raise `ModelError` if any of its files is damaged."""
    from heritage_retrieval.encoders import runtime

    require_whole(folder, card, read=card.files_of(graph))
    return runtime.open_session(folder / graph, threads, lasting=lasting)


def graph_in_use(folder: Path, card: ModelCard) -> str:
    """Name the graph that `embed` runs on this processor, after checking its files."""
    if REDUCED in card.files and agrees_with_float(
        open_graph(folder, card, REDUCED, cores()), folder, card.files
    ):
        return REDUCED
    require_whole(folder, card, read=card.files_of(FLOAT))
    return FLOAT


def _open(folder: Path, card: ModelCard, alone: bool, lasting: bool) -> "Session":
    threads, graph = cores() if alone else 1, REDUCED if REDUCED in card.files else FLOAT
    session = open_graph(folder, card, graph, threads, lasting=lasting)
    if session.get_inputs()[0].shape[1] != card.side:
        raise damaged(folder)
    if graph == REDUCED and not agrees_with_float(session, folder, card.files):
        return open_graph(folder, card, FLOAT, threads, lasting=lasting)
    return session
