"""The readable photos of a study, split once, with their classes numbered in learning order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from heritage_retrieval.arrays import Ints, Mask
from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.experiments.attributes import attribute_columns
from heritage_retrieval.experiments.layouts import (
    TEST,
    TRAIN,
    VALIDATION,
    LabelledPhoto,
    read_layout,
)
from heritage_retrieval.experiments.study import Protocol
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.learning.training.inputs import TrainingInput, content_hash, fingerprint
from heritage_retrieval.names import name_key, suggestion, tidy
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.embedding import photo_hash
from heritage_retrieval.sources.listing import Skipped
from heritage_retrieval.sources.locate import existing
from heritage_retrieval.sources.splits import held_out
from heritage_retrieval.workers import in_parallel

TINY = 32
"""The side of a CIFAR image. Photos no larger are stored at this size and enlarged on use."""
_WHAT_GOES_WHERE = (
    "--data takes a folder with one subfolder per style, one with train/ and test/ (and valid/, as "
    "CINIC-10 unpacks), a manifest, or CIFAR or CUB-200 unpacked. "
    "--download cifar10 or cifar100 fetches and unpacks CIFAR there."
)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    photos: list[TrainingInput]
    photos_hash: str
    attributes: list[tuple[str, list[str]]]
    """Each attribute's name and values. The first is the style."""
    labels: Ints
    """(photos, attributes): positions among those values, or -1 for a blank."""
    sites: Ints
    """Each photo's site, numbered from 1, or 0 for none."""
    is_query: Mask
    is_validation: Mask
    """Photos that steer training, if the protocol has any."""
    is_tiny: bool
    validation_is_test: bool
    """The data have a validation part but no test part, so the one stands in for the other."""
    skipped: list[Skipped]

    @property
    def styles(self) -> list[str]:
        return self.attributes[0][1]

    @property
    def is_gallery(self) -> Mask:
        """The photos that are trained on and retrieved."""
        return ~(self.is_query | self.is_validation)

    @property
    def hash(self) -> str:
        """Covers the photos' contents, their labels and the split."""
        labels, split = self.labels.tolist(), self.is_query.tolist()
        return fingerprint(self.photos_hash, self.attributes, labels, split)

    def describe(self) -> dict[str, object]:
        return {
            "hash": self.hash,
            "gallery": int(self.is_gallery.sum()),
            "queries": int(self.is_query.sum()),
            "skipped": len(self.skipped),
            "validation_is_test": self.validation_is_test,
        }

    def capped(self, per_class: int | None, seed: int) -> Self:
        """Keep at most so many photos of each class in each part, drawn by the seed."""
        if per_class is None:
            return self
        groups = 4 * self.labels[:, 0] + 2 * self.is_query + self.is_validation
        order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
        places = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
        kept = np.sort(order[places < per_class])
        return replace(
            self,
            photos=[self.photos[row] for row in kept],
            photos_hash=fingerprint(self.photos_hash, kept.tolist()),
            labels=self.labels[kept],
            sites=self.sites[kept],
            is_query=self.is_query[kept],
            is_validation=self.is_validation[kept],
        )


def load_dataset(source: Path, protocol: Protocol, progress: Progress) -> Dataset:
    try:
        source = Path(existing(source))
    except InputError as error:
        raise InputError(f"{error} {_WHAT_GOES_WHERE}") from error
    labelled, skipped, benchmark = read_layout(source)
    # Of two copies, the one kept is for training: a query must not find itself.
    labelled.sort(key=lambda photo: (TRAIN, VALIDATION, TEST).index(photo.part))
    hashed, is_tiny = _readable(labelled, skipped, progress, keep_copies=bool(benchmark))
    if len({name_key(photo.style) for photo, _ in hashed}) < 2:
        raise InputError(
            f"{source} has readable photos of fewer than two styles. {_WHAT_GOES_WHERE}"
        )
    seed, watched = protocol.split_seed, protocol.watched_share()
    labelled = [photo for photo, _ in hashed]
    validation_is_test = {photo.part for photo in labelled} - {TRAIN} == {VALIDATION}
    if validation_is_test:  # As in ImageNet.
        labelled = [p._replace(part=TEST) if p.part == VALIDATION else p for p in labelled]
    labelled = _with_part(labelled, TEST, protocol.test_share, seed)
    held = [protocol.queries, *([VALIDATION] if watched else [])]
    if VALIDATION in held:
        labelled = _with_part(labelled, VALIDATION, watched or protocol.test_share, seed)
    used = [i for i, photo in enumerate(labelled) if photo.part in (TRAIN, *held)]
    labelled = [labelled[i] for i in used]
    parts = np.array([photo.part for photo in labelled])
    is_query, is_validation = parts == protocol.queries, (parts == VALIDATION) & bool(watched)
    if missing := [part for part in held if part not in parts]:
        raise InputError(
            f"No photo of {source} can be held out as a {missing[0]} photo. "
            "Add more of each style, from different sites if subfolders or a manifest name them."
        )
    columns = [
        ("style", [photo.style for photo in labelled]),
        *attribute_columns(labelled, protocol),
    ]
    attributes = [(name, _distinct(cells)) for name, cells in columns]
    attributes[0] = ("style", _in_order(attributes[0][1], protocol.class_order or []))
    labels = np.column_stack(
        [
            _numbered(cells, known)
            for (_, cells), (_, known) in zip(columns, attributes, strict=True)
        ]
    )
    if untaught := sorted(set(labels[:, 0]) - set(labels[parts == TRAIN, 0])):
        style, trained = attributes[0][1][untaught[0]], _distinct(_training_styles(labelled))
        raise InputError(
            f"The style '{style}' has no training photo.{suggestion(style, trained)} "
            "Add some, or remove the style."
        )
    name = tidy((benchmark or source).name if source.is_dir() else source.stem)
    photos, photos_hash = (
        [photo.source for photo in labelled],
        fingerprint([hashed[i][1] for i in used]),
    )
    return Dataset(
        name,
        photos,
        photos_hash,
        attributes,
        labels,
        _site_numbers(labelled),
        is_query,
        is_validation,
        is_tiny,
        validation_is_test,
        skipped,
    )


