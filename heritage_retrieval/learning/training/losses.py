"""The loss terms. Embeddings are (B, d) and of unit length."""

import math

import torch
from pytorch_metric_learning.distances import CosineSimilarity
from pytorch_metric_learning.losses import TripletMarginLoss
from pytorch_metric_learning.miners import BatchHardMiner
from pytorch_metric_learning.reducers import MeanReducer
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
    embeddings, labels = embeddings[labels >= 0], labels[labels >= 0]
    if len(labels) < 3:
        return embeddings.sum() * 0
    cosine = CosineSimilarity()
    chosen = BatchHardMiner(distance=cosine)(embeddings, labels) if mining == "hardest" else None
    loss = TripletMarginLoss(margin, distance=cosine, reducer=MeanReducer())
    return loss(embeddings, labels, chosen)


def decorrelation(centres: Tensor) -> Tensor:
    """Mean of (W Wᵀ - I)²."""
    return (centres @ centres.T - torch.eye(len(centres), device=centres.device)).square().mean()


def distillation(logits: Tensor, teacher_logits: Tensor, temperature: float) -> Tensor:
    """Cross-entropy from the teacher's softened scores, over the outputs that the teacher has."""
    old = logits[:, : teacher_logits.shape[1]]
    return F.cross_entropy(old / temperature, (teacher_logits / temperature).softmax(dim=1))


def mmd(embeddings: Tensor, teacher_embeddings: Tensor) -> Tensor:
    """Squared maximum mean discrepancy, with a Gaussian as wide as the median distance."""
    both = torch.cat([embeddings, teacher_embeddings])
    squared = (2 - 2 * both @ both.T).clamp_min(0)
    others = ~torch.eye(len(both), dtype=torch.bool, device=both.device)
    # The floor keeps the gradient sane when a batch is one photo and the two networks agree.
    kernel = torch.exp(-squared / (2 * squared.detach()[others].median().clamp_min(1e-2)))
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
