"""The texture paper's CNN, which it does not describe: two convolutions along the descriptor."""

from collections.abc import Callable

import torch
from torch import nn

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.experiments.classical.settings import Run
from heritage_retrieval.learning.recipe import Schedule, load_recipe
from heritage_retrieval.learning.training.classifier import fit_classifier
from heritage_retrieval.progress import Progress
from heritage_retrieval.settings.reading import parse

_SCHEDULE = {
    "batch": 32,
    "rate": 3e-3,
    "min_steps": 100,
    "accelerator": "cpu",
    "precision": "32-true",
}


def train_cnn(
    rows: Floats, classes: Ints, run: Run, progress: Progress
) -> tuple[Callable[[Floats], Ints], int]:
    """Return the function that names classes, and the number of weights."""
    length = rows.shape[1]
    torch.manual_seed(run.seed)
    model = nn.Sequential(
        nn.Unflatten(1, (1, length)),
        nn.Conv1d(1, run.hidden, 5, stride=2, padding=2),
        nn.ReLU(),
        nn.Conv1d(run.hidden, run.hidden, 5, stride=2, padding=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(run.hidden * -(-length // 4), int(classes.max()) + 1),
    )

    def inputs(descriptors: Floats) -> Floats:
        return (descriptors * length**0.5).astype("f4")  # Each value then has a variance near 1.

    def predict(queries: Floats) -> Ints:
        with torch.inference_mode():
            batches = torch.from_numpy(inputs(queries)).split(256)
            return torch.cat([model(batch).argmax(dim=1) for batch in batches]).numpy()

    own = {"seed": run.seed, "epochs": run.epochs}
    schedule = parse(Schedule, load_recipe().only(Schedule) | _SCHEDULE | own)
    fit_classifier(model, inputs(rows), classes, schedule, progress)
    return predict, sum(weights.numel() for weights in model.parameters())
