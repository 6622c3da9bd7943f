"""The weighted loss terms that a recipe describes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from heritage_retrieval.learning.recipe import Recipe
from heritage_retrieval.learning.training import losses
from heritage_retrieval.learning.training.heads import Output
from heritage_retrieval.learning.training.network import Top
from heritage_retrieval.learning.training.processes import whole_batch
from heritage_retrieval.learning.training.statistics import ClassStatistics

Terms = dict[str, Tensor]
Penalty = Callable[[Top, Tensor, Tensor], Tensor | float]
"""A further term, from the model, its input and its logits."""


class Objective(nn.Module):
    """The terms of one step's loss, by name and already weighted.

    Cross-entropy covers the outputs from `first_class` on. With `statistics`, which need the
    frozen `teacher`, each batch is joined by features drawn for the old classes. They give a
    lone new class its negatives. In the first step the teacher is the pretrained network.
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

    def forward(self, model: Top, inputs: Tensor, labels: Tensor) -> Terms:
        output: Output = model(inputs)
        taught: Output = output if self.teacher is None else self.teacher(inputs)
        terms: Terms = {}
        if self.penalty:
            terms["penalty"] = torch.as_tensor(self.penalty(model, inputs, output.logits))
        # Triplets, MMD and correlation compare photos, so they need those of all processes.
        output, labels = Output(*map(whole_batch, output)), whole_batch(labels)
        taught = output if self.teacher is None else Output(*map(whole_batch, taught))
        with torch.autocast(inputs.device.type, enabled=False):
            recipe, is_increment = self.recipe, taught.logits.shape[1] > 0
            weight = recipe.distillation * recipe.features if is_increment else recipe.anchoring
            if self.teacher is not None and weight:
                terms["features"] = weight * losses.feature_distance(output.pooled, taught.pooled)
            if self.teacher is not None and is_increment:
                if self.statistics is not None:
                    features, classes = self.statistics.sample(recipe.drawn * len(labels))
                    # The drawn features move as the photos' do. Were they to stand still, the
                    # blocks would learn to move every real photo away from them, old ones too.
                    moved = (output.pooled - taught.pooled).repeat(recipe.drawn, 1)
                    output = _joined(output, model, features + moved)
                    taught = _joined(taught, self.teacher, features)
                    drawn = labels.new_full((len(classes), labels.shape[1]), -1)
                    drawn[:, 0] = classes
                    labels = torch.cat([labels, drawn])
                terms |= self._remembering(output, taught)
            return terms | self._learning(model, output, labels)

    def _learning(self, model: Top, output: Output, labels: Tensor) -> Terms:
        recipe, first = self.recipe, self.first_class
        surprise = losses.cross_entropy(
            output.logits[:, first:], labels[:, 0] - first, recipe.piecewise, recipe.confidence
        )
        terms = {"cross_entropy": recipe.cross_entropy * surprise}
        if recipe.triplet:
            by_attribute = [
                losses.triplet(vectors, values, recipe.margin, recipe.mining)
                for vectors, values in zip(output.embeddings.unbind(1), labels.T, strict=False)
            ]
            terms["triplet"] = recipe.triplet * torch.stack(by_attribute).mean()
        if recipe.decorrelation:
            terms["decorrelation"] = recipe.decorrelation * losses.decorrelation(model.head.centres)
        if model.custom_loss is not None:
            custom = model.custom_loss(output.embeddings[:, 0], labels[:, 0])
            terms["custom"] = recipe.loss_weight * custom
        return terms

    def _remembering(self, output: Output, taught: Output) -> Terms:
        recipe, pair = self.recipe, (output.embeddings[:, 0], taught.embeddings[:, 0])
        terms = {}
        if recipe.distillation:
            soft = losses.distillation(output.logits, taught.logits, recipe.temperature)
            terms["distillation"] = recipe.distillation * soft
        if recipe.mmd:
            terms["mmd"] = recipe.mmd * losses.mmd(*pair)
        if recipe.correlation:
            terms["correlation"] = recipe.correlation * losses.correlation(*pair)
        return terms


def _joined(output: Output, model: Top, features: Tensor) -> Output:
    pooled = features.unsqueeze(1).expand(-1, output.embeddings.shape[1], -1)
    drawn = model.head.from_pooled(pooled)
    return Output(*(torch.cat(pair) for pair in zip(output, drawn, strict=True)))
