"""A Gaussian per class, which stands in for photos that training may no longer see."""

import torch
from torch import Tensor, nn


class ClassStatistics(nn.Module):
    """The mean, main directions and remaining spread of each class's pooled features.

    Only `rank` directions are kept, since ResNet50's full covariance would take 16 MB a class.
    """

    means: Tensor
    directions: Tensor
    spreads: Tensor

    def __init__(self, classes: int, width: int, rank: int) -> None:
        super().__init__()
        self.rank = rank
        self.register_buffer("means", torch.zeros(classes, width))
        self.register_buffer("directions", torch.zeros(classes, rank, width))
        self.register_buffer("spreads", torch.zeros(classes, width))

    def add_class(self, features: Tensor) -> None:
        """Describe the next class by its (n, width) features."""
        mean = features.mean(0)
        centred = (features - mean) / len(features) ** 0.5
        _, lengths, axes = torch.linalg.svd(centred, full_matrices=False)
        directions = torch.zeros(self.rank, len(mean))
        directions[: len(axes)] = (lengths.unsqueeze(1) * axes)[: self.rank]
        spread = (centred.square().sum(0) - directions.square().sum(0)).clamp_min(0).sqrt()
        for name, row in (("means", mean), ("directions", directions), ("spreads", spread)):
            known = getattr(self, name)
            setattr(self, name, torch.cat([known, row.unsqueeze(0).to(known)]))

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        """Return (count, width) features and their classes, drawn evenly from all classes."""
        classes = torch.randint(len(self.means), (count,), device=self.means.device)
        along = torch.randn(count, self.rank, 1, device=self.means.device)
        spreads = self.spreads[classes]
        noise = (along * self.directions[classes]).sum(1) + torch.randn_like(spreads) * spreads
        return self.means[classes] + noise, classes
