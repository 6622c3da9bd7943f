"""Scans that are turned, mirrored or in a mount."""

import random

import numpy as np
import pytest
from PIL import Image, ImageOps

from heritage_retrieval import Collection
from heritage_retrieval.images import miniature, scans
from heritage_retrieval.progress import silent
from heritage_retrieval.search import turned
from heritage_retrieval.search.alike_turned import alike_when_turned
from heritage_retrieval.storage.miniatures import miniatures_file
from tests.samples import plate


def scene(seed, layout=None):
    """Coarse colours under fine detail."""
    grain = np.random.default_rng(seed).integers(0, 255, (20, 30), dtype=np.uint8)
    detail = Image.fromarray(grain).resize((240, 160)).convert("RGB")
    return Image.blend(plate(seed if layout is None else layout), detail, 0.3)


def mounted(picture):
    mount = ImageOps.expand(picture.crop((3, 2, 236, 158)), (30, 70), "ivory")
    return ImageOps.expand(
        mount.rotate(1, Image.Resampling.BICUBIC, fillcolor="ivory"), 20, "black"
    )


@pytest.fixture
def scanned(tmp_path):
    folder, expected = tmp_path / "scans", {}
    folder.mkdir()
    words = ("mirrored", "turned, mirrored", *["turned"] * 3, *["turned, mirrored"] * 2)
    for way, difference in zip(Image.Transpose, words, strict=True):
        scene(way).save(folder / f"{way}a.png")
        scene(way).transpose(way).save(folder / f"{way}b.jpg")
        expected[f"{way}a.png", f"{way}b.jpg"] = difference
    scene(8).save(folder / "8a.png")
    mounted(scene(8)).save(folder / "8b.jpg")
    # Neither another picture in the same mount, nor one of the same coarse pattern, is a copy.
    mounted(scene(9)).rotate(180).save(folder / "9.jpg")
    ImageOps.mirror(scene(10, layout=8)).save(folder / "10.png")
    Image.new("RGB", (1, 300)).save(folder / "11.png")
    return folder, expected | {("8a.png", "8b.jpg"): "in a mount"}


def found_in(collection):
    gallery = collection._gallery()
    names = [entry.path.split("/")[-1] for entry in gallery.entries(gallery.everything.positions)]
    copies = turned.turned_copies(gallery, silent)
    return {tuple(sorted((names[one], names[other]))): words for one, other, words in copies}


@pytest.mark.both_backends
def test_every_way_is_found_from_what_add_stored(scanned, new_place, tmp_path, monkeypatch):
    folder, expected = scanned
    collection = Collection(new_place("collection"))
    collection.add(folder, encoder="colour", folders="none")
    monkeypatch.delattr(scans, "preview_miniature")
    assert found_in(collection) == expected
    listed = [{pair.photo.path, pair.other.path} for pair in collection.audit().near_copies]
    assert listed.count({str(folder / "8a.png"), str(folder / "8b.jpg")}) == 1
    assert listed.count({str(folder / "0a.png"), str(folder / "0b.jpg")}) == 1

    file, before = miniatures_file(collection.storage), collection._gallery()
    collection.remove(folder / "0b.jpg")
    del expected["0a.png", "0b.jpg"]
    assert found_in(collection) == expected
    collection.purge()
    records, _ = file.read(before.photos, before.hash_keys)
    removed = ~np.isin(before.photos, collection._gallery().photos)
    assert removed.sum() == 1 and not records[removed].any()
    assert found_in(collection) == found_in(collection.copy(tmp_path / "copy")) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_search_that_goes_on_from_the_last_finds_the_pairs_that_are_there(
    scanned, tmp_path, seed
):
    (folder, expected), rng = scanned, random.Random(seed)
    collection, files = Collection(tmp_path / "collection"), sorted(folder.iterdir())
    collection.add(rng.sample(files, 12), encoder="colour", folders="none")
    for change in rng.sample(["add", "remove", "remove and undo"] * 3, 9):
        held = [entry.path for entry in collection._gallery().all_entries()]
        if change == "add":
            collection.add(rng.sample(files, 6), folders="none")
        else:
            collection.remove(rng.sample(held, 2))
        if change == "remove and undo":
            found_in(collection)
            collection.undo()
        names = {entry.path.split("/")[-1] for entry in collection._gallery().all_entries()}
        there = {pair: words for pair, words in expected.items() if names >= {*pair}}
        assert found_in(collection) == there


@pytest.mark.parametrize("mapped_from", [1, 1000])
@pytest.mark.parametrize("left", [None, 0, 1000])
def test_lost_miniatures_are_made_from_previews_once(
    scanned, tmp_path, monkeypatch, left, mapped_from
):
    monkeypatch.setattr("heritage_retrieval.storage.side_file._MAPPED_FROM", mapped_from)
    folder, expected = scanned
    collection = Collection(tmp_path / "collection")
    collection.add(folder, encoder="colour", folders="none")
    path = collection.storage.folder.miniatures
    path.unlink() if left is None else path.write_bytes(path.read_bytes()[:left])
    assert found_in(collection) == expected
    next(collection.path.rglob("turned.npz")).unlink()
    monkeypatch.delattr(scans, "preview_miniature")
    assert found_in(collection) == expected


@pytest.mark.parametrize("asked", [np.arange(5000), np.arange(4000, 4040)])
def test_cells_find_the_planted_pairs_among_many(asked):
    rng = np.random.default_rng(0)
    miniatures = rng.integers(-100, 100, (5000, miniature.LENGTH), np.int8)
    miniatures[:, :4], waves = 0, miniature.waves_of(miniatures)
    planted = {(n, 4000 + n, scans.TURNS[1 + n % 7]) for n in range(40)}
    for one, other, turn in planted:
        waves[other] = scans.turned_waves(waves[[one]], turn)[0] + waves[other] // 10
    waves[4100:4140] = waves[4000:4040]  # A closer copy that is not turned must hide none.
    waves[100:140] = waves[:40] - waves[100:140] // 2 // 3
    found = set(alike_when_turned(miniatures, asked, silent))
    assert found >= planted
    assert all(one % 100 == other % 100 and one < 4000 <= other for one, other, _ in found)


def test_a_pair_with_a_damaged_preview_is_compared_after_the_repair(tmp_path):
    scene(1).save(tmp_path / "a.png")
    ImageOps.mirror(scene(1)).save(tmp_path / "b.png")
    collection = Collection(tmp_path / "collection")
    collection.add(tmp_path / "a.png", encoder="colour")
    collection.audit()
    next(collection.path.glob("previews/*/*")).write_bytes(b"")
    collection.add(tmp_path / "b.png")
    assert not turned.turned_copies(collection._gallery(), collection.progress)
    collection.check(repair=True)
    assert turned.turned_copies(collection._gallery(), collection.progress)
