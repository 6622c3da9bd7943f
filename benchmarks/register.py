"""Register 100 photos of a new style, beside avalanche-lib's LwF strategy on ResNet50.

    python -m benchmarks.register WORK SET

SET has train/ and test/. Both sides know all styles but the largest, then learn 100 photos of that
one, and are scored on all of test/. LwF starts from ImageNet weights and a linear classifier that
is fitted to the old styles once and kept in WORK. Its time is that of `strategy.train` alone, on
photos that are decoded already; ours is that of the whole command in a new process.
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import timm
import torch
from avalanche.benchmarks import nc_benchmark
from avalanche.training import LwF
from avalanche.training.plugins import EvaluationPlugin
from PIL import Image
from sklearn.linear_model import LogisticRegression
from torch.utils.data import TensorDataset

from benchmarks.commands import heritage, percents, print_header, print_row

PHOTOS, EPOCHS = 100, 10


def photos_in(
    folders: list[Path], model: torch.nn.Module, most: int | None = None
) -> TensorDataset:
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    listed = [(p, n) for n, folder in enumerate(folders) for p in sorted(folder.iterdir())[:most]]
    pixels = torch.stack([prepare(Image.open(path).convert("RGB")) for path, _ in listed])
    photos = TensorDataset(pixels, torch.tensor([label for _, label in listed]))
    photos.targets = photos.tensors[1].tolist()
    return photos


@torch.no_grad()
def outputs(model: torch.nn.Module, photos: TensorDataset) -> np.ndarray:
    return torch.cat([model.eval()(batch) for batch in photos.tensors[0].split(16)]).numpy()


def knowing_old_styles(old: list[Path], saved: Path) -> torch.nn.Module:
    model = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0)
    if not saved.exists():
        photos = photos_in(old, model)
        fitted = LogisticRegression(max_iter=1000).fit(outputs(model, photos), photos.targets)
        np.savez(saved, weight=fitted.coef_, bias=fitted.intercept_)
    model.reset_classifier(len(old) + 1)
    with np.load(saved) as fitted:
        for name in ("weight", "bias"):
            getattr(model.fc, name).data[:-1] = torch.from_numpy(fitted[name])
    return model


def lwf(styles: list[Path], test: Path, work: Path) -> tuple[float, list[float]]:
    torch.manual_seed(0)
    model = knowing_old_styles(styles[:-1], work / "classifier.npz")
    train, held_out = (
        photos_in(styles, model, PHOTOS),
        photos_in([test / s.name for s in styles], model),
    )
    first, second = nc_benchmark(
        train, held_out, 2, task_labels=False, shuffle=False, per_exp_classes={1: 1}
    ).train_stream
    assert len(second.dataset) == PHOTOS
    strategy = LwF(
        model=model,
        optimizer=torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9),
        criterion=torch.nn.CrossEntropyLoss(),
        alpha=1,
        temperature=2,
        train_mb_size=16,
        train_epochs=0,
        evaluator=EvaluationPlugin(),
    )
    strategy.train(first)  # No epoch runs; the model becomes the teacher of the old styles.
    strategy.train_epochs, began = EPOCHS, time.perf_counter()
    strategy.train(second)
    seconds, truth = time.perf_counter() - began, np.array(held_out.targets)
    right, new = outputs(model, held_out).argmax(axis=1) == truth, truth == len(styles) - 1
    return seconds, [right.mean(), right[~new].mean(), right[new].mean()]


def ours(styles: list[Path], test: Path, work: Path) -> tuple[float, list[float]]:
    base, home, times = work / "old-styles", work / "registered", []
    if not base.exists():
        for style in styles[:-1]:
            heritage(base, "register", style.name, style)
    for _ in range(3):
        shutil.rmtree(home, ignore_errors=True)
        new = sorted(styles[-1].iterdir())[:PHOTOS]
        times.append(
            heritage(shutil.copytree(base, home), "register", styles[-1].name, *new).seconds
        )
    report = heritage(home, "report", test).output
    *old, last = (report["per_style"][style.name] for style in styles)
    recall = np.average([s["recall"] for s in old], weights=[s["support"] for s in old])
    return median(times), [report["accuracy"], recall, last["recall"]]


def main(work: Path, photos: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    styles = sorted((photos / "train").iterdir(), key=lambda style: len(list(style.iterdir())))
    results = {side.__name__: side(styles, photos / "test", work) for side in (ours, lwf)}
    print_header(["Run", "Seconds", "Top-1", "Old styles", styles[-1].name])
    for name, (seconds, shares) in results.items():
        print_row(name, f"{seconds:.2f}", *percents(shares))
    print(f"\n{results['lwf'][0] / results['ours'][0]:.0f} times as fast")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
