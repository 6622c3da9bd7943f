"""The vector and the patch map that a trained network gives a photo."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from heritage_retrieval.encoders.export.describers import Describer
from heritage_retrieval.learning.training.adlfig import load_embedder


class _Trained(nn.Module):
    """The learned embedding, joined to the mean of the map that enters the last block.

    A few styles teach the embedding to drop much that tells later ones apart.
    """

    def __init__(self, network: Path) -> None:
        super().__init__()
        self.network = load_embedder(network)

    def forward(self, photo: Tensor) -> tuple[Tensor, Tensor]:
        general = self.network.blocks[:-1](photo)
        maps = self.network.blocks[-1](general)
        learned = self.network.head(maps).embeddings[0, 0]
        vector = torch.cat([learned, functional.normalize(general[0].mean((1, 2)), dim=0)])
        return vector, maps[0].permute(1, 2, 0)


def trained_describer(network: Path, side: int) -> Describer:
    return Describer(_Trained(network), side)
