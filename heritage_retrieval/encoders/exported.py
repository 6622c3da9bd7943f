"""An encoder's folder, and the interface of whatever runs it.

A network's folder holds `encoder.json`, the float graph and, where int8 helps, a reduced graph
together with probe pictures and the float graph's vectors for them. A colour or texture
descriptor's holds only the first of these.
"""

import json
from collections.abc import Collection, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.integrity import has_hash
from heritage_retrieval.errors import ModelError
from heritage_retrieval.machine import cache_folder

if TYPE_CHECKING:
    from PIL.Image import Image

CARD, FLOAT, REDUCED, PROBE = "encoder.json", "float.onnx", "int8.onnx", "probe.npz"
REDUCED_WEIGHTS = "int8.weights"
DERIVED = (REDUCED, REDUCED_WEIGHTS, PROBE)
"""The files that are made from the float graph."""
NETWORK = "network.safetensors"
"""The torch weights that an adlfig model was exported from."""
TRUNK = "trunk"
"""A third output of a trained network's graph: what enters its last block."""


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
    words: str = ""
    """The source of the SigLIP whose vector, scaled, ends each of this model's, if one does."""
    partner: int = 0
    """How many values at the end of a vector are those of a second network."""

    def files_of(self, graph: str) -> list[str]:
        """Return the name of a graph's file, and that of its weights if they lie beside it."""
        return [name for name in self.files if Path(name).stem == Path(graph).stem]


class Description(NamedTuple):
    vector: Floats
    patches: Floats
    """The features of each part of the photo, shape (rows, columns, channels)."""


class Encoder(Hashable, Protocol):
    """Turns RGB photos of any size into unit vectors. One instance can serve many threads.

    Methods raise `ModelError` if a file of the model is damaged.
    """

    folder: Path
    card: ModelCard
    threads: int
    """How many threads keep it, and the processor, busy."""

    def embed(self, photo: "Image", *, alone: bool = False) -> Floats:
        """Return shape (dimension,). Runs on one core, or on all if the photo comes `alone`."""

    def describe(self, photo: "Image", *, alone: bool = False) -> Description:
        """Do as `embed` does, and give the patch map too. A network needs no longer for both."""

    def warm_up(self, *, alone: bool) -> None:
        """Load now what the first photo would wait for."""

    def start_warming_up(self, *, alone: bool) -> None:
        """Do that in the background. Any error comes again with the first photo."""


def descriptor_card(name: str) -> ModelCard:
    from heritage_retrieval.encoders.classical import descriptors

    fingerprint = f"{name}-{descriptors.VERSION}"
    return ModelCard(fingerprint, descriptors.SIDE, descriptors.dimension(name), {}, name)


def write_card(folder: Path, card: ModelCard) -> None:
    (folder / CARD).write_text(json.dumps(card._asdict(), indent=2))


def read_card(folder: Path) -> ModelCard:
    """Raises `ModelError` if the folder's card is missing or damaged."""
    try:
        card = ModelCard(**json.loads((folder / CARD).read_bytes()))
        if (card.descriptor or FLOAT not in card.files) and card != descriptor_card(
            card.descriptor
        ):
            raise ValueError("neither a network nor a descriptor of this version")
        return card
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise damaged(folder) from error


def damaged(folder: Path) -> ModelError:
    cached = folder.parent.parent == cache_folder()
    remedy = "Repeat the command to make it again." if cached else "Run `heritage check --repair`."
    return ModelError(f"The model in {folder} is missing or damaged. {remedy}")


def damaged_files(folder: Path, card: ModelCard, read: Collection[str]) -> list[str]:
    """Name the files that differ from the card.

    Those in `read` are read. The others are read only if the disk says that they have changed.
    """
    return [
        name
        for name, sha256 in card.files.items()
        if not has_hash(folder / name, sha256, trust_times=name not in read)
    ]


def require_whole(folder: Path, card: ModelCard, read: Collection[str]) -> None:
    """Raise `ModelError` if there are `damaged_files`."""
    if damaged_files(folder, card, read):
        raise damaged(folder)


def is_intact(folder: Path, fingerprint: str | None = None) -> bool:
    """Tell whether the folder holds a whole model, and that very one if `fingerprint` is given."""
    try:
        card = read_card(folder)
    except ModelError:
        return False
    return fingerprint in (None, card.fingerprint) and not damaged_files(folder, card, card.files)
