"""The weighted sum of loss terms that a recipe describes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from heritage_retrieval.learning.recipe import Recipe
from heritage_retrieval.learning.training import losses
from heritage_retrieval.learning.training.heads import Output
from heritage_retrieval.learning.training.network import Top
from heritage_retrieval.learning.training.processes import whole_batch
from heritage_retrieval.learning.training.statistics import ClassStatistics

Penalty = Callable[[Top, Tensor, Tensor], Tensor | float]
"""A further term, from the model, its input and its logits."""


class Objective(nn.Module):
    """The loss of one step.

    Cross-entropy covers the outputs from `first_class` on. With `statistics`, which need the
    frozen `teacher`, each batch is joined by as many features drawn for the old classes. They give
    a lone new class its negatives.
    """

    def __init__(
        self,
        recipe: Recipe,
        first_class: int = 0,
        teacher: Top | None = None,
        statistics: ClassStatistics | None = None,
        penalty: Penalty | None = None,
    ) -> None:
        super().__init__()
        self.recipe, self.first_class, self.penalty = recipe, first_class, penalty
        self.teacher, self.statistics = teacher, statistics

    def forward(self, model: Top, inputs: Tensor, labels: Tensor) -> Tensor:
        output: Output = model(inputs)
        taught: Output = output if self.teacher is None else self.teacher(inputs)
        loss = self.penalty(model, inputs, output.logits) if self.penalty else 0.0
        # Triplets, MMD and correlation compare photos, so they need those of all processes.
        output, labels = Output(*map(whole_batch, output)), whole_batch(labels)
        taught = output if self.teacher is None else Output(*map(whole_batch, taught))
        with torch.autocast(inputs.device.type, enabled=False):
            if self.teacher is not None:
                if self.statistics is not None:
                    features, classes = self.statistics.sample(len(labels))
                    # The drawn features move as the photos' do. Were they to stand still, the
                    # blocks would learn to move every real photo away from them, old ones too.
                    output = _joined(output, model, features + output.pooled - taught.pooled)
                    taught = _joined(taught, self.teacher, features)
                    drawn = torch.full_like(labels, -1)
                    drawn[:, 0] = classes
                    labels = torch.cat([labels, drawn])
                loss = loss + self._remembering(output, taught)
            return loss + self._learning(output, labels, model.head.centres)

    def _learning(self, output: Output, labels: Tensor, centres: Tensor) -> Tensor:
        recipe, first = self.recipe, self.first_class
        loss = recipe.cross_entropy * losses.cross_entropy(
            output.logits[:, first:], labels[:, 0] - first, recipe.piecewise, recipe.confidence
        )
        if recipe.triplet:
            attributes = output.embeddings.shape[1]
            for vectors, values in zip(output.embeddings.unbind(1), labels.T, strict=False):
                term = losses.triplet(vectors, values, recipe.margin, recipe.mining)
                loss = loss + recipe.triplet * term / attributes
        if recipe.decorrelation:
            loss = loss + recipe.decorrelation * losses.decorrelation(centres)
        return loss

    def _remembering(self, output: Output, taught: Output) -> Tensor:
        recipe, pair = self.recipe, (output.embeddings[:, 0], taught.embeddings[:, 0])
        soft = losses.distillation(output.logits, taught.logits, recipe.temperature)
        return (
            recipe.distillation * soft
            + recipe.mmd * losses.mmd(*pair)
            + recipe.correlation * losses.correlation(*pair)
        )


def _joined(output: Output, model: Top, features: Tensor) -> Output:
    pooled = features.unsqueeze(1).expand(-1, output.embeddings.shape[1], -1)
    drawn = model.head.from_pooled(pooled)
    return Output(*(torch.cat(pair) for pair in zip(output, drawn, strict=True)))
