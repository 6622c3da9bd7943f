"""Train any network that returns logits, with plain cross-entropy."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from heritage_retrieval.arrays import Ints
from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.learning.training.processes import whole_batch
from heritage_retrieval.learning.training.samples import Samples
from heritage_retrieval.learning.training.trainer import fit
from heritage_retrieval.progress import Progress, silent


class CrossEntropy(nn.Module):
    def forward(self, model: nn.Module, inputs: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(whole_batch(model(inputs).float()), whole_batch(labels[:, 0]))


def fit_classifier(
    model: nn.Module, rows: NDArray, classes: Ints, schedule: Schedule, progress: Progress = silent
) -> None:
    """Train on rows that the model takes as they are. Classes count from 0."""
    samples = Samples(
        rows, np.arange(len(rows)), np.asarray(classes, np.int64)[:, None], together=1
    )
    fit(model, CrossEntropy(), samples, torch.Tensor.float, schedule, progress=progress)
