"""Nested settings and tensors in one safetensors file, so that nothing is ever unpickled."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from heritage_retrieval.errors import ModelError
from heritage_retrieval.files import replacing


def write_tree(tree: dict[str, Any], path: Path) -> None:
    """Write dicts, lists, plain values and tensors. The file appears whole or not at all."""
    tensors: dict[str, Tensor] = {}

    def pack(node: Any, name: str) -> Any:
        if isinstance(node, Tensor | np.ndarray):
            tensors[name] = torch.as_tensor(node).detach().cpu().contiguous()
            return {"tensor": name}
        if isinstance(node, dict):  # As pairs, because optimisers key their state by integers.
            return {"pairs": [[key, pack(value, f"{name}/{key}")] for key, value in node.items()]}
        if isinstance(node, list | tuple):
            return [pack(value, f"{name}/{index}") for index, value in enumerate(node)]
        return node.item() if isinstance(node, np.generic) else node

    outline = json.dumps(pack(tree, ""))
    try:
        with replacing(path) as file:
            file.write(save(tensors, {"outline": outline}))
    except OSError as error:
        raise ModelError(f"Cannot write {path} ({error}). Check the free space.") from error


def read_tree(path: Path) -> dict[str, Any]:
    """Return what `write_tree` wrote, with lists for tuples and tensors for arrays."""

    def unpack(node: dict[str, Any]) -> Any:
        return file.get_tensor(node["tensor"]).clone() if "tensor" in node else dict(node["pairs"])

    try:
        with safe_open(path, "pt") as file:
            return json.loads((file.metadata() or {})["outline"], object_hook=unpack)
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise ModelError(
            f"{path} is not a readable checkpoint ({error}). Restore it or train again."
        ) from error
