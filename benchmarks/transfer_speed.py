"""Time `resnet50-b` against a stock Lightning script, and score both by test accuracy.

    python -m benchmarks.transfer_speed DATA [--training N] [--epochs N] [--set KEY=VALUE]...

DATA holds train/, valid/ and test/, each with one folder per class. Both sides train the same
layers on the same photos, with the same optimiser, batch and precision. Each validates after every
epoch and keeps its best one, and is timed from the files to the trained network.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

import pytorch_lightning as pl
import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.provenance import hardware
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.experiments.transfer.executor import train
from heritage_retrieval.experiments.transfer.features import prepare
from heritage_retrieval.experiments.transfer.model import new_model
from heritage_retrieval.experiments.transfer.settings import Run
from heritage_retrieval.learning.training.hardware import autocast, device_of, precision_of
from heritage_retrieval.progress import silent


class Stock(pl.LightningModule):
    """A frozen ResNet50 under two dense layers, as Lightning's transfer tutorial builds it."""

    def __init__(self, run: Run, classes: int) -> None:
        super().__init__()
        self.rate = run.rate
        self.resnet = timm.create_model(run.network)
        self.resnet.load_state_dict(load_file(model_folder(run.weights) / "model.safetensors"))
        self.resnet.reset_classifier(0)
        self.resnet.requires_grad_(False).eval()
        hidden = nn.Linear(self.resnet.num_features, run.dense[0])
        self.head = nn.Sequential(hidden, nn.ReLU(), nn.Linear(run.dense[0], classes))

    def forward(self, photos: Tensor) -> Tensor:
        with torch.no_grad():
            features = self.resnet(photos)
        return self.head(features)

    def training_step(self, batch: list[Tensor], index: int) -> Tensor:
        return F.cross_entropy(self(batch[0]), batch[1])

    def validation_step(self, batch: list[Tensor], index: int) -> None:
        self.log("accuracy", (self(batch[0]).argmax(1) == batch[1]).float().mean())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.head.parameters(), self.rate)


def photos_in(folder: Path, run: Run) -> ImageFolder:
    enlarge = transforms.Resize((run.side, run.side), transforms.InterpolationMode.BICUBIC)
    steps = [enlarge, transforms.ToTensor(), lambda photo: F.layer_norm(photo, photo.shape)]
    return ImageFolder(folder, transforms.Compose(steps))


def train_stock(data: Path, run: Run, scratch: Path) -> nn.Module:
    pl.seed_everything(run.seed, verbose=False)
    training, validation = (photos_in(data / part, run) for part in ("train", "valid"))
    model = Stock(run, len(training.classes))
    best = pl.callbacks.ModelCheckpoint(scratch, monitor="accuracy", mode="max")
    pl.Trainer(
        accelerator=device_of(run).type,
        devices=1,
        precision=precision_of(run),
        max_epochs=run.epochs,
        num_sanity_val_steps=0,
        callbacks=[best],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(model, DataLoader(training, run.batch, shuffle=True), DataLoader(validation, run.batch))
    model.load_state_dict(torch.load(best.best_model_path)["state_dict"])
    return model


def train_ours(data: Path, run: Run, scratch: Path) -> nn.Module:
    dataset = load_dataset(data, load_study("transfer").protocol, silent)
    model = new_model(run, len(dataset.styles))
    running, inputs = prepare(model, dataset, run, scratch, silent)
    epochs = train(running, dataset, inputs.rows, run, None, silent)
    assert len(epochs) == run.epochs, "stopping early would not be a fair race"
    return model


def accuracy(model: nn.Module, folder: Path, run: Run) -> float:
    device, photos = device_of(run), photos_in(folder, run)
    model.eval().to(device, memory_format=torch.channels_last)
    with torch.no_grad(), autocast(run):
        named = [model(batch.to(device)).argmax(1).cpu() for batch, _ in DataLoader(photos, 8)]
    return float((torch.cat(named) == torch.tensor(photos.targets)).float().mean())


def copy_some(data: Path, counts: dict[str, int], to: Path) -> None:
    """Copy the first photos of each class, so many in all for each part and at least one."""
    for part, count in counts.items():
        folders = sorted((data / part).iterdir())
        for folder in folders:
            (to / part / folder.name).mkdir(parents=True)
            for photo in sorted(folder.iterdir())[: max(1, count // len(folders))]:
                shutil.copy(photo, to / part / folder.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--training", type=int, default=500, metavar="N")
    parser.add_argument("--epochs", type=int, default=10, metavar="N")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    settings = [f"epochs={arguments.epochs}", f"patience={arguments.epochs}", *arguments.set]
    run = load_study("transfer", settings).runs["resnet50-b"]
    model_folder(run.weights)
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        some = Path(scratch, "photos")
        # The study's loader needs a test part. Its one photo of each class is charged to ours.
        counts = {"train": arguments.training, "valid": arguments.training // 7, "test": 1}
        copy_some(arguments.data, counts, some)
        # Ours goes first, so that it is the one to pay for cold caches.
        for name, trained in {"ours": train_ours, "stock": train_stock}.items():
            started = time.perf_counter()
            model = trained(some, run, Path(scratch, name))
            seconds = time.perf_counter() - started
            test = arguments.data / "test"
            results[name] = {"seconds": seconds, "accuracy": accuracy(model, test, run)}
    speedup = results["stock"]["seconds"] / results["ours"]["seconds"]
    print(json.dumps({**results, "speedup": speedup, "hardware": hardware(run)}, indent=1))


if __name__ == "__main__":
    main()
