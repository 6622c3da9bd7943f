"""Find the mistakes in what a run names, before anything is trained."""

import inspect

import torch
from torch.nn import functional as F

from heritage_retrieval.encoders import presets
from heritage_retrieval.encoders.hub import PINS
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments.compare.frozen_learners import AnalyticLearner, FrozenLearner
from heritage_retrieval.experiments.compare.learner import StudyLearner
from heritage_retrieval.experiments.compare.network_learner import NetworkLearner
from heritage_retrieval.experiments.compare.settings import BACKBONE, Run
from heritage_retrieval.learning.training.custom import CustomLoss, imported
from heritage_retrieval.learning.training.increment import for_this_machine
from heritage_retrieval.learning.training.network import new_network

LEARNERS: dict[str, type[StudyLearner]] = {
    "network": NetworkLearner,
    "frozen": FrozenLearner,
    "analytic": AnalyticLearner,
}


def learner_of(run: Run) -> tuple[type[StudyLearner], dict]:
    """Return the run's learner and its `init_args`, or raise `InputError` if they do not fit."""
    if isinstance(run.learner, str):
        return LEARNERS[run.learner], {}
    path, arguments = run.learner.class_path, run.learner.init_args
    found = imported(path)
    if not (inspect.isclass(found) and issubclass(found, StudyLearner)):
        raise InputError(
            f"'{path}' is not a learner. Name a subclass of {StudyLearner.__module__}.StudyLearner."
        )
    if missing := sorted(found.__abstractmethods__):
        raise InputError(f"The learner '{path}' must define {' and '.join(missing)}.")
    try:
        inspect.signature(found).bind("context", "run", **arguments)
    except TypeError as error:
        raise InputError(
            f"Cannot build '{path}' ({error}). A learner takes context, run and its init_args."
        ) from error
    return found, arguments


def check_models(run: Run) -> None:
    """Load the models whose names may be mistyped. The package's own can wait for their run."""
    if run.encoder != BACKBONE and presets.resolve(run.encoder).source not in PINS:
        pretrained_encoder(run.encoder)
    if run.backbone not in PINS:
        new_network(for_this_machine(run))


def check_loss(run: Run, classes: int) -> None:
    """Try the imported loss and its miner on a made-up batch."""
    if run.loss is None:
        return
    width = new_network(for_this_machine(run)).head.centres.shape[1]
    embeddings = F.normalize(torch.randn(run.batch, width, requires_grad=True))
    loss = CustomLoss(run.loss, run.miner, classes, width)
    if not loss(embeddings, torch.arange(run.batch) // 2 % classes).requires_grad:
        raise InputError(
            f"The loss '{run.loss.class_path}' has no gradient, so it would teach nothing. "
            "Compute it from the embeddings with torch, without detach() or item()."
        )