def _site_numbers(labelled: list[LabelledPhoto]) -> Ints:
    numbers: dict[str | None, int] = {None: 0}
    return np.array([numbers.setdefault(photo.site, len(numbers)) for photo in labelled])


def _training_styles(labelled: list[LabelledPhoto]) -> list[str]:
    return [photo.style for photo in labelled if photo.part == TRAIN]


def _readable(
    labelled: list[LabelledPhoto], skipped: list[Skipped], progress: Progress, *, keep_copies: bool
) -> tuple[list[tuple[LabelledPhoto, str]], bool]:
    """Return the photos that decode, with their hashes, and whether all are tiny.

    The others are added to `skipped`.
    """
    sides: set[int] = set()

    def check(photo: TrainingInput) -> str:
        if not isinstance(photo, Path):
            sides.update(photo.shape[:2])
            return content_hash(photo)
        sides.update(read_photo(photo, TINY + 1).size)
        return photo_hash(photo)

    kept: list[tuple[LabelledPhoto, str]] = []
    first: dict[str, LabelledPhoto] = {}
    results = in_parallel(check, [photo.source for photo in labelled])
    for done, (photo, result) in enumerate(zip(labelled, results, strict=True), 1):
        progress("Checking photos", done, len(labelled))
        if isinstance(result, PhotoError):
            skipped.append(Skipped(str(photo.source), str(result)))
        elif keep_copies or first.setdefault(result, photo) is photo:
            kept.append((photo, result))
        else:
            skipped.append(Skipped(str(photo.source), f"a copy of {first[result].source}"))
    return kept, max(sides, default=0) <= TINY


def _with_part(
    labelled: list[LabelledPhoto], part: str, share: float, seed: int
) -> list[LabelledPhoto]:
    """Cut `part` out of the training photos, in whole sites, unless the data come with it."""
    if any(photo.part == part for photo in labelled):
        return labelled
    numbers: dict[str | int, int] = {}
    training = (photo for photo in labelled if photo.part == TRAIN)
    groups = [numbers.setdefault(p.site or row, len(numbers)) for row, p in enumerate(training)]
    styles = [name_key(style) for style in _training_styles(labelled)]
    moved = iter(held_out(styles, groups, share, seed))
    return [p._replace(part=part) if p.part == TRAIN and next(moved) else p for p in labelled]


def _distinct(cells: list[str]) -> list[str]:
    """Return the first spelling of each value, in alphabetical order."""
    spellings = {name_key(cell): cell for cell in reversed(cells) if cell}
    return [spellings[key] for key in sorted(spellings)]


def _numbered(cells: list[str], known: list[str]) -> list[int]:
    position = {name_key(value): index for index, value in enumerate(known)}
    return [position.get(name_key(cell), -1) for cell in cells]


def _in_order(styles: list[str], first: Sequence[str]) -> list[str]:
    positions = _numbered(list(first), styles)
    if -1 in positions:
        name = first[positions.index(-1)]
        raise InputError(f"class_order names no style with '{name}'.{suggestion(name, styles)}")
    return list(dict.fromkeys([*(styles[position] for position in positions), *styles]))
