"""Recognise how a data set lies on disk, and list its photos."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torchvision.datasets import CIFAR10, CIFAR100

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.training.inputs import TrainingInput
from heritage_retrieval.names import name_key
from heritage_retrieval.sources.fields import column_value
from heritage_retrieval.sources.listing import NO_METADATA, Listing, Skipped
from heritage_retrieval.sources.read import read_source

TRAIN, VALIDATION, TEST = "train", "validation", "test"
_PARTS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


class LabelledPhoto(NamedTuple):
    source: TrainingInput
    style: str
    part: str
    metadata: Mapping[str, str] = NO_METADATA
    site: str | None = None
    """What the photos of one site share."""


class Layout(NamedTuple):
    labelled: list[LabelledPhoto]
    skipped: list[Skipped]
    benchmark: Path | None = None
    """The folder of a published set, which is taken as it is, repeated photos included."""


def read_layout(source: Path) -> Layout:
    """List a benchmark, `train/` and `test/` folders, a folder of styles, or a manifest."""
    if not source.is_dir():
        return _listed([(read_source(source), None)])
    for folder in (source, *sorted(path for path in source.iterdir() if path.is_dir())):
        for marker, reader in _BENCHMARKS.items():
            if (folder / marker).is_file():
                try:
                    return Layout(list(reader(folder)), [], folder)
                except (OSError, ValueError, LookupError, RuntimeError) as error:
                    raise InputError(
                        f"The benchmark in {folder} is incomplete or damaged ({error}). "
                        "Unpack its archive again."
                    ) from error
    parts = [
        (folder, _PARTS[name_key(folder.name)])
        for folder in sorted(source.iterdir())
        if folder.is_dir() and name_key(folder.name) in _PARTS
    ]
    if any(part == TRAIN for _, part in parts):
        return _listed([(read_source(folder), part) for folder, part in parts])
    return _listed([(read_source(source), TRAIN)])


def _listed(listings: list[tuple[Listing, str | None]]) -> Layout:
    layout = Layout([], [])
    for listing, folder_part in listings:
        layout.skipped.extend(listing.skipped)
        for item in listing.items:
            split = folder_part or column_value(item.metadata, "split") or TRAIN
            if name_key(split) not in _PARTS:
                raise InputError(
                    f"{item.path} has the split '{split}'. Use train, validation or test."
                )
            if item.style is None:
                layout.skipped.append(Skipped(item.path, "it has no style"))
                continue
            part = _PARTS[name_key(split)]
            layout.labelled.append(
                LabelledPhoto(Path(item.path), item.style, part, item.metadata, item.site_key)
            )
    return layout


def _cub(folder: Path) -> Iterator[LabelledPhoto]:
    def table(name: str) -> dict[str, str]:
        lines = (folder / f"{name}.txt").read_text("utf-8").splitlines()
        return dict(line.split(maxsplit=1) for line in lines if line)

    names, classes = table("classes"), table("image_class_labels")
    is_training = table("train_test_split")
    for number, path in table("images").items():
        part = TRAIN if is_training[number] == "1" else TEST
        yield LabelledPhoto(folder / "images" / path, names[classes[number]], part)


def _cifar_pickles(folder: Path) -> Iterator[LabelledPhoto]:
    """torchvision unpickles a file only if its checksum is the published one."""
    kind = CIFAR10 if (folder / "batches.meta").exists() else CIFAR100
    here = type(kind.__name__, (kind,), {"base_folder": folder.name})
    for part in (TRAIN, TEST):
        cifar = here(folder.parent, train=part == TRAIN)
        for pixels, target in zip(cifar.data, cifar.targets, strict=True):
            yield LabelledPhoto(pixels, cifar.classes[target], part)


def _cifar_binary(folder: Path) -> Iterator[LabelledPhoto]:
    """A record is its label, after the coarse one in CIFAR-100, and three 32 x 32 planes."""
    if (folder / "batches.meta.txt").exists():
        names, label_bytes = "batches.meta.txt", 1
        files = {f"data_batch_{n}": TRAIN for n in range(1, 6)} | {"test_batch": TEST}
    else:
        names, label_bytes, files = "fine_label_names.txt", 2, {"train": TRAIN, "test": TEST}
    styles = (folder / names).read_text("utf-8").split()
    for name, part in files.items():
        for record in np.fromfile(folder / f"{name}.bin", np.uint8).reshape(-1, label_bytes + 3072):
            pixels = record[label_bytes:].reshape(3, 32, 32).transpose(1, 2, 0)
            yield LabelledPhoto(pixels, styles[record[label_bytes - 1]], part)


_BENCHMARKS = {
    "image_class_labels.txt": _cub,
    "batches.meta": _cifar_pickles,
    "meta": _cifar_pickles,
    "batches.meta.txt": _cifar_binary,
    "fine_label_names.txt": _cifar_binary,
}
