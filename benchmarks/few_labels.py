"""Accuracy from a few labels, chosen by `suggest` or at random.

    python -m benchmarks.few_labels WORK ENCODER DATA/SET...

Labels are asked for five at a time, among 1,500 random photos of `train`. The head is scored on
`test`.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.commands import print_header, print_row
from benchmarks.vectors import Part, embedded
from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.calibration import calibrated_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.head import Head
from heritage_retrieval.classifier.instructive import most_instructive
from heritage_retrieval.classifier.ridge import solve
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.strangers import stranger_vector

POOL, AT_A_TIME, SEEDS = 1500, 5, range(5)


def head_of(train: Part, labelled: Ints, stranger: Floats) -> Head:
    rows = np.sort(labelled)
    ridge = solve(Examples(train.vectors, rows, train.labels[rows]))
    return calibrated_head(ridge, np.arange(len(rows)), np.zeros(len(rows), int), stranger)


def suggested(train: Part, order: Ints, count: int, stranger: Floats) -> Ints:
    labelled = order[:0]
    while len(labelled) < count:
        pool = order[~np.isin(order, labelled)][:POOL]
        vectors, scores = train.vectors[pool], np.empty((len(pool), 0))
        if len(labelled):
            scores = head_of(train, labelled, stranger).scores(vectors)
        chosen = most_instructive(vectors, train.vectors[labelled], scores, AT_A_TIME)
        labelled = np.append(labelled, pool[chosen])
    return labelled[:count]


def accuracy(head: Head, test: Part) -> float:
    named = head.styles[head.probabilities(test.vectors).argmax(axis=1)]
    return float((named == test.labels).mean())


def main(work: Path, encoder: str, sets: list[Path]) -> None:
    stranger = stranger_vector(pretrained_encoder(encoder))
    print_header(["Photo set", "4 suggested", "4 at random", "16 at random"])
    for data in sets:
        train, test = (embedded(data / part, encoder, work) for part in ("train", "test"))
        few, found = 4 * len(train.styles), []
        for seed in SEEDS:
            order = np.random.default_rng(seed).permutation(len(train.labels))
            choices = suggested(train, order, few, stranger), order[:few], order[: 4 * few]
            found.append([accuracy(head_of(train, rows, stranger), test) for rows in choices])
        print_row(f"`{data.name}`", *(f"{100 * mean:.1f}" for mean in np.mean(found, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], [Path(one) for one in sys.argv[3:]])
