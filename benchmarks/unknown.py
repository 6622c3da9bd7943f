"""How often "unknown" is right, and how well confidence matches accuracy.

    python -m benchmarks.unknown WORK DATA [ENCODER]

DATA holds the sets indian-styles, nepal-temples, arch-styles25 and corel1k, each with train/ and
test/, and india-monuments with its catalogue. The other subjects are Corel's, less its buildings.
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.commands import percents, print_header, print_row
from benchmarks.vectors import cached_vectors
from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.classifier.calibration import calibrated_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.head import Head
from heritage_retrieval.classifier.ridge import solve
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.strangers import stranger_vector
from heritage_retrieval.images.decode import read_photo
from heritage_retrieval.images.prepare import PREVIEW_SIDE

SETS = ("indian-styles", "nepal-temples", "arch-styles25")
STUPAS = ("Bouddanath", "Swyambunath")
CROPPED, CROPS, DRAWS = 8, 4, 10


class Photos(NamedTuple):
    vectors: Floats
    styles: np.ndarray
    sites: Ints
    """The monument, or for crops the original, numbered from 1."""

    def part(self, chosen: Ints | Mask) -> "Photos":
        return Photos(self.vectors[chosen], self.styles[chosen], self.sites[chosen])


Split = tuple[Photos, Photos]
"""A collection, and new photos of its styles."""


def recognised(head: Head, gallery: Floats, queries: Floats) -> Mask:
    return head.recognises(head.scores(queries), (queries @ gallery.T).max(axis=1))


def with_crops(photo: Image.Image, rng: np.random.Generator) -> Iterator[Image.Image]:
    yield photo
    for size in rng.uniform(0.6, 0.85, CROPS):
        corner = rng.uniform(0, 1 - size, 2)
        yield photo.crop(tuple(np.tile(photo.size, 2) * np.r_[corner, corner + size]))


def load(work: Path, data: Path, name: str) -> tuple[dict[str, Photos], Floats]:
    """Return every set by name, and the encoder's stranger vector."""
    encoder, rng = pretrained_encoder(name), np.random.default_rng(0)

    def photos(vectors: Floats, styles: list[str], sites: list[str]) -> Photos:
        numbers, views = np.unique(sites, return_inverse=True)[1] + 1, len(vectors) // len(styles)
        return Photos(vectors, np.repeat(styles, views), numbers.repeat(views))

    def in_folders(vectors: Floats, paths: list[Path]) -> Photos:
        return photos(vectors, [path.parent.name for path in paths], list(map(str, paths)))

    listed = {
        f"{s}/{p}": sorted(data.glob(f"{s}/{p}/*/*")) for s in SETS for p in ("train", "test")
    }
    listed["others"] = [
        p for p in sorted(data.glob("corel1k/*/*/*")) if p.parent.name != "buildings"
    ]
    sets = {
        key: in_folders(cached_vectors(key.replace("/", "-"), paths, name, work), paths)
        for key, paths in listed.items()
    }

    styles = sorted(data.glob("indian-styles/train/*"))
    paths = [path for style in styles for path in sorted(style.iterdir())[:CROPPED]]
    views = (view for path in paths for view in with_crops(read_photo(path, PREVIEW_SIDE), rng))
    sets["crops"] = in_folders(np.stack([encoder.embed(view) for view in views]), paths)

    with (data / "india-monuments/catalogue.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    paths = [data / "india-monuments" / row["path"] for row in rows]
    vectors = cached_vectors("india-monuments", paths, name, work)
    india = photos(vectors, [row["style"] for row in rows], [row["site"] for row in rows])
    sets["india"] = india.part(india.styles != "")
    return sets, stranger_vector(encoder)


def few_sites(photos: Photos, count: int, rng: np.random.Generator) -> Mask:
    """Mark the photos of `count` sites of each style."""
    sites = (np.unique(photos.sites[photos.styles == style]) for style in np.unique(photos.styles))
    return np.isin(photos.sites, np.concatenate([rng.permutation(own)[:count] for own in sites]))


def split(photos: Photos, kept: Mask) -> Split:
    return photos.part(kept), photos.part(~kept)


def each_site(photos: Photos) -> list[Split]:
    return [split(photos, photos.sites != site) for site in np.unique(photos.sites)]


def cases(sets: dict[str, Photos]) -> Iterator[tuple[str, list[Split], bool]]:
    """Yield a name, the collections to try, and whether they are told their sites."""
    rng = np.random.default_rng(0)

    def few(train: Photos, count: int, test: Photos) -> list[Split]:
        return [(train.part(few_sites(train, count, rng)), test) for _ in range(DRAWS)]

    for name in SETS:
        train, test = sets[f"{name}/train"], sets[f"{name}/test"]
        yield f"`{name}`, one photo a style", few(train, 1, test), False
        yield f"`{name}`, five photos a style", few(train, 5, test), False
        yield f"`{name}`, whole", [(train, test)], False
    crops, test = sets["crops"], sets["indian-styles/test"]
    yield "`indian-styles`, one photo a style with crops", few(crops, 1, test), False
    yield "`indian-styles`, eight photos a style with crops", [(crops, test)], False
    vectors, temples, _ = sets["nepal-temples/train"]
    nepal = Photos(
        vectors, np.isin(temples, STUPAS), np.unique(temples, return_inverse=True)[1] + 1
    )
    india = sets["india"]
    known = [split(india, np.arange(len(india.sites)) % 3 > 0)]
    alone = [split(india, few_sites(india, 1, rng)) for _ in range(DRAWS)]
    for sited, told in ((False, ""), (True, ", with sites")):
        yield f"`india-monuments`, known monuments{told}", known, sited
        yield f"`india-monuments`, new monuments{told}", each_site(india), sited
        yield f"`india-monuments`, one monument a style{told}", alone, sited
        yield f"`nepal-temples` as stupas and pagodas, new monuments{told}", each_site(nepal), sited


def measure(splits: list[Split], sited: bool, others: Floats, stranger: Floats) -> list[float]:
    """Return the shares of the table's columns, over the queries of all the splits."""
    found = []
    for train, test in splits:
        styles, labels = np.unique(train.styles, return_inverse=True)
        everything = np.arange(len(labels))
        ridge = solve(Examples(train.vectors, everything, labels))
        head = calibrated_head(ridge, everything, train.sites if sited else None, stranger)
        odds = head.probabilities(test.vectors)
        refused = (~recognised(head, train.vectors, asked) for asked in (test.vectors, others))
        found.append((*refused, styles[odds.argmax(axis=1)] == test.styles, odds.max(axis=1)))
    return [float(np.concatenate(column).mean()) for column in zip(*found, strict=True)]


def print_table(sets: dict[str, Photos], stranger: Floats) -> None:
    others = sets["others"].vectors
    print_header(
        ["Collection", "Known styles refused", "Other subjects caught", "Accuracy", "Confidence"]
    )
    for name, splits, sited in cases(sets):
        print_row(name, *percents(measure(splits, sited, others, stranger)))
    large = {
        "`arch-styles25`, whole": [(sets["arch-styles25/train"], sets["arch-styles25/test"])],
        "`indian-styles`, eight photos a style with crops": [
            (sets["crops"], sets["indian-styles/test"])
        ],
        "`india-monuments`, new monuments": each_site(sets["india"]),
    }
    with patch("heritage_retrieval.classifier.head.EXACT_LIMIT", 0):
        for name, splits in large.items():
            print_row(f"{name}, large head", *percents(measure(splits, False, others, stranger)))


if __name__ == "__main__":
    work, data, encoder = (*sys.argv[1:], "default")[:3]
    print_table(*load(Path(work), Path(data), encoder))
