"""Use a colour or texture descriptor in the place of a network."""

from pathlib import Path

from PIL.Image import Image

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.classical.descriptors import patch_map, unit_vector
from heritage_retrieval.encoders.exported import Description, read_card
from heritage_retrieval.machine import cores


class DescriptorEncoder:
    """The `Encoder` of a descriptor's folder. It has nothing to load."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.threads = folder, cores()
        self.card = read_card(folder)

    def embed(self, photo: Image, *, alone: bool = False) -> Floats:
        return unit_vector(self.card.descriptor, photo)

    def describe(self, photo: Image, *, alone: bool = False) -> Description:
        return Description(self.embed(photo), patch_map(self.card.descriptor, photo))

    def warm_up(self, *, alone: bool) -> None:
        pass

    def start_warming_up(self, *, alone: bool) -> None:
        pass
