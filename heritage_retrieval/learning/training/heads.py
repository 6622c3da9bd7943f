"""What turns a backbone's feature map into embeddings and class scores."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heritage_retrieval.encoders.networks.describing import PATCH_WEIGHT
from heritage_retrieval.learning.recipe import Architecture


class Output(NamedTuple):
    pooled: Tensor
    """(B, D) features before the embedding layer. Class statistics describe these."""
    embeddings: Tensor
    """(B, attributes, d), unit length. Attribute 0 is the style."""
    logits: Tensor
    """(B, classes)"""


def as_maps(features: Tensor) -> Tensor:
    """Return (B, C, H, W) from a map, or from tokens (B, N, C), which make one column."""
    return features if features.ndim == 4 else features.transpose(1, 2).unsqueeze(3)


class EmbeddingHead(nn.Module):
    """Pools a map, embeds it, and scores the embedding against one centre per class."""

    def __init__(self, pooled_width: int, width: int, scale: float) -> None:
        super().__init__()
        self.pooled_width, self.scale = pooled_width, scale
        self.projection: nn.Module = nn.Identity()
        self.centres = nn.Parameter(torch.zeros(0, width))

    def pool(self, maps: Tensor) -> Tensor:
        """Return (B, attributes, D) from (B, C, H, W)."""
        raise NotImplementedError

    def from_pooled(self, pooled: Tensor) -> Output:
        projected = self.projection(pooled)
        # A scale of 100 would magnify half-precision rounding into whole logits.
        with torch.autocast(pooled.device.type, enabled=False):
            embeddings = F.normalize(projected.float(), dim=-1)
            logits = self.scale * embeddings[:, 0] @ self.centres.T
        return Output(pooled[:, 0].float(), embeddings, logits)

    def forward(self, maps: Tensor) -> Output:
        return self.from_pooled(self.pool(as_maps(maps)))

    def add_classes(self, centres: Tensor) -> None:
        self.centres = nn.Parameter(torch.cat([self.centres.detach(), centres.to(self.centres)]))


class ProjectionHead(EmbeddingHead):
    """ADLFIG: average pooling and a linear embedding."""

    def __init__(self, channels: int, architecture: Architecture, attributes: int) -> None:
        super().__init__(channels, architecture.width, architecture.scale)
        self.projection = nn.Linear(channels, architecture.width, bias=False)
        # An orthogonal start keeps the pretrained cosines nearly as they are.
        nn.init.orthogonal_(self.projection.weight)

    def pool(self, maps: Tensor) -> Tensor:
        return maps.mean((2, 3)).unsqueeze(1)


class TokenHead(ProjectionHead):
    """ADLFIG on a transformer: the summary token beside the mean patch, as the encoder has them."""

    def __init__(self, channels: int, architecture: Architecture, attributes: int) -> None:
        super().__init__(2 * channels, architecture, attributes)

    def pool(self, maps: Tensor) -> Tensor:
        tokens = maps.squeeze(3).float()
        summary, patch = F.normalize(tokens[:, :, 0]), F.normalize(tokens[:, :, 1:].mean(2))
        return F.normalize(torch.cat([summary, PATCH_WEIGHT * patch], dim=1)).unsqueeze(1)


class CentresHead(EmbeddingHead):
    """DGCRL: average and maximum pooling side by side, straight into the normalise-scale layer."""

    def __init__(self, channels: int, architecture: Architecture, attributes: int) -> None:
        super().__init__(2 * channels, 2 * channels, architecture.scale)

    def pool(self, maps: Tensor) -> Tensor:
        return torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], dim=1).unsqueeze(1)


class AttentionHead(EmbeddingHead):
    """ASEN: spatial and then channel attention, steered by the attribute that is asked about."""

    def __init__(self, channels: int, architecture: Architecture, attributes: int) -> None:
        super().__init__(channels, architecture.width, architecture.scale)
        hidden = min(512, channels // 2)
        self.places = nn.Linear(channels, hidden)
        self.spatial_query = nn.Parameter(torch.randn(attributes, hidden))
        self.place_score = nn.Linear(hidden, 1)
        self.channel_query = nn.Parameter(torch.randn(attributes, channels) / channels**0.5)
        self.gate = nn.Sequential(
            nn.Linear(2 * channels, hidden), nn.ReLU(), nn.Linear(hidden, channels), nn.Sigmoid()
        )
        self.projection = nn.Linear(channels, architecture.width, bias=False)
        nn.init.orthogonal_(self.projection.weight)

    def pool(self, maps: Tensor) -> Tensor:
        places = maps.flatten(2).transpose(1, 2)
        steered = self.places(places).tanh().unsqueeze(1) * self.spatial_query.tanh().unsqueeze(1)
        attention = self.place_score(steered).squeeze(-1).tanh().softmax(dim=-1)
        attended = attention @ places
        query = self.channel_query.relu().expand_as(attended)
        return attended * self.gate(torch.cat([attended, query], dim=-1))


HEADS = {"projection": ProjectionHead, "centres": CentresHead, "attention": AttentionHead}
TOKEN_HEADS = HEADS | {"projection": TokenHead}
