"""Run an exported network without torch, or a colour or texture descriptor in its place.

Its folder holds `encoder.json`, the float graph and, where int8 helps, a reduced graph together
with probe pictures and the float graph's vectors for them. A descriptor's holds only the
first of these. Pillow is imported late, so that a graph can start loading before it.
"""

import json
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heritage_retrieval.arrays import Floats
from heritage_retrieval.errors import ModelError
from heritage_retrieval.files import file_hash
from heritage_retrieval.machine import cache_folder, cores, processor_key

if TYPE_CHECKING:
    from PIL.Image import Image

    from heritage_retrieval.encoders.runtime import Session

CARD, FLOAT, REDUCED, PROBE = "encoder.json", "float.onnx", "int8.onnx", "probe.npz"
NETWORK = "network.safetensors"
"""The torch weights that an adlfig model was exported from."""
AGREEMENT = 0.97
"""The least mean cosine to the float graph, on the probe pictures, at which int8 is used."""


class ModelCard(NamedTuple):
    """What `encoder.json` says about a model."""

    fingerprint: str
    """A hash of the weights and preprocessing. Only vectors that share it can be compared."""
    side: int
    dimension: int
    files: dict[str, str]
    """The SHA-256 of each other file in the folder."""
    descriptor: str = ""
    """The name of a colour or texture descriptor, or nothing for a network."""


def descriptor_card(name: str) -> ModelCard:
    from heritage_retrieval.encoders.classical import descriptors

    fingerprint = f"{name}-{descriptors.VERSION}"
    return ModelCard(fingerprint, descriptors.SIDE, descriptors.dimension(name), {}, name)


def write_card(folder: Path, card: ModelCard) -> None:
    (folder / CARD).write_text(json.dumps(card._asdict(), indent=2))


def read_card(folder: Path) -> ModelCard:
    try:
        card = ModelCard(**json.loads((folder / CARD).read_bytes()))
        if not card.files and card != descriptor_card(card.descriptor):
            raise ValueError("neither a network nor a descriptor of this version")
        return card
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise _damaged(folder) from error


def _damaged(folder: Path) -> ModelError:
    return ModelError(
        f"The model in {folder} is missing or damaged. Run `heritage check --repair`."
    )


def is_intact(folder: Path, fingerprint: str | None = None) -> bool:
    """Tell whether the folder holds a whole model, and that very one if `fingerprint` is given."""
    try:
        card = read_card(folder)
        whole = all(file_hash(folder / name) == sha256 for name, sha256 in card.files.items())
        return whole and fingerprint in (None, card.fingerprint)
    except (ModelError, OSError):
        return False


def run(session: "Session", pixels: NDArray[np.uint8], output: str = "vector") -> Floats:
    return np.asarray(session.run([output], {"pixels": pixels[None]})[0])


def agrees_with_float(session: "Session", folder: Path) -> bool:
    try:
        with np.load(folder / PROBE) as probe:
            pairs = list(zip(probe["pixels"], probe["vectors"], strict=True))
    except Exception as error:  # A damaged archive's errors share no narrower base.
        raise _damaged(folder) from error
    cosines = [run(session, pixels) @ vector for pixels, vector in pairs]
    return bool(np.mean(cosines) >= AGREEMENT)


class Encoder:
    """Turns photos into unit vectors. One instance can serve many threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = read_card(folder)
        self._sessions: dict[bool, Session] = {}
        self._loading = threading.Lock()

    def _session(self, alone: bool) -> "Session":
        with self._loading:
            if alone not in self._sessions:
                self._sessions[alone] = _open(self.folder, self.card, alone)
            return self._sessions[alone]

    def warm_up(self, *, alone: bool) -> None:
        """Load the graph now, instead of with the first photo."""
        if not self.card.descriptor:
            self._session(alone)

    def start_warming_up(self, *, alone: bool) -> None:
        """Load the graph in the background. Any error comes again with the first photo."""

        def attempt() -> None:
            with suppress(Exception):
                self._session(alone)

        if not self.card.descriptor:
            import_module("heritage_retrieval.encoders.runtime")  # Two threads import no faster.
            threading.Thread(target=attempt).start()

    def embed(self, photo: "Image", *, alone: bool = False) -> Floats:
        """Return shape (dimension,). Runs on one core, or on all if the photo comes `alone`."""
        return self._describe(photo, "vector", alone)

    def patches(self, photo: "Image") -> Floats:
        """Return the features of each part of the photo, shape (rows, columns, channels)."""
        return self._describe(photo, "patches", True)

    def _describe(self, photo: "Image", output: str, alone: bool) -> Floats:
        from heritage_retrieval.encoders.classical.descriptors import patch_map, unit_vector
        from heritage_retrieval.images.prepare import square_pixels

        if name := self.card.descriptor:
            return (unit_vector if output == "vector" else patch_map)(name, photo)
        pixels = square_pixels(photo, self.card.side)
        return run(self._session(alone), pixels, output)


def _open(folder: Path, card: ModelCard, alone: bool) -> "Session":
    from heritage_retrieval.encoders import runtime

    threads = cores() if alone else 1
    if REDUCED in card.files:
        # Integer kernels differ between processors, so each one has to prove itself once.
        name = f"{card.fingerprint}-{card.files[REDUCED][:16]}-{processor_key()}"
        passed = cache_folder() / "checked" / name
        reduced = runtime.open_session(folder / REDUCED, threads)
        if passed.exists():
            return reduced
        if agrees_with_float(reduced, folder):
            with suppress(OSError):  # A read-only cache only means checking again.
                passed.parent.mkdir(parents=True, exist_ok=True)
                passed.touch()
            return reduced
    return runtime.open_session(folder / FLOAT, threads)
