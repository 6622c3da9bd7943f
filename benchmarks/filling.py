"""Make collections of any size from the vectors of a few thousand real photos.

Each made-up site is one real vector moved by noise, and each of its twenty photos is the site moved
again. The noise has the covariance of real photos within a style. Every seventh real vector is
kept out, to serve as a query. The previews are hard links to real photos, taken in turn.
So that these are no copies of each other, a miniature's finer waves get random signs.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.vectors import embedded
from heritage_retrieval import Collection
from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.changes.committing import commit, prepare
from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.images.miniature import waves_of
from heritage_retrieval.images.scans import preview_miniature
from heritage_retrieval.progress import silent
from heritage_retrieval.search.patch_codes import codes_file, encoded
from heritage_retrieval.storage.miniatures import keep_miniatures
from heritage_retrieval.storage.records import Entry, Method
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.storage import Storage
from heritage_retrieval.workers import batches

SETS = ("nepal-temples", "indian-styles", "arch-styles25")
STYLES = 35
"""The styles of those sets. Any other number is made by joining or splitting them."""
_PREVIEW_SETS = ("nepal-temples", "indian-styles", "corel1k")
"""The photos of arch-styles25 are far smaller than a preview."""
COPIED = 200
"""Photos 0, 200, 400 and so on are each followed by a near copy."""
_SITE, _NOISE, _BLOCK, _KEPT_WAVES = 20, 0.6, 20_000, 4


class Real(NamedTuple):
    seeds: Floats
    labels: Ints
    queries: Floats


def real_vectors(data: Path, work: Path, encoder: str = "small") -> Real:
    parts = [embedded(data / name / "train", encoder, work) for name in SETS]
    vectors = np.concatenate([part.vectors for part in parts])
    firsts = np.cumsum([0, *(len(part.styles) for part in parts)])
    labels = np.concatenate([part.labels + firsts[n] for n, part in enumerate(parts)])
    kept_out = np.arange(len(labels)) % 7 == 0
    queries = np.random.default_rng(0).permutation(vectors[kept_out])
    return Real(vectors[~kept_out], labels[~kept_out], queries)


def hash_of(number: int) -> str:
    return hashlib.sha256(b"%d" % number).hexdigest()


def made_up(real: Real, photos: int, styles: int) -> Iterator[tuple[Floats, Ints]]:
    """Yield blocks of unit vectors with their labels."""
    rng, (count, length) = np.random.default_rng(0), real.seeds.shape
    means = np.stack([real.seeds[real.labels == label].mean(axis=0) for label in range(STYLES)])
    _, weights, axes = np.linalg.svd(real.seeds - means[real.labels], full_matrices=False)
    shape = (_NOISE * weights[:, None] * axes / count**0.5).astype(np.float32)
    labels = real.labels if styles == STYLES else np.arange(count) * styles // count
    members = [np.flatnonzero(labels == label) for label in range(styles)]
    for start in range(0, photos, _BLOCK):
        numbers = range(start // _SITE, min(photos, start + _BLOCK) // _SITE)
        seeds = [rng.choice(members[n]) if n < styles else rng.integers(count) for n in numbers]
        sites = real.seeds[seeds] + rng.standard_normal((len(seeds), length), np.float32) @ shape
        vectors = sites.repeat(_SITE, axis=0)
        vectors += rng.standard_normal(vectors.shape, np.float32) @ shape
        vectors[1::COPIED] = 0.9 * vectors[::COPIED] + 0.1 * vectors[1::COPIED]
        yield vectors / np.linalg.norm(vectors, axis=1, keepdims=True), labels[seeds].repeat(_SITE)


def filled(
    data: Path,
    work: Path,
    photos: int,
    styles: int = STYLES,
    method: Method = "analytic",
    encoder: str = "small",
) -> Path:
    """Return a collection with a catalogue, made on the first call."""
    unusual = "".join(f"-{one}" for one in (method, encoder) if one not in ("analytic", "small"))
    home = work / f"{photos}-photos-{styles}-styles{unusual}"
    if not home.exists():
        scratch = home.with_suffix(".unfinished")
        shutil.rmtree(scratch, ignore_errors=True)
        collection, few = Collection(scratch), work / "few"
        for photo in sorted(data.glob(f"{SETS[0]}/train/*/*"))[::35]:
            (few / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, few / photo.parent.name / photo.name)
        collection.add(few, method=method, encoder=encoder if method == "analytic" else None)
        collection.remove(few)
        with (storage := Storage(scratch)).writing():
            shown = SETS if method == "adlfig" else _PREVIEW_SETS
            previews = sorted(path for name in shown for path in data.glob(f"{name}/*/*/*.jpg"))
            blocks = made_up(real_vectors(data, work, encoder), photos, styles)
            _fill(Draft(storage, silent), blocks, previews)
        scratch.rename(home)
    return home


def index_details(home: Path) -> None:
    """Give every photo a patch map, as `add` does. They are noise, which is as slow to search."""
    storage, rng = Storage(home), np.random.default_rng(0)
    snapshot = Snapshot(storage, storage.store.latest())
    shape = encoded(snapshot.encoder.describe(Image.new("RGB", (1, 1))).patches).shape
    file = codes_file(storage, snapshot.revision.model, shape[:2])
    for photos in batches(snapshot.photos.tolist(), "", silent, _BLOCK):
        noise = rng.integers(256, size=(len(photos), *shape), dtype=np.uint8)
        file.write(dict(zip(photos, noise, strict=True)))


def _fill(draft: Draft, blocks: Iterator[tuple[Floats, Ints]], previews: list[Path]) -> None:
    folder, rng = draft.folder, np.random.default_rng(0)
    real = np.array([preview_miniature(path.read_bytes()) for path in previews])
    length = draft.storage.encoder(draft.base.model).card.dimension
    for vectors, labels in blocks:
        if length != vectors.shape[1]:  # For adlfig, which embeds the previews at its next step.
            vectors = vectors.take(np.arange(length), axis=1, mode="wrap")
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        numbers = range(len(draft.edits), len(draft.edits) + len(labels))
        hashes = list(map(hash_of, numbers))
        draft.store.pictures.add((h, h, None) for h in hashes)
        photos = draft.store.pictures.by_hash(hashes)
        draft.storage.vectors.put(
            draft.base.model, dict(zip(map(photos.get, hashes), vectors, strict=True))
        )
        miniatures = real.take(numbers, axis=0, mode="wrap")
        signs = rng.choice(np.array([-1, 1], np.int8), waves_of(miniatures).shape)
        signs[:, :_KEPT_WAVES, :_KEPT_WAVES] = 1
        waves_of(miniatures)[:] *= signs
        keep_miniatures(draft.storage, dict(zip(map(photos.get, hashes), miniatures, strict=True)))
        for number, sha256, label in zip(numbers, hashes, labels.tolist(), strict=True):
            site, photo = number // _SITE, photos[sha256]
            cells = {"title": f"View {number}", "site": f"Site {site}", "era": f"Era {site % 12}"}
            style = draft.style_for(f"Style {label}")
            draft.edits[photo] = Entry(photo, sha256, f"/archive/{site}/{number}.jpg", style, cells)
            folder.preview(sha256).parent.mkdir(exist_ok=True)
            turn = number % len(previews)
            if number < len(previews):
                previews[turn] = shutil.copyfile(previews[turn], folder.preview(sha256))
            else:
                os.link(previews[turn], folder.preview(sha256))
    prepare(draft)
    commit(draft, "add", "Filled")
