"""Time ADLFIG's training against a stock Lightning script, and score both by Recall@1.

    python -m benchmarks.training_speed DATA [--set KEY=VALUE]...

DATA holds train/ and test/, each with one folder per style. Both sides train the same layers with
the same losses, optimiser, batch and epochs, and are timed from the files to the trained network.
On a CPU the stock script runs in float32; on a GPU both train the whole network in 16 bits.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pytorch_lightning as pl
import timm
import torch
from pytorch_metric_learning import distances, losses, miners, reducers
from safetensors.torch import load_file
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from heritage_retrieval.encoders.hub import model_folder
from heritage_retrieval.evaluation.outcomes import score_vectors
from heritage_retrieval.experiments.provenance import hardware
from heritage_retrieval.learning.recipe import Recipe, load_recipe
from heritage_retrieval.learning.training.adlfig import load_embedder, train_step
from heritage_retrieval.learning.training.hardware import device_of
from heritage_retrieval.learning.training.increment import for_this_machine
from heritage_retrieval.machine import cores
from heritage_retrieval.metrics.scores import summarise
from heritage_retrieval.progress import silent

TO_INPUT = [
    transforms.ToTensor(),
    transforms.Normalize(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD),
]


class Stock(pl.LightningModule):
    """The same model and losses, written the way Lightning's tutorials would."""

    def __init__(self, recipe: Recipe, classes: int) -> None:
        super().__init__()
        self.recipe = recipe
        self.resnet = timm.create_model(recipe.backbone.removeprefix("timm/"))
        if recipe.pretrained:
            weights = load_file(model_folder(recipe.backbone) / "model.safetensors")
            self.resnet.load_state_dict(weights)
        self.resnet.reset_classifier(0)
        if recipe.trained_blocks != "all":
            self.resnet.requires_grad_(False)
            stages = (getattr(self.resnet, f"layer{n}") for n in (1, 2, 3, 4))
            for block in [block for stage in stages for block in stage][-recipe.trained_blocks :]:
                block.requires_grad_(True)
        self.resnet.eval()
        self.embedding = nn.Linear(self.resnet.num_features, recipe.width, bias=False)
        self.classifier = nn.Linear(recipe.width, classes, bias=False)
        cosine = distances.CosineSimilarity()
        self.miner = miners.BatchHardMiner(distance=cosine)
        self.triplet = losses.TripletMarginLoss(
            recipe.margin, distance=cosine, reducer=reducers.MeanReducer()
        )

    def forward(self, photos: Tensor) -> Tensor:
        return F.normalize(self.embedding(self.resnet(photos)).float())

    def training_step(self, batch: list[Tensor], index: int) -> Tensor:
        embeddings, labels = self(batch[0]), batch[1]
        triplet = self.triplet(embeddings, labels, self.miner(embeddings, labels))
        return F.cross_entropy(self.classifier(self.recipe.scale * embeddings), labels) + triplet

    def configure_optimizers(self) -> tuple[list, list]:
        recipe = self.recipe
        groups = [
            {"params": [weights for weights in self.resnet.parameters() if weights.requires_grad]},
            {"params": [self.embedding.weight, self.classifier.weight]},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=recipe.weight_decay)
        steps = int(self.trainer.estimated_stepping_batches)
        rates = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, [recipe.backbone_rate, recipe.rate], steps, pct_start=0.1
        )
        return [optimiser], [{"scheduler": rates, "interval": "step"}]


def train_stock(folder: Path, recipe: Recipe) -> nn.Module:
    pl.seed_everything(recipe.seed, verbose=False)
    crop = transforms.RandomResizedCrop(recipe.side, scale=(recipe.crop**2, 1))
    photos = ImageFolder(
        folder, transforms.Compose([crop, transforms.RandomHorizontalFlip(), *TO_INPUT])
    )
    on_gpu = device_of(recipe).type != "cpu"
    loader = DataLoader(
        photos,
        recipe.batch,
        shuffle=True,
        # On a CPU, workers would only take cores from the network.
        num_workers=min(8, cores()) if on_gpu else 0,
        persistent_workers=on_gpu,
        pin_memory=on_gpu,
    )
    model = Stock(recipe, len(photos.classes))
    pl.Trainer(
        accelerator=device_of(recipe).type,
        devices=1,
        precision="bf16-mixed" if on_gpu else "32-true",
        max_epochs=recipe.epochs,
        barebones=True,
    ).fit(model, loader)
    return model


def train_ours(folder: Path, recipe: Recipe) -> nn.Module:
    paths, classes = zip(*ImageFolder(folder).samples, strict=True)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "model.safetensors")
        train_step(list(map(Path, paths)), [n + 1 for n in classes], None, out, recipe, silent)
        return load_embedder(out)


def score(model: nn.Module, data: Path, recipe: Recipe) -> dict[str, float]:
    device = device_of(recipe)
    model.eval().to(device)
    square = transforms.Resize((recipe.side, recipe.side), transforms.InterpolationMode.BICUBIC)
    sides = []
    for part in ("test", "train"):
        photos = ImageFolder(data / part, transforms.Compose([square, *TO_INPUT]))
        with torch.inference_mode():
            vectors = [model(batch.to(device)).cpu() for batch, _ in DataLoader(photos, 8)]
        sides += [torch.cat(vectors).numpy(), np.array(photos.targets)]
    scores = summarise(score_vectors(photos.classes, *sides)).to_json()
    return {"recall_at_1": scores["recall_at_k"]["1"], "map": scores["map"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    recipe = for_this_machine(load_recipe(["min_steps=0", *arguments.set]))
    folder = arguments.data / "train"
    seen = len(ImageFolder(folder)) * recipe.epochs
    if recipe.pretrained:  # Neither side should wait for the download.
        model_folder(recipe.backbone)
    models, results = {}, {}
    sides = {"ours": train_ours, "stock": train_stock}
    if device_of(recipe).type != "cpu":  # Whichever went first would pay for starting the GPU.
        for train in sides.values():
            train(folder, recipe.model_copy(update={"epochs": 1}))
    # Ours goes first, so that it is the one to pay for cold caches.
    for name, train in sides.items():
        started, cpu_started = time.perf_counter(), time.process_time()
        models[name] = train(folder, recipe)
        seconds = time.perf_counter() - started
        results[name] = {
            "seconds": seconds,
            "cpu_seconds": time.process_time() - cpu_started,
            "photos_per_second": seen / seconds,
        }
    for name, model in models.items():
        results[name] |= score(model, arguments.data, recipe)
    speedup = results["stock"]["seconds"] / results["ours"]["seconds"]
    about = {"epochs": recipe.epochs, "hardware": hardware(recipe)}
    print(json.dumps({**results, "speedup": speedup, **about}, indent=1))


if __name__ == "__main__":
    main()
