"""Graphs from one photo's bytes, (1, side, side, 3), to its unit vector and its patch map."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

from heritage_retrieval.encoders.exported import TRUNK
from heritage_retrieval.encoders.graph_files import OnnxNetwork
from heritage_retrieval.encoders.networks import siglip
from heritage_retrieval.encoders.networks.blocks import Features
from heritage_retrieval.encoders.networks.dinov2 import dinov2, is_dinov2
from heritage_retrieval.encoders.networks.graph import Graph, Value, concatenate
from heritage_retrieval.encoders.networks.weights import (
    Preprocessing,
    open_weights,
    read_config,
    read_preprocessing,
)
from heritage_retrieval.encoders.presets import Backbone, Merging

Refine = Callable[[Value], Value]
"""Makes the encoder's unit vector from the networks' own."""

PATCH_WEIGHT = 0.7


def can_build(folder: Path) -> bool:
    """Tell whether the folder holds a DINOv2 or a SigLIP. Other networks need torch."""
    config = read_config(folder)
    return is_dinov2(config) or siglip.is_siglip(config)


def vector_length(folder: Path) -> int:
    """Return the length of the vector of one network that `can_build`."""
    if is_dinov2(read_config(folder)):
        return 2 * len(open_weights(folder, "dinov2.")["layernorm.bias"])
    return len(open_weights(folder, siglip.IMAGE_HALF)["post_layernorm.bias"])


def image_network(
    backbone: Backbone, folder: Path, partner: Path | None = None, refine: Refine | None = None
) -> OnnxNetwork:
    """Build the backbone from the weights in `folder`, and its partner from those in `partner`.

    The two vectors are joined end to end. The patch map is that of the first network.
    """
    is_dino = is_dinov2(read_config(folder))
    side = backbone.side if is_dino else read_preprocessing(folder).side
    partner_side = read_preprocessing(partner).side if partner else 0
    graph, given = Graph(), max(side, partner_side)
    pixels = graph.input("pixels", np.uint8, (1, given, given, 3))
    channels = pixels.transpose(0, 3, 1, 2).apply("Cast", to=onnx.TensorProto.FLOAT)

    def describe(weights: Path, size: int, merging: Merging) -> Features:
        fitted = channels if size == given else channels.resized(1, 3, size, size)
        return _describe(fitted, weights, size, merging=merging)

    vector, patches, trunk = describe(folder, side, backbone.merge if is_dino else "")
    if partner:
        second = describe(partner, partner_side, "early" if backbone.partner_merge else "")
        vector = concatenate(vector, second.summary * backbone.partner_weight).normalised()
    outputs = {"vector": refine(vector) if refine else vector, "patches": patches}
    return graph.network(outputs | {TRUNK: trunk} if refine and trunk else outputs)


def _describe(channels: Value, folder: Path, side: int, *, merging: Merging) -> Features:
    """The summary has unit length. DINOv2's joins its class token and its mean patch."""
    config = read_config(folder)
    if is_dinov2(config):
        photo = _normalised(channels, Preprocessing(side))
        weights = open_weights(folder, "dinov2.")
        summary, patches, trunk = dinov2(photo, weights, side, merging=merging)
        mean_patch = patches.mean(0, 1).normalised()
        summary = concatenate(summary.normalised(), mean_patch * PATCH_WEIGHT)
    else:
        photo = _normalised(channels, read_preprocessing(folder))
        weights = open_weights(folder, siglip.IMAGE_HALF)
        summary, patches, trunk = siglip.image_side(photo, weights, config, merging=bool(merging))
    return Features(summary.normalised(), patches, trunk)


def _normalised(channels: Value, preprocessing: Preprocessing) -> Value:
    mean = 255 * np.array(preprocessing.mean, np.float32)[:, None, None]
    std = 255 * np.array(preprocessing.std, np.float32)[:, None, None]
    return (channels - mean) / std
