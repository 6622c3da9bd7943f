"""A base with new dense layers on top, and its size."""

from typing import Self

import torch
from torch import Tensor, nn

from heritage_retrieval.errors import ModelError
from heritage_retrieval.experiments.transfer.bases import glorot, new_base
from heritage_retrieval.experiments.transfer.settings import Run

_FROZEN_PARTS = {"all": 0, "last-convolution": 1, "new": 2}


class Model(nn.Module):
    """Returns logits. The first `frozen` parts of the base never change."""

    def __init__(self, base: nn.Sequential, hidden: nn.Module, output: nn.Linear, frozen: int):
        super().__init__()
        self.base, self.hidden, self.output, self.frozen = base, hidden, output, frozen
        base[:frozen].requires_grad_(False)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.output(self.hidden(self.base(inputs)))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.base[: self.frozen].eval()  # Or batch norm would go on updating its statistics.
        return self

    def top(self) -> "Model":
        """Return the trained layers alone. They share their weights with this model."""
        return Model(self.base[self.frozen :], self.hidden, self.output, 0)

    def size(self) -> dict[str, int]:
        """Count as Keras does, with batch norm's running statistics in the total."""
        kept = (v for name, v in self.state_dict().items() if "num_batches" not in name)
        trained = (weights for weights in self.parameters() if weights.requires_grad)
        return {"total": sum(map(torch.numel, kept)), "trainable": sum(map(torch.numel, trained))}


def new_model(run: Run, classes: int) -> Model:
    frozen = _FROZEN_PARTS[run.trained]
    torch.manual_seed(0 if frozen else run.seed)  # All seeds share one frozen base's features.
    base = new_base(run).eval()
    try:
        width = base(torch.zeros(0, 3, run.side, run.side)).shape[1]
    except RuntimeError as error:
        raise ModelError(
            f"{run.side} pixels are too few for these layers. Raise `side`."
        ) from error
    torch.manual_seed(run.seed)
    rates = run.dropout if isinstance(run.dropout, list) else [run.dropout] * (len(run.dense) or 1)
    hidden = nn.Sequential()
    for units, rate in zip(run.dense, rates, strict=False):
        norm = [nn.BatchNorm1d(units)] if run.batch_norm else []
        hidden.extend([glorot(nn.Linear(width, units)), nn.ReLU(), *norm, nn.Dropout(rate)])
        width = units
    if not run.dense:
        hidden.append(nn.Dropout(rates[0]))
    return Model(base, hidden, glorot(nn.Linear(width, classes)), frozen).eval()
