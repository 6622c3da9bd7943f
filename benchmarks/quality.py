"""The presets beside float32 and beside plain cosine neighbours, with new styles and `audit`.

    python -m benchmarks.quality WORK SET...

Each SET has train/ and test/.
"Plain" is the float32 class token of DINOv2-small with cosine neighbours.
"""

import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.commands import percents, print_header, print_row
from benchmarks.unknown import recognised
from benchmarks.vectors import FLOAT, Part, embedded
from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.calibration import calibrated_head, fit_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.head import Head, familiarity
from heritage_retrieval.classifier.ridge import solve
from heritage_retrieval.curation.audit import doubtful, label_support
from heritage_retrieval.encoders.presets import PRESETS
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.strangers import stranger_vector
from heritage_retrieval.evaluation.outcomes import score_vectors
from heritage_retrieval.metrics.intervals import proportion
from heritage_retrieval.metrics.scores import Outcomes, summarise

Pair = tuple[Part, Part]


def class_token(part: Part) -> Part:
    token = part.vectors[:, : part.vectors.shape[1] // 2]
    return part._replace(vectors=token / np.linalg.norm(token, axis=1, keepdims=True))


def outcomes(name: str, train: Part, test: Part) -> Outcomes:
    odds = None if name == "plain" else fit_head(*train[:2]).probabilities(test.vectors)
    return score_vectors(train.styles, *test[:2], *train[:2], odds)


def shown(value: float, low: float, high: float) -> str:
    return "{} ({} to {})".format(*percents([value, low, high]))


def resampled_errors(sets: list[Outcomes]) -> Floats:
    """Return the mean error of the sets, then that of 2,000 resamples, the same for every run."""
    rng, means = np.random.default_rng(0), []
    for found in sets:
        wrong = found.predicted != found.truth
        means.append([wrong.mean(), *rng.choice(wrong, (2000, len(wrong))).mean(axis=1)])
    return np.mean(means, axis=0)


def with_interval(values: Floats) -> str:
    return shown(values[0], *np.quantile(values[1:], (0.025, 0.975)))


def retrieval(names: list[str], runs: dict[str, list[Pair]]) -> None:
    found = {name: [outcomes(name, *pair) for pair in pairs] for name, pairs in runs.items()}
    print_header(["Set", "Run", "Top-1", "mAP", "Recall@5"])
    for index, data in enumerate(names):
        for name, sets in found.items():
            scores = summarise(sets[index])
            measures = (scores.accuracy, scores.map, scores.recall_at_k[5])
            print_row(data, name, *(shown(*astuple(measure)) for measure in measures))
    print_header(["Run", "Mean top-1", "Fewer errors than plain"])
    plain = resampled_errors(found["plain"])
    for name, sets in found.items():
        errors = resampled_errors(sets)
        print_row(name, with_interval(1 - errors), with_interval(1 - errors / plain))


def familiar(head: Head, gallery: Floats, queries: Floats) -> Floats:
    return familiarity(head.boosts * head.scores(queries), (queries @ gallery.T).max(axis=1))


def each_style_in_turn(train: Part, test: Part, plain: Pair, stranger: Floats) -> Floats:
    """Return a row for each style: the AUROC without it, then what five photos of it achieve."""
    rng, rows = np.random.default_rng(0), []
    for style in range(len(train.styles)):
        kept, own = train.labels != style, test.labels == style
        head = fit_head(train.vectors[kept], train.labels[kept])
        auroc = roc_auc_score(~own, familiar(head, train.vectors[kept], test.vectors))
        before = head.styles[head.probabilities(test.vectors).argmax(axis=1)] == test.labels
        kept[rng.choice(np.flatnonzero(~kept), 5, replace=False)] = True
        head = fit_head(train.vectors[kept], train.labels[kept], stranger)
        after = head.probabilities(test.vectors).argmax(axis=1) == test.labels
        known = recognised(head, train.vectors[kept], test.vectors[own])
        nearest = train.labels[kept][(plain[1].vectors @ plain[0].vectors[kept].T).argmax(axis=1)]
        lost = before[~own].mean() - after[~own].mean()
        recall = after[own].mean()
        lead = recall - (nearest[own] == style).mean()
        rows.append([auroc, recall, lead, (after[own] & known).mean(), lost])
    return np.array(rows)


def swapped_labels_found(train: Part) -> Mask:
    rng, size, styles = np.random.default_rng(0), len(train.labels), len(train.styles)
    swapped, labels = rng.choice(size, round(0.05 * size), replace=False), train.labels.copy()
    labels[swapped] = (labels[swapped] + rng.integers(1, styles, len(swapped))) % styles
    everything = np.arange(size)
    ridge = solve(Examples(train.vectors, everything, labels))
    scores = ridge.scores_without(everything, list(everything[:, None]))
    probabilities = calibrated_head(ridge, everything).calibrate(scores)
    listed = doubtful(label_support(probabilities, labels), labels)
    return np.isin(swapped, listed[: 2 * len(swapped)])


def binned_error(confidence: Floats, right: Mask) -> float:
    """Return the mean gap between confidence and accuracy, over ten bins of equal mass."""
    gaps = (confidence - right)[np.argsort(confidence)]
    return float(np.mean([abs(part.mean()) for part in np.array_split(gaps, 10)]))


def calibration_error(odds: list[Floats], truths: list[Ints]) -> Floats:
    """Return the `binned_error` of the pooled sets, then that of 2,000 resamples."""
    confidence = np.concatenate([part.max(axis=1) for part in odds])
    right = np.concatenate([part.argmax(axis=1) for part in odds]) == np.concatenate(truths)
    draws = np.random.default_rng(0).integers(len(right), size=(2000, len(right)))
    return np.array([binned_error(confidence[at], right[at]) for at in (slice(None), *draws)])


def share(hits: Mask) -> str:
    return shown(*astuple(proportion(int(hits.sum()), len(hits))))


def mean_of_styles(values: Floats) -> str:
    """The interval is Student's, over the styles."""
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return shown(values.mean(), low, min(high, 1))


def honesty(names: list[str], pairs: list[Pair], plain: list[Pair], stranger: Floats) -> None:
    few = ["Recall from five photos", "Its lead over plain", "And not unknown", "Other styles lose"]
    print_header(["Set", "Held-out AUROC", *few, "Swaps found"])
    odds = []
    for data, (train, test), reference in zip(names, pairs, plain, strict=True):
        head = fit_head(*train[:2])
        odds.append(head.probabilities(test.vectors))
        in_turn = map(mean_of_styles, each_style_in_turn(train, test, reference, stranger).T)
        print_row(data, *in_turn, share(swapped_labels_found(train)))
    error = calibration_error(odds, [test.labels for _, test in pairs])
    print(f"\nExpected calibration error, pooled: {with_interval(error)}")


def main(work: Path, *sets: Path) -> None:
    names = [data.name for data in sets]
    runs = {
        preset: [
            (embedded(s / "train", preset, work), embedded(s / "test", preset, work)) for s in sets
        ]
        for preset in (FLOAT, *PRESETS)
    }
    plain = [(class_token(train), class_token(test)) for train, test in runs[FLOAT]]
    retrieval(names, {"plain": plain} | runs)
    for preset in ("default", "accurate"):
        print(f"\nWith {preset}:")
        honesty(names, runs[preset], plain, stranger_vector(pretrained_encoder(preset)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
