"""DINOv2 rewritten for one photo at a time on a CPU, from its Hugging Face weights."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from heritage_retrieval.encoders.export.blocks import (
    Block,
    Dense,
    TokenScaledDense,
    layer_norm,
    layers,
)

_MERGED_SHARE = {3: 1 / 4, 5: 1 / 4, 7: 1 / 8, 9: 1 / 8}
"""The share of the photo's patches that each of these blocks, of twelve, merges away."""
_SOFTNESS = 0.04
_SMALL_WIDTH = 384
"""Wider models than this keep notes in a few huge tokens."""


def _block(weights: Mapping[str, Tensor], prefix: str) -> Block:
    layer = layers(weights, prefix)
    qkv = [layer(f"attention.attention.{part}") for part in ("query", "key", "value")]
    mix = layer("attention.output.dense").times(weights[f"{prefix}layer_scale1.lambda1"])
    narrow = layer("mlp.fc2").times(weights[f"{prefix}layer_scale2.lambda1"])
    last = TokenScaledDense if len(narrow.bias) > _SMALL_WIDTH else Dense
    mlp = nn.Sequential(Dense(layer("mlp.fc1")), nn.GELU(), last(narrow))
    return Block([layer("norm1"), layer("norm2")], qkv, mix, mlp)


def _merge_shares(patches: Tensor, attention: Tensor, keep: int) -> Tensor:
    """Return how each patch is divided among `keep` survivors, shape (keep, n_patches).

    A patch survives if it is attended to and unlike every patch that is attended to more. The
    division is soft, so that a little noise in the photo moves the vector only a little.
    """
    unit = functional.normalize(patches - patches.mean(0), dim=1)
    similarity = unit @ unit.T
    covered = torch.where(attention[None] > attention[:, None], similarity, -1.0).amax(1)
    survivors = (attention * (1 - covered)).topk(keep).indices
    return (similarity[survivors] / _SOFTNESS).softmax(0)


class Dinov2(nn.Module):
    """Maps (1, 3, side, side) to the class token and the patch map, (rows, columns, width)."""

    def __init__(self, weights: Mapping[str, Tensor], side: int, merge: bool) -> None:
        super().__init__()
        stem = weights["embeddings.patch_embeddings.projection.weight"]
        self.width, self.patch = len(stem), stem.shape[-1]
        self.grid = side // self.patch
        self.stem = nn.Parameter(stem)
        self.stem_bias = nn.Parameter(weights["embeddings.patch_embeddings.projection.bias"])
        positions = weights["embeddings.position_embeddings"][0]
        trained = round((len(positions) - 1) ** 0.5)
        plane = positions[1:].T.reshape(1, -1, trained, trained)
        plane = functional.interpolate(plane, size=(self.grid, self.grid), mode="bicubic")
        self.positions = nn.Parameter(plane[0].flatten(1).T.contiguous())
        self.first = nn.Parameter(weights["embeddings.cls_token"][0] + positions[:1])
        depth = sum(name.endswith("norm1.weight") for name in weights)
        self.blocks = nn.ModuleList(_block(weights, f"encoder.layer.{i}.") for i in range(depth))
        self.norm = layer_norm(layers(weights)("layernorm"))
        shares = _MERGED_SHARE if merge else {}
        self.merged = {i * depth // 12: round(s * self.grid**2) for i, s in shares.items()}

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        stem = functional.conv2d(photo, self.stem, self.stem_bias, self.patch)
        tokens = torch.cat([self.first, stem.reshape(self.width, -1).T + self.positions])[None]
        count = self.grid**2
        blend, sizes = None, None  # Each patch's share in each token, and each token's total.
        for index, block in enumerate(self.blocks):
            assert isinstance(block, Block)
            tokens, attention = block.attend(tokens, sizes)
            if index in self.merged:
                count -= self.merged[index]
                shares = _merge_shares(tokens[0, 1:], attention[1:], count)
                blend = shares if blend is None else shares @ blend
                weighted = shares if sizes is None else shares * sizes[1:]
                totals = weighted.sum(1)
                patches = weighted @ tokens[0, 1:] / totals[:, None]
                tokens = torch.cat([tokens[0, :1], patches])[None]
                sizes = torch.cat([torch.ones(1, device=totals.device), totals])
            tokens = block.feed(tokens)
        tokens = self.norm(tokens)[0]
        patches = tokens[1:] if blend is None else blend.T @ tokens[1:]
        return tokens[0], patches.reshape(self.grid, self.grid, self.width)
