"""Fit the classifier that a run names. Classes count from 0, and each has a photo."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import ModelError
from heritage_retrieval.experiments.classical.cnn import train_cnn
from heritage_retrieval.experiments.classical.networks import CascadeNet, PatternNet, with_ones
from heritage_retrieval.experiments.classical.settings import Run
from heritage_retrieval.progress import Progress


class Fitted(NamedTuple):
    predict: Callable[[Floats], Ints]
    trainable: int
    stored: int = 0
    """Values of training descriptors that it keeps."""
    memory: int | None = None
    """The bytes that fitting needs, where they grow with the square of its size."""


def fit(rows: Floats, classes: Ints, run: Run, progress: Progress) -> Fitted:
    """Fit on centred rows with a total variance of 1, so that settings suit every descriptor."""
    mean, spread = rows.mean(axis=0, dtype=float), rows.var(axis=0, dtype=float).sum() ** 0.5 or 1
    fitted = _FITTERS[run.classifier]((rows - mean) / spread, classes, run, progress)
    return fitted._replace(predict=lambda queries: fitted.predict((queries - mean) / spread))


def _svm(rows: Floats, classes: Ints, run: Run, _: Progress) -> Fitted:
    model = SVC(C=1 / run.penalty, gamma=run.gamma).fit(rows, classes)
    trainable = model.dual_coef_.size + model.intercept_.size
    return Fitted(model.predict, trainable, model.support_vectors_.size)


def _knn(rows: Floats, classes: Ints, run: Run, _: Progress) -> Fitted:
    model = KNeighborsClassifier(min(run.neighbours, len(rows)), weights="distance")
    return Fitted(model.fit(rows, classes).predict, 0, rows.size)


def _elm(rows: Floats, classes: Ints, run: Run, _: Progress) -> Fitted:
    """A kernel extreme learning machine is kernel ridge regression to one-hot targets."""
    memory = _within_limit(3 * 8 * len(rows) ** 2, run, "The kernel matrix", "use fewer photos")
    model = KernelRidge(run.penalty, kernel="rbf", gamma=run.gamma).fit(rows, _one_hot(classes))
    return Fitted(lambda x: model.predict(x).argmax(1), model.dual_coef_.size, rows.size, memory)


def _patternnet(rows: Floats, classes: Ints, run: Run, progress: Progress) -> Fitted:
    network = PatternNet(with_ones(rows), _one_hot(classes), run.hidden, run.penalty)
    return _trained(network, run, "Scaled conjugate gradient", progress)


def _cascade(rows: Floats, classes: Ints, run: Run, progress: Progress) -> Fitted:
    network = CascadeNet(with_ones(rows), _one_hot(classes), run.hidden, run.penalty)
    memory = _within_limit(network.memory(), run, "Levenberg-Marquardt", "lower `hidden`")
    stage = f"Levenberg-Marquardt in {memory / 1e9:.2g} GB"
    return _trained(network, run, stage, progress)._replace(memory=memory)


def _cnn(rows: Floats, classes: Ints, run: Run, progress: Progress) -> Fitted:
    return Fitted(*train_cnn(rows, classes, run, progress))


def _trained(network: PatternNet | CascadeNet, run: Run, stage: str, progress: Progress) -> Fitted:
    weights = network.start(run.seed)
    try:
        for done, better in enumerate(islice(network.train(weights), run.epochs), 1):
            weights = better
            progress(stage, done, run.epochs)
    except np.linalg.LinAlgError as error:
        raise ModelError("The training step has no solution. Raise `penalty`.") from error
    return Fitted(lambda x: network.scores(weights, with_ones(x)).argmax(axis=1), len(weights))


def _within_limit(memory: int, run: Run, what: str, remedy: str) -> int:
    if memory > run.memory_gb * 1e9:
        raise ModelError(
            f"{what} needs {memory / 1e9:,.2f} GB, and `memory_gb` allows {run.memory_gb:g}. "
            f"Raise it with --set, or {remedy}."
        )
    return memory


def _one_hot(classes: Ints) -> Floats:
    return np.eye(classes.max() + 1)[classes]


_FITTERS = {
    "svm": _svm,
    "knn": _knn,
    "elm": _elm,
    "patternnet": _patternnet,
    "cascade": _cascade,
    "cnn": _cnn,
}
