"""The image side of SigLIP rewritten for one photo at a time, from its Hugging Face weights."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from heritage_retrieval.encoders.export.blocks import (
    HEAD_WIDTH,
    Block,
    Dense,
    Layer,
    TokenScaledDense,
    layer_norm,
    layers,
)


def is_base_shaped(config: Mapping[str, Any]) -> bool:
    """Tell whether a config.json is of a SigLIP that `Siglip` can run. The defaults are base's."""
    vision = config.get("vision_config", {})
    return (
        config.get("model_type") == "siglip"
        and vision.get("hidden_size", 768) == HEAD_WIDTH * vision.get("num_attention_heads", 12)
        and vision.get("hidden_act", "gelu_pytorch_tanh") == "gelu_pytorch_tanh"
    )


def _mlp(layer: Callable[[str], Layer]) -> nn.Module:
    return nn.Sequential(
        Dense(layer("mlp.fc1")), nn.GELU("tanh"), TokenScaledDense(layer("mlp.fc2"))
    )


def _block(layer: Callable[[str], Layer]) -> Block:
    qkv = [layer(f"self_attn.{part}_proj") for part in "qkv"]
    norms = [layer("layer_norm1"), layer("layer_norm2")]
    return Block(norms, qkv, layer("self_attn.out_proj"), _mlp(layer))


class Siglip(nn.Module):
    """Maps (1, 3, side, side) to the pooled output and the patch map, (rows, columns, width)."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        layer, head = layers(weights), layers(weights, "head.")
        self.stem, self.stem_bias = map(nn.Parameter, layer("embeddings.patch_embedding"))
        self.positions = nn.Parameter(weights["embeddings.position_embedding.weight"])
        self.width, self.patch = len(self.stem), self.stem.shape[-1]
        self.grid = round(len(self.positions) ** 0.5)
        depth = len({name.split(".")[2] for name in weights if name.startswith("encoder.")})
        self.blocks = nn.ModuleList(
            _block(layers(weights, f"encoder.layers.{i}.")) for i in range(depth)
        )
        self.norm = layer_norm(layer("post_layernorm"))
        joined = (weights[f"head.attention.in_proj_{part}"].chunk(3) for part in Layer._fields)
        query, key, value = (Layer(*pair) for pair in zip(*joined, strict=True))
        # The pooling asks one fixed question, so its keys shrink to one direction for each head.
        asked = functional.linear(weights["head.probe"], *query).reshape(-1, HEAD_WIDTH, 1)
        directions = (asked * key.weight.reshape(-1, HEAD_WIDTH, self.width)).sum(1)
        self.directions = nn.Parameter(directions * HEAD_WIDTH**-0.5)
        self.values = nn.Parameter(value.weight.reshape(-1, HEAD_WIDTH, self.width))
        self.value_bias = nn.Parameter(value.bias)
        self.mix = Dense(head("attention.out_proj"))
        self.pooled_norm, self.pooled_mlp = layer_norm(head("layernorm")), _mlp(head)

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        stem = functional.conv2d(photo, self.stem, self.stem_bias, self.patch)
        tokens = (stem.reshape(self.width, -1).T + self.positions)[None]
        for block in self.blocks:
            assert isinstance(block, Block)
            tokens = block.feed(block.attend(tokens)[0])
        patches = self.norm(tokens)[0]
        gathered = (self.directions @ patches.T).softmax(-1) @ patches
        pooled = self.mix(
            (self.values * gathered[:, None]).sum(-1).reshape(1, -1) + self.value_bias
        )
        pooled = pooled + self.pooled_mlp(self.pooled_norm(pooled))
        return pooled[0], patches.reshape(self.grid, self.grid, self.width)
