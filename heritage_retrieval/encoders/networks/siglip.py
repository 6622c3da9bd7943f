"""Both sides of SigLIP, from weights under the names that transformers gives them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from heritage_retrieval.encoders.networks.blocks import (
    Features,
    attend,
    dense,
    layer_norm,
    patch_tokens,
    token_scaled_dense,
)
from heritage_retrieval.encoders.networks.graph import Value
from heritage_retrieval.encoders.networks.merging import Merged, merge
from heritage_retrieval.encoders.networks.weights import Layer, Weights

IMAGE_HALF, TEXT_HALF = "vision_model.", "text_model."
"""What the names of each side's weights start with."""
_ACTIVATION = "gelu_pytorch_tanh"
_SIDES = ("vision_config", "text_config")
_KEPT_SHARE = {3: 0.816, 6: 0.653, 9: 0.49}
"""The share of the photo's patches that is left after each of these blocks, of twelve."""
_SOFTNESS = 0.005


def is_siglip(config: Mapping[str, Any]) -> bool:
    """Tell whether a config.json is of a model that this module can build."""
    activations = {config.get(side, {}).get("hidden_act", _ACTIVATION) for side in _SIDES}
    return config.get("model_type") == "siglip" and activations == {_ACTIVATION}


def image_side(
    photo: Value, weights: Weights, config: Mapping[str, Any], *, merging: bool
) -> Features:
    """Map a normalised photo, (1, 3, side, side), to the pooled output and the patch map."""
    heads = _heads(config, "vision_config")
    positions = weights["embeddings.position_embedding.weight"]
    grid = math.isqrt(len(positions))
    tokens = patch_tokens(photo, weights.layer("embeddings.patch_embedding")) + positions
    shares = _KEPT_SHARE if merging else {}
    kept = {at: round(share * len(positions)) for at, share in shares.items()}
    tokens, merged = _encode(tokens.expand_dims(0), weights, heads, kept)
    rows = layer_norm(tokens, weights.layer("post_layernorm"))[0]
    summary = _pool(rows, weights.under("head."), heads, merged and merged.sizes)
    patches = merged.blend.T @ rows if merged else rows
    return Features(summary, patches.reshape(grid, grid, -1))


def text_side(tokens: Value, weights: Weights, config: Mapping[str, Any]) -> Value:
    """Map rows of the token table, (1, length, width), to the pooled output, (width,)."""
    placed = tokens + weights["embeddings.position_embedding.weight"]
    encoded, _ = _encode(placed, weights, _heads(config, "text_config"), {})
    last = encoded[0][-1:]
    return dense(layer_norm(last, weights.layer("final_layer_norm")), weights.layer("head"))[0]


def _heads(config: Mapping[str, Any], side: str) -> int:
    return int(config.get(side, {}).get("num_attention_heads", 12))  # The default is base's.


def _encode(
    tokens: Value, weights: Weights, heads: int, kept: Mapping[int, int]
) -> tuple[Value, Merged | None]:
    """`kept` gives the number of tokens to merge down to in some blocks, of twelve."""
    blocks = weights.numbered("encoder.layers")
    counts = {at * len(blocks) // 12: count for at, count in kept.items()}
    merged: Merged | None = None
    for index, block in enumerate(blocks):
        qkv = [block.layer(f"self_attn.{part}_proj") for part in "qkv"]
        normed = layer_norm(tokens, block.layer("layer_norm1"))
        attended, attention = attend(normed, qkv, heads, merged and merged.sizes)
        tokens += dense(attended, block.layer("self_attn.out_proj"))
        if index in counts:
            rows, merged = merge(tokens[0], attention.mean(0, 1), counts[index], merged, _SOFTNESS)
            tokens = rows.expand_dims(0)
        tokens += _feed(layer_norm(tokens, block.layer("layer_norm2")), block)
    return tokens, merged


def _feed(tokens: Value, block: Weights) -> Value:
    wide = dense(tokens, block.layer("mlp.fc1")).apply("Gelu", approximate="tanh")
    return token_scaled_dense(wide, block.layer("mlp.fc2"))


def _pool(patches: Value, head: Weights, heads: int, sizes: Value | None) -> Value:
    """Map (n_tokens, width) to (width,). `sizes` counts the patches in each merged token.

    The pooling asks one fixed question, so its keys shrink to one direction for each head. They
    are worked out in float64 without a matrix product, whose rounding varies with the processor.
    """
    matrices, biases = (np.split(head[f"attention.in_proj_{part}"], 3) for part in Layer._fields)
    query, key, value = map(Layer, matrices, biases)
    width = len(key.bias)
    asked = (query.weight * head["probe"].ravel().astype(np.float64)).sum(1) + query.bias
    directions = (asked[:, None] * key.weight).reshape(heads, -1, width).sum(1)
    scaled = patches.graph.value((directions / math.sqrt(width // heads)).astype(np.float32))
    logits = scaled @ patches.T
    if sizes is not None:
        logits += sizes.apply("Log")
    gathered = logits.softmax(-1) @ patches
    values = (gathered.expand_dims(1) * value.weight.reshape(heads, -1, width)).sum(-1)
    pooled = dense(values.reshape(1, -1) + value.bias, head.layer("attention.out_proj"))
    return (pooled + _feed(layer_norm(pooled, head.layer("layernorm")), head))[0]
