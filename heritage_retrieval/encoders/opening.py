"""Give an encoder's folder the class that runs it."""

from pathlib import Path

from heritage_retrieval.encoders.exported import Encoder, read_card
from heritage_retrieval.encoders.onnx_encoder import OnnxEncoder


def open_encoder(folder: Path) -> Encoder:
    """Read only the card, and raise `ModelError` if that is missing or damaged."""
    if read_card(folder).descriptor:
        from heritage_retrieval.encoders.descriptor_encoder import DescriptorEncoder

        return DescriptorEncoder(folder)
    return OnnxEncoder(folder)
