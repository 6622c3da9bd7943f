"""The loss terms. Embeddings are (B, d) and of unit length."""

import math

import torch
from pytorch_metric_learning.distances import CosineSimilarity
from pytorch_metric_learning.losses import TripletMarginLoss
from pytorch_metric_learning.reducers import MeanReducer, SumReducer
from torch import Tensor
from torch.nn import functional as F

CORRELATION_TEMPERATURE = 4


def cross_entropy(logits: Tensor, classes: Tensor, piecewise: str, confidence: float) -> Tensor:
    """Mean -log p. Where p reaches `confidence`, "reverse" flips the sign and "clamp" stops."""
    surprise = F.cross_entropy(logits, classes, reduction="none")
    floor = -math.log(confidence)
    if piecewise == "reverse":
        surprise = torch.where(surprise > floor, surprise, -surprise)
    elif piecewise == "clamp":
        surprise = surprise.clamp_min(floor)
    return surprise.mean()


def triplet(embeddings: Tensor, labels: Tensor, margin: float, mining: str) -> Tensor:
    """Mean max(0, margin + cos(a, n) - cos(a, p)). Rows labelled -1 are left out."""
    labelled, cosine = labels >= 0, CosineSimilarity()
    if mining == "all":
        if labelled.sum() < 3:
            return embeddings.sum() * 0
        every = TripletMarginLoss(margin, distance=cosine, reducer=MeanReducer())
        return every(embeddings[labelled], labels[labelled])
    # The library's miner drops rows, and so makes Python wait for a GPU. These shapes are fixed.
    anchors, same = torch.arange(len(labels), device=labels.device), labels[:, None] == labels
    positives, negatives = same & (anchors[:, None] != anchors), ~same & labelled
    cosines = cosine(embeddings.detach())
    hardest = cosines.where(positives, 2).argmin(1), cosines.where(negatives, -2).argmax(1)
    counted = labelled & positives.any(1) & negatives.any(1)
    # Any other anchor is its own positive and negative, which adds just the margin.
    triplets = (anchors, *(partners.where(counted, anchors) for partners in hardest))
    summed = TripletMarginLoss(margin, distance=cosine, reducer=SumReducer())
    total = summed(embeddings, indices_tuple=triplets) - margin * (~counted).sum()
    return total / counted.sum().clamp_min(1)


def decorrelation(centres: Tensor) -> Tensor:
    """Mean of (W Wᵀ - I)²."""
    return (centres @ centres.T - torch.eye(len(centres), device=centres.device)).square().mean()


def distillation(logits: Tensor, teacher_logits: Tensor, temperature: float) -> Tensor:
    """Cross-entropy from the teacher's softened scores, over the outputs that the teacher has."""
    old = logits[:, : teacher_logits.shape[1]]
    return F.cross_entropy(old / temperature, (teacher_logits / temperature).softmax(dim=1))


def feature_distance(features: Tensor, teacher_features: Tensor) -> Tensor:
    """Mean 1 - cosine between each photo's features (B, D) in the two networks."""
    return 1 - F.cosine_similarity(features, teacher_features).mean()


def mmd(embeddings: Tensor, teacher_embeddings: Tensor) -> Tensor:
    """Squared maximum mean discrepancy, with a Gaussian as wide as the median distance."""
    both = torch.cat([embeddings, teacher_embeddings])
    squared = (2 - 2 * both @ both.T).clamp_min(0)
    off_diagonal = squared.detach().flatten()[1:].view(-1, len(both) + 1)[:, :-1]
    # The floor keeps the gradient sane when a batch is one photo and the two networks agree.
    kernel = torch.exp(-squared / (2 * off_diagonal.median().clamp_min(1e-2)))
    n = len(embeddings)
    return kernel[:n, :n].mean() + kernel[n:, n:].mean() - 2 * kernel[:n, n:].mean()


def correlation(embeddings: Tensor, teacher_embeddings: Tensor) -> Tensor:
    """T² times KL(student ‖ teacher) between the softened rows of the two cosine matrices."""
    student, teacher = (
        (vectors @ vectors.T / CORRELATION_TEMPERATURE).log_softmax(dim=1)
        for vectors in (embeddings, teacher_embeddings)
    )
    divergence = F.kl_div(teacher, student, reduction="batchmean", log_target=True)
    return CORRELATION_TEMPERATURE**2 * divergence
