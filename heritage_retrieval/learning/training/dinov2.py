"""DINOv2 in batches, for training. Its weights keep the names of the Hugging Face file."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _named(**modules: nn.Module) -> Any:
    return nn.ModuleDict(modules)


class Embeddings(nn.Module):
    """Maps photos (B, 3, H, W) to tokens (B, 1 + patches, C), the class token first."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, patch = config["hidden_size"], config["patch_size"]
        self.grid = config["image_size"] // patch
        self.patch_embeddings = _named(projection=nn.Conv2d(3, width, patch, patch))
        self.cls_token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.position_embeddings = nn.Parameter(0.02 * torch.randn(1, 1 + self.grid**2, width))
        self.mask_token = nn.Buffer(torch.zeros(1, width))  # Unused, but part of the file.

    def forward(self, photos: Tensor) -> Tensor:
        patches = self.patch_embeddings.projection(photos)
        plane = self.position_embeddings[0, 1:].T.reshape(1, -1, self.grid, self.grid)
        patches = patches + F.interpolate(plane, patches.shape[2:], mode="bicubic")
        first = self.cls_token + self.position_embeddings[:, :1]
        return torch.cat([first.expand(photos.shape[0], -1, -1), patches.flatten(2).mT], dim=1)


class Layer(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, self.heads = config["hidden_size"], config["num_attention_heads"]
        hidden = int(width * config["mlp_ratio"])
        self.norm1, self.norm2 = (nn.LayerNorm(width, config["layer_norm_eps"]) for _ in range(2))
        parts = {part: nn.Linear(width, width) for part in ("query", "key", "value")}
        self.attention = _named(
            attention=_named(**parts), output=_named(dense=nn.Linear(width, width))
        )
        self.mlp = _named(fc1=nn.Linear(width, hidden), fc2=nn.Linear(hidden, width))
        self.layer_scale1, self.layer_scale2 = (
            nn.ParameterDict({"lambda1": torch.ones(width)}) for _ in range(2)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        query, key, value = (
            part(normed).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in self.attention.attention.values()
        )
        mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + self.layer_scale1["lambda1"] * self.attention.output.dense(mixed)
        fed = self.mlp.fc2(F.gelu(self.mlp.fc1(self.norm2(tokens))))
        return tokens + self.layer_scale2["lambda1"] * fed


class Dinov2(nn.Module):
    """Holds the weights. `blocks` runs them."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.embeddings = Embeddings(config)
        layers = [Layer(config) for _ in range(config["num_hidden_layers"])]
        self.encoder = _named(layer=nn.ModuleList(layers))
        self.layernorm = nn.LayerNorm(config["hidden_size"], config["layer_norm_eps"])

    def blocks(self) -> nn.Sequential:
        """Return the embeddings and each layer. The last includes the final norm."""
        *earlier, last = self.encoder.layer
        return nn.Sequential(self.embeddings, *earlier, nn.Sequential(last, self.layernorm))
