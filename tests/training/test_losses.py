"""Each loss against its formula, worked out one number at a time."""

import math
from statistics import fmean, median_low

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional as F

from heritage_retrieval.learning.training import losses

seeded = lambda test: settings(max_examples=10)(given(st.integers(0, 10_000))(test))  # noqa: E731


def normal(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def units(seed):
    return F.normalize(normal(seed, 7, 4), dim=1)


def dot(a, b):
    return sum(float(x * y) for x, y in zip(a, b, strict=True))


def softmax(row, temperature=1):
    powers = [math.exp(value / temperature) for value in row]
    return [power / sum(powers) for power in powers]


@seeded
def test_cross_entropy_in_its_three_forms(seed):
    logits, classes = 3 * normal(seed, 9, 3), torch.arange(9) % 3
    ps = [softmax(row)[y] for row, y in zip(logits, classes, strict=True)]
    expected = {
        "none": [-math.log(p) for p in ps],
        "reverse": [-math.log(p) if p < 0.7 else math.log(p) for p in ps],
        "clamp": [-math.log(min(p, 0.7)) for p in ps],
    }
    for form, terms in expected.items():
        assert losses.cross_entropy(logits, classes, form, 0.7) == pytest.approx(fmean(terms))


@pytest.mark.parametrize(("form", "sign"), [("none", -1), ("reverse", 1), ("clamp", 0)])
def test_what_happens_to_an_overconfident_photo(form, sign):
    logits = torch.tensor([[3.0, 0.0]], requires_grad=True)
    losses.cross_entropy(logits, torch.tensor([0]), form, 0.7).backward()
    assert logits.grad[0, 0].sign() == sign


@seeded
def test_triplet_leaves_out_blanks_and_anchors_without_a_positive(seed):
    e, y = units(seed), [0, 0, 0, 1, 1, 2, -1]
    by_anchor = [
        [
            max(0, 0.5 + dot(e[a], e[n]) - dot(e[a], e[p]))
            for p in range(6)
            for n in range(6)
            if p != a and y[p] == y[a] != y[n]
        ]
        for a in range(5)
    ]
    hardest, every = map(max, by_anchor), [term for terms in by_anchor for term in terms]
    assert losses.triplet(e, torch.tensor(y), 0.5, "hardest") == pytest.approx(fmean(hardest))
    assert losses.triplet(e, torch.tensor(y), 0.5, "all") == pytest.approx(fmean(every))


@pytest.mark.parametrize("label", [4, -1])
def test_triplet_without_a_negative_is_zero_and_has_a_gradient(label):
    loss = losses.triplet(units(0).requires_grad_(), torch.full((7,), label), 0.5, "hardest")
    assert loss == 0 and loss.requires_grad


@seeded
def test_decorrelation(seed):
    w = normal(seed, 3, 5)
    terms = [(dot(w[i], w[j]) - (i == j)) ** 2 for i in range(3) for j in range(3)]
    assert losses.decorrelation(w) == pytest.approx(fmean(terms))


@seeded
def test_distillation_covers_the_old_outputs_only(seed):
    student, teacher = normal(seed, 4, 5), normal(seed + 1, 4, 3)
    terms = [
        -dot(softmax(t, 2), map(math.log, softmax(s[:3], 2)))
        for s, t in zip(student, teacher, strict=True)
    ]
    assert losses.distillation(student, teacher, 2) == pytest.approx(fmean(terms))


@seeded
def test_feature_distance(seed):
    student, teacher = units(seed), units(seed + 1)
    expected = fmean(1 - dot(s, t) for s, t in zip(student, teacher, strict=True))
    assert losses.feature_distance(3 * student, teacher) == pytest.approx(expected)


@seeded
def test_mmd(seed):
    student, teacher = units(seed).tolist(), units(seed + 1).tolist()
    both = student + teacher
    sigma = median_low(math.dist(a, b) for a in both for b in both if a is not b)

    def mean_kernel(xs, ys):
        return fmean(math.exp(-(math.dist(x, y) ** 2) / (2 * sigma**2)) for x in xs for y in ys)

    within = mean_kernel(student, student) + mean_kernel(teacher, teacher)
    expected = within - 2 * mean_kernel(student, teacher)
    assert losses.mmd(units(seed), units(seed + 1)) == pytest.approx(expected)


@seeded
def test_correlation_puts_the_student_first(seed):
    student, teacher = units(seed), units(seed + 1)
    ps, qs = ([softmax([dot(a, b) for b in e], 4) for a in e] for e in (student, teacher))
    rows = [
        sum(p * math.log(p / q) for p, q in zip(*pair, strict=True))
        for pair in zip(ps, qs, strict=True)
    ]
    assert losses.correlation(student, teacher) == pytest.approx(16 * fmean(rows))
