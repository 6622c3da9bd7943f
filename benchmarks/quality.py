"""The presets beside float32 and beside plain cosine neighbours, with "unknown" and `audit`.

    python -m benchmarks.quality WORK UNRELATED SET...

Each SET has train/ and test/. UNRELATED has subfolders of photos of other subjects; one named
`buildings` is left out. "Plain" is the float32 class token of DINOv2-small with cosine neighbours.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.commands import percents, print_header, print_row
from benchmarks.vectors import FLOAT, Part, embedded
from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.learning.calibration import calibrated_head
from heritage_retrieval.learning.head import Head, familiarity, fit_head
from heritage_retrieval.learning.ridge import solve
from heritage_retrieval.learning.sums import Examples
from heritage_retrieval.metrics.scores import summarise
from heritage_retrieval.reports.audit import doubtful
from heritage_retrieval.reports.outcomes import score_vectors

Pair = tuple[Part, Part]


def class_token(part: Part) -> Part:
    token = part.vectors[:, : part.vectors.shape[1] // 2]
    return part._replace(vectors=token / np.linalg.norm(token, axis=1, keepdims=True))


def retrieval(name: str, pairs: list[Pair]) -> None:
    cells, tops = [], []
    for train, test in pairs:
        odds = None if name == "plain" else fit_head(*train[:2]).probabilities(test.vectors)
        found = summarise(score_vectors(train.styles, *test[:2], *train[:2], odds)).to_json()
        shares = [found["accuracy"], found["map"], found["recall_at_k"]["5"]]
        cells.append(" / ".join(percents(shares)))
        tops.append(found["accuracy"])
    print_row(name, *cells, *percents([float(np.mean(tops))]))


def familiar(head: Head, gallery: Floats, queries: Floats) -> Floats:
    return familiarity(head.scores(queries), (queries @ gallery.T).max(axis=1))


def each_style_in_turn(train: Part, test: Part, plain: Pair) -> list[float]:
    """Return the mean AUROC with a style held out, then what five photos of it achieve."""
    rng, rows = np.random.default_rng(0), []
    for style in range(len(train.styles)):
        kept, own = train.labels != style, test.labels == style
        head = fit_head(train.vectors[kept], train.labels[kept])
        auroc = roc_auc_score(~own, familiar(head, train.vectors[kept], test.vectors))
        before = head.styles[head.probabilities(test.vectors).argmax(axis=1)] == test.labels
        kept[rng.choice(np.flatnonzero(~kept), 5, replace=False)] = True
        odds = fit_head(train.vectors[kept], train.labels[kept]).probabilities(test.vectors)
        after = odds.argmax(axis=1) == test.labels
        nearest = train.labels[kept][(plain[1].vectors @ plain[0].vectors[kept].T).argmax(axis=1)]
        lost = before[~own].mean() - after[~own].mean()
        rows.append([auroc, after[own].mean(), (nearest[own] == style).mean(), lost])
    return np.mean(rows, axis=0).tolist()


def swapped_labels_found(train: Part) -> float:
    rng, size, styles = np.random.default_rng(0), len(train.labels), len(train.styles)
    swapped, labels = rng.choice(size, round(0.05 * size), replace=False), train.labels.copy()
    labels[swapped] = (labels[swapped] + rng.integers(1, styles, len(swapped))) % styles
    everything = np.arange(size)
    ridge = solve(Examples(train.vectors, everything, labels))
    scores = ridge.scores_without(everything, list(everything[:, None]))
    listed = doubtful(calibrated_head(ridge, everything).calibrate(scores), labels)
    return float(np.isin(swapped, listed[: 2 * len(swapped)]).mean())


def calibration_error(odds: list[Floats], truths: list[Ints]) -> float:
    confidence = np.concatenate([part.max(axis=1) for part in odds])
    right = np.concatenate([part.argmax(axis=1) for part in odds]) == np.concatenate(truths)
    bins = np.array_split(np.argsort(confidence), 10)
    return float(np.mean([abs(confidence[b].mean() - right[b].mean()) for b in bins]))


def main(work: Path, unrelated: Path, *sets: Path) -> None:
    runs = {
        preset: [
            (embedded(s / "train", preset, work), embedded(s / "test", preset, work)) for s in sets
        ]
        for preset in (FLOAT, "default", "fast")
    }
    plain = [(class_token(train), class_token(test)) for train, test in runs[FLOAT]]
    print_header(["Top-1 / mAP / Recall@5", *(data.name for data in sets), "Mean top-1"])
    for name, pairs in ({"plain": plain} | runs).items():
        retrieval(name, pairs)

    others = embedded(unrelated, "default", work)
    strangers = others.vectors[np.array(others.styles)[others.labels] != "buildings"]
    few = ["Recall from five photos", "The same, plain", "Other styles lose"]
    print_header(
        ["Set", "Unrelated refused", "Known refused", "Held-out AUROC", *few, "Swaps found"]
    )
    odds = []
    for data, (train, test), reference in zip(sets, runs["default"], plain, strict=True):
        head = fit_head(*train[:2])
        odds.append(head.probabilities(test.vectors))
        refused = [
            (familiar(head, train.vectors, queries) < head.familiar_from).mean()
            for queries in (strangers, test.vectors)
        ]
        shares = [
            *refused,
            *each_style_in_turn(train, test, reference),
            swapped_labels_found(train),
        ]
        print_row(data.name, *percents(shares))
    error = calibration_error(odds, [test.labels for _, test in runs["default"]])
    print(f"\nExpected calibration error, pooled: {error:.3f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
