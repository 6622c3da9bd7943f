"""DINOv2, from weights under the names that transformers gives them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from heritage_retrieval.arrays import Floats
from heritage_retrieval.encoders.networks.blocks import (
    Features,
    attend,
    dense,
    layer_norm,
    patch_tokens,
    token_scaled_dense,
)
from heritage_retrieval.encoders.networks.graph import Value, concatenate
from heritage_retrieval.encoders.networks.merging import Merged, merge
from heritage_retrieval.encoders.networks.weights import Weights
from heritage_retrieval.encoders.presets import Merging

_MERGED_SHARE: dict[Merging, dict[int, float]] = {
    "": {},
    "early": {3: 1 / 4, 5: 1 / 4, 7: 1 / 8, 9: 1 / 8},
    "late": {7: 0.35, 9: 0.25},
}
"""The share of the photo's patches that each of these blocks, of twelve, merges away."""
_SOFTNESS = 0.04
_HEAD_WIDTH = 64
_SMALL_WIDTH = 384
"""Wider models than this keep notes in a few huge tokens."""
_CUBIC = -0.75
"""The parameter of the bicubic kernel with which DINOv2 was trained."""


def is_dinov2(config: Mapping[str, Any]) -> bool:
    """Tell whether a config.json is of a model that `dinov2` can build."""
    return config.get("model_type") == "dinov2" and not config.get("use_swiglu_ffn")


def dinov2(photo: Value, weights: Weights, side: int, *, merging: Merging) -> Features:
    """Map a normalised photo, (1, 3, side, side), to the class token and the patch map."""
    stem = weights.layer("embeddings.patch_embeddings.projection")
    width, grid = len(stem.bias), side // stem.weight.shape[-1]
    positions = weights["embeddings.position_embeddings"][0]
    first = photo.graph.value(weights["embeddings.cls_token"][0] + positions[:1])
    patches = patch_tokens(photo, stem) + _resized(positions[1:], grid)
    tokens = concatenate(first, patches).expand_dims(0)

    blocks = weights.numbered("encoder.layer")
    shares = _MERGED_SHARE[merging]
    dropped = {at * len(blocks) // 12: round(share * grid**2) for at, share in shares.items()}
    left = grid**2
    merged: Merged | None = None
    sizes = None
    for index, block in enumerate(blocks):
        entering = tokens
        tokens, attention = _attend(entering, block, width // _HEAD_WIDTH, sizes)
        if index in dropped:
            left -= dropped[index]
            rows, from_first = tokens[0], attention.transpose(1, 0, 2)[0].mean(0)
            patches, merged = merge(rows[1:], from_first[1:], left, merged, _SOFTNESS)
            tokens = concatenate(rows[:1], patches).expand_dims(0)
            sizes = concatenate(photo.graph.value(np.ones(1, np.float32)), merged.sizes)
        tokens = _feed(tokens, block)

    rows = layer_norm(tokens, weights.layer("layernorm"))[0]
    patches = merged.blend.T @ rows[1:] if merged else rows[1:]
    return Features(rows[0], patches.reshape(grid, grid, width), entering)


def _attend(tokens: Value, block: Weights, heads: int, sizes: Value | None) -> tuple[Value, Value]:
    qkv = [block.layer(f"attention.attention.{part}") for part in ("query", "key", "value")]
    mix = block.layer("attention.output.dense").times(block["layer_scale1.lambda1"])
    attended, attention = attend(layer_norm(tokens, block.layer("norm1")), qkv, heads, sizes)
    return tokens + dense(attended, mix), attention


def _feed(tokens: Value, block: Weights) -> Value:
    narrow = block.layer("mlp.fc2").times(block["layer_scale2.lambda1"])
    wide = dense(layer_norm(tokens, block.layer("norm2")), block.layer("mlp.fc1")).apply("Gelu")
    product = token_scaled_dense if len(narrow.bias) > _SMALL_WIDTH else dense
    return tokens + product(wide, narrow)


def _resized(positions: Floats, grid: int) -> Floats:
    """Resize a square of position vectors, (n * n, width), to (grid * grid, width)."""
    trained = math.isqrt(len(positions))
    square = positions.reshape(trained, trained, -1)
    across = _bicubic_rows(square.swapaxes(0, 1), grid).swapaxes(0, 1)
    return _bicubic_rows(across, grid).reshape(grid * grid, -1)


def _bicubic_rows(rows: Floats, count: int) -> Floats:
    """Adds and rounds in the order that torch does, since int8 magnifies the last bit.

    A matrix product would round differently on each processor, and so change the fingerprint.
    """
    centres = (np.arange(count) + 0.5) * len(rows) / count - 0.5
    result = np.zeros((count, *rows.shape[1:]), np.float32)
    for offset in (0, -1, 1, 2):
        taps = np.floor(centres).astype(int) + offset
        gap = np.abs(centres - taps)
        near = ((_CUBIC + 2) * gap - (_CUBIC + 3)) * gap * gap + 1
        far = (((gap - 5) * gap + 8) * gap - 4) * _CUBIC
        result += np.where(gap <= 1, near, far)[:, None, None] * rows.take(taps, 0, mode="clip")
    return result
