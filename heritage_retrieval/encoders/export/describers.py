"""Modules from one photo's bytes, (1, side, side, 3), to its unit vector and its patch map."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from heritage_retrieval.encoders.export.dinov2 import Dinov2
from heritage_retrieval.encoders.export.siglip import Siglip, is_base_shaped
from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.encoders.presets import Backbone

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_PATCH_WEIGHT = 0.7


class Describer(nn.Module):
    """Wraps a network that returns a summary vector and a patch map.

    With `pooled`, the vector joins the summary and the mean patch.
    """

    def __init__(
        self,
        network: nn.Module,
        side: int,
        *,
        pooled: bool,
        mean: Sequence[float] = _IMAGENET_MEAN,
        std: Sequence[float] = _IMAGENET_STD,
    ) -> None:
        super().__init__()
        self.network, self.side, self.pooled = network, side, pooled
        self.mean, self.std = (
            nn.Buffer(255 * torch.tensor(part)[:, None, None]) for part in (mean, std)
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        photo = (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std
        vector, patches = self.network(photo)
        if self.pooled:
            parts = (vector, patches.mean((0, 1)))
            summary, mean_patch = (functional.normalize(part, dim=0) for part in parts)
            vector = torch.cat([summary, _PATCH_WEIGHT * mean_patch])
        return functional.normalize(vector, dim=0), patches


class Joined(nn.Module):
    """Two describers' vectors end to end, with the patch map of the first."""

    def __init__(self, first: Describer, partner: Describer) -> None:
        super().__init__()
        self.first, self.partner, self.side = first, partner, first.side

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        vector, patches = self.first(pixels)
        joined = torch.cat([vector, self.partner(pixels)[0]])
        return functional.normalize(joined, dim=0), patches


class _Pretrained(nn.Module):
    """The image side of any model that transformers can load, timm's included."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModel, logging

        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        model, loaded = AutoModel.from_pretrained(
            folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
        )
        if missing := [key for key in loaded["missing_keys"] if "pooler" not in key]:
            raise ValueError(f"its weights lack {missing[0]}")
        self.pooler_is_trained = not loaded["missing_keys"]
        self.model = getattr(model, "vision_model", model)

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(pixel_values=photo)
        states = output.last_hidden_state[0]
        if states.dim() == 3:
            return states.mean((1, 2)), states.permute(1, 2, 0)
        grid = int(len(states) ** 0.5)
        summary = output.get("pooler_output") if self.pooler_is_trained else None
        patches = states[-grid * grid :].reshape(grid, grid, -1)
        return states[0] if summary is None else summary[0], patches


def describer_of(backbone: Backbone) -> Describer | Joined:
    """Load the backbone's networks, downloading what is missing."""
    folder = Path(backbone.source) if backbone.is_local else model_folder(backbone.source)
    first = pretrained_describer(folder, backbone)
    if not (partner := backbone.partner):
        return first
    return Joined(first, pretrained_describer(model_folder(partner), Backbone(partner)))


def pretrained_describer(folder: Path, backbone: Backbone) -> Describer:
    config = _read(folder / "config.json")
    if config.get("model_type") == "dinov2" and not config.get("use_swiglu_ffn"):
        network = Dinov2(_weights(folder, "dinov2."), backbone.side, backbone.merge)
        return Describer(network, backbone.side, pooled=True)
    if not backbone.merge:
        raise ValueError("only DINOv2 can be given a side with @")
    settings = config.get("pretrained_cfg") or _read(folder / "preprocessor_config.json")
    size = settings.get("input_size") or settings.get("crop_size") or settings.get("size") or 224
    sizes = size.values() if isinstance(size, dict) else size if isinstance(size, list) else [size]
    return Describer(
        Siglip(_weights(folder, "vision_model."))
        if is_base_shaped(config)
        else _Pretrained(folder),
        max(filter(None, sizes)),
        pooled=False,
        mean=settings.get("mean") or settings.get("image_mean") or _IMAGENET_MEAN,
        std=settings.get("std") or settings.get("image_std") or _IMAGENET_STD,
    )


def _weights(folder: Path, prefix: str) -> dict[str, Tensor]:
    stored = load_file(folder / "model.safetensors")
    return {name.removeprefix(prefix): value.float() for name, value in stored.items()}


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
