"""Read a Hugging Face folder: its settings, and its weights as float32 arrays."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from heritage_retrieval.arrays import Floats

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Layer(NamedTuple):
    weight: Floats
    """As torch stores it, with the outputs along the first axis."""
    bias: Floats

    def times(self, factor: Floats | float) -> "Layer":
        """Fold a factor for each output into a linear layer."""
        return Layer((self.weight.T * factor).T, self.bias * factor)


class Weights:
    """The tensors whose names start with a prefix, each read when it is asked for."""

    def __init__(self, file: Any, prefix: str) -> None:
        self._file, self._prefix = file, prefix

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._prefix + name), np.float32)

    def under(self, prefix: str) -> "Weights":
        return Weights(self._file, self._prefix + prefix)

    def layer(self, name: str) -> Layer:
        return Layer(self[f"{name}.weight"], self[f"{name}.bias"])

    def numbered(self, prefix: str) -> list["Weights"]:
        """Return the weights under PREFIX.0, PREFIX.1 and so on."""
        start = f"{self._prefix}{prefix}."
        names = [name for name in self._file.offset_keys() if name.startswith(start)]
        count = len({name.removeprefix(start).split(".")[0] for name in names})
        return [self.under(f"{prefix}.{index}.") for index in range(count)]


def open_weights(folder: Path, prefix: str) -> Weights:
    """A network's names have the prefix only where it was saved as part of a larger model."""
    file = safe_open(folder / "model.safetensors", "numpy")
    prefixed = any(name.startswith(prefix) for name in file.offset_keys())
    return Weights(file, prefix if prefixed else "")


def read_config(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_bytes()))


class Preprocessing(NamedTuple):
    side: int
    mean: tuple[float, ...] = IMAGENET_MEAN
    std: tuple[float, ...] = IMAGENET_STD
    """Both for each channel, of values from 0 to 1."""


def read_preprocessing(folder: Path) -> Preprocessing:
    """timm keeps these settings in its config, and transformers in a file of their own."""
    separate = folder / "preprocessor_config.json"
    settings = read_config(folder).get("pretrained_cfg") or (
        json.loads(separate.read_bytes()) if separate.exists() else {}
    )
    size = settings.get("input_size") or settings.get("crop_size") or settings.get("size") or 224
    if isinstance(size, dict):
        size = list(size.values())
    return Preprocessing(
        max(filter(None, size)) if isinstance(size, list) else size,
        tuple(settings.get("mean") or settings.get("image_mean") or IMAGENET_MEAN),
        tuple(settings.get("std") or settings.get("image_std") or IMAGENET_STD),
    )
