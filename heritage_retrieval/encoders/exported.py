"""Run an exported network without torch, or a colour or texture descriptor in its place.

Its folder holds `encoder.json`, the float graph and, where int8 helps, a reduced graph together
with probe pictures and the float graph's vectors for them. A descriptor's holds only the
first of these.
"""

import json
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical import descriptors
from heritage_retrieval.encoders.machine import cache_folder, cores, processor_key
from heritage_retrieval.errors import ModelError
from heritage_retrieval.files import file_hash
from heritage_retrieval.images.prepare import square_pixels

if TYPE_CHECKING:
    from heritage_retrieval.encoders.runtime import Session

CARD, FLOAT, REDUCED, PROBE = "encoder.json", "float.onnx", "int8.onnx", "probe.npz"
NETWORK = "network.safetensors"
"""The torch weights that an adlfig model was exported from."""
AGREEMENT = 0.97
"""The least mean cosine to the float graph, on the probe pictures, at which int8 is used."""


class Card(NamedTuple):
    """What `encoder.json` says about a model."""

    fingerprint: str
    """A hash of the weights and preprocessing. Only vectors that share it can be compared."""
    side: int
    dimension: int
    files: dict[str, str]
    """The SHA-256 of each other file in the folder."""
    descriptor: str = ""
    """The name of a colour or texture descriptor, or nothing for a network."""


def descriptor_card(name: str) -> Card:
    fingerprint = f"{name}-{descriptors.VERSION}"
    return Card(fingerprint, descriptors.SIDE, descriptors.dimension(name), {}, name)


def write_card(folder: Path, card: Card) -> None:
    (folder / CARD).write_text(json.dumps(card._asdict(), indent=2))


def read_card(folder: Path) -> Card:
    try:
        card = Card(**json.loads((folder / CARD).read_bytes()))
        if not card.files and card != descriptor_card(card.descriptor):
            raise ValueError("neither a network nor a descriptor of this version")
        return card
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise ModelError(
            f"The model in {folder} is missing or damaged. Run `heritage check --repair`."
        ) from error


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
    with np.load(folder / PROBE) as probe:
        pairs = zip(probe["pixels"], probe["vectors"], strict=True)
        cosines = [run(session, pixels) @ vector for pixels, vector in pairs]
    return bool(np.mean(cosines) >= AGREEMENT)


class Encoder:
    """Turns photos into unit vectors. One instance can serve many threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.card = read_card(folder)
        self._session = cache(partial(_open, folder, self.card))

    def warm_up(self, *, alone: bool) -> None:
        """Load the graph now, instead of in every thread that first needs it."""
        if not self.card.descriptor:
            self._session(alone)

    def embed(self, photo: Image.Image, *, alone: bool = False) -> Floats:
        """Return shape (dimension,). Runs on one core, or on all if the photo comes `alone`."""
        if self.card.descriptor:
            return descriptors.unit_vector(self.card.descriptor, photo)
        return run(self._session(alone), square_pixels(photo, self.card.side))

    def patches(self, photo: Image.Image) -> Floats:
        """Return the features of each part of the photo, shape (rows, columns, channels)."""
        if self.card.descriptor:
            return descriptors.patch_map(self.card.descriptor, photo)
        return run(self._session(True), square_pixels(photo, self.card.side), "patches")


def _open(folder: Path, card: Card, alone: bool) -> "Session":
    """Not a method, because a cycle would keep the session in memory after its encoder."""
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
