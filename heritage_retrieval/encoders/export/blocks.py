"""Transformer blocks laid out for one photo at a time in int8 on a CPU."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

HEAD_WIDTH = 64
_EPSILON = 1e-6


class Layer(NamedTuple):
    weight: Tensor
    bias: Tensor

    def times(self, factor: Tensor | float) -> "Layer":
        """Fold a factor for each output into the layer."""
        return Layer((self.weight.T * factor).T, self.bias * factor)


def layers(weights: Mapping[str, Tensor], prefix: str = "") -> Callable[[str], Layer]:
    return lambda name: Layer(weights[f"{prefix}{name}.weight"], weights[f"{prefix}{name}.bias"])


class Dense(nn.Module):
    """A linear layer, stored the way ONNX multiplies."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(layer.weight.T.contiguous()), nn.Parameter(layer.bias)

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens @ self.weight + self.bias


class TokenScaledDense(Dense):
    """The same product, with each token brought to one range first.

    int8 has one scale for all tokens, so a few huge ones would round the others to nothing.
    """

    def forward(self, tokens: Tensor) -> Tensor:
        scale = tokens.amax(-1, keepdim=True).clamp(min=1)
        return (tokens * scale.reciprocal()) @ self.weight * scale + self.bias


def layer_norm(layer: Layer) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(layer.weight), _EPSILON)
    norm.load_state_dict(layer._asdict())
    return norm


class Block(nn.Module):
    def __init__(
        self, norms: Sequence[Layer], qkv: Sequence[Layer], mix: Layer, feed: nn.Module
    ) -> None:
        super().__init__()
        query, key, value = qkv
        joined = zip(query.times(HEAD_WIDTH**-0.5), key, value, strict=True)
        self.width = len(key.bias)
        self.norm1, self.norm2 = map(layer_norm, norms)
        self.qkv, self.mix, self.mlp = Dense(Layer(*map(torch.cat, joined))), Dense(mix), feed

    def attend(self, tokens: Tensor, sizes: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the new tokens, and how much the first token attended to each."""
        heads = self.width // HEAD_WIDTH
        parts = self.qkv(self.norm1(tokens)).reshape(-1, 3 * heads, HEAD_WIDTH).transpose(0, 1)
        query, key, value = parts.split(heads)
        logits = query @ key.transpose(1, 2)
        # A merged token draws the attention of all the patches it stands for.
        attention = (logits if sizes is None else logits + sizes.log()).softmax(-1)
        mixed = (attention @ value).transpose(0, 1).reshape(1, -1, self.width)
        return tokens + self.mix(mixed), attention[:, 0].mean(0)

    def feed(self, tokens: Tensor) -> Tensor:
        return tokens + self.mlp(self.norm2(tokens))
