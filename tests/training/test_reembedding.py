"""After a step of training, the old photos go through the last block alone."""

import shutil

import numpy as np
import pytest

from heritage_retrieval import Collection
from heritage_retrieval.changes import reembedding
from heritage_retrieval.encoders import presets
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.encoders.splitting import SplitEncoder
from heritage_retrieval.search.embedding import read_preview
from tests.samples import TINY_ADLFIG, save_tiny_dinov2

QUICK = ["epochs=1", "min_steps=4", "accelerator=cpu", "slowdown=1", "backbone_rate=3e-3"]


@pytest.fixture
def red(photos, tmp_path):
    return shutil.move(photos / "Red", tmp_path / "new")


@pytest.fixture
def collection(photos, red, tmp_path):
    made = Collection(tmp_path / "collection")
    made.add(photos, method="adlfig", settings=[*TINY_ADLFIG, *QUICK])
    return made


def register_counting(collection, folder, monkeypatch, *settings):
    """Return how many photos went through the trunk, once every vector has proved right."""
    seen, trunk = [], SplitEncoder.trunk
    monkeypatch.setattr(SplitEncoder, "trunk", lambda *given: seen.append(1) or trunk(*given))
    before = set((collection.path / "models").iterdir())
    collection.register("Red", folder, settings=settings)
    [model] = set((collection.path / "models").iterdir()) - before
    encoder = open_encoder(model)
    stored = np.fromfile(collection.path / "vectors" / f"{model.name}.f32", "<f4")
    direct = [encoder.embed(read_preview(p)) for p in collection.path.glob("previews/*/*")]
    cosines = np.array(direct) @ stored.reshape(-1, encoder.card.dimension).T
    assert cosines.max(axis=1).min() > 0.9999
    assert len(set(cosines.argmax(axis=1))) == len(direct)
    return len(seen)


def trunk_files(collection):
    return list(collection.path.glob("vectors/*.trunk"))


def test_only_new_photos_pass_the_trunk_and_a_purge_erases_it(collection, red, monkeypatch):
    assert register_counting(collection, red, monkeypatch) == len(list(red.iterdir()))
    assert len(trunk_files(collection)) == 1
    collection.purge()
    assert not trunk_files(collection)


def test_a_joined_transformer_that_merges_patches_is_cut_too(photos, red, tmp_path, monkeypatch):
    for seed, name in enumerate(("first", "partner")):
        save_tiny_dinov2(tmp_path / name, seed=seed)
    pair = presets.Backbone(
        str(tmp_path / "first"), merge="early", partner=str(tmp_path / "partner")
    )
    monkeypatch.setitem(presets.PRESETS, "pair", pair)
    collection = Collection(tmp_path / "collection")
    collection.add(photos, method="adlfig", encoder="pair", settings=QUICK)
    assert register_counting(collection, red, monkeypatch) == len(list(red.iterdir()))


def test_a_damaged_record_is_made_again(collection, red, monkeypatch):
    [path] = trunk_files(collection)
    path.write_bytes(path.read_bytes()[:-40] + 40 * b"\x55")
    assert register_counting(collection, red, monkeypatch) == len(list(red.iterdir())) + 1


def test_what_an_earlier_trunk_gave_is_not_used(collection, red, monkeypatch):
    [stale] = trunk_files(collection)
    new = sorted(red.iterdir())
    collection.register("Pale", new[:2], settings=["trained_blocks=3"])
    count = register_counting(collection, new[2:], monkeypatch, "trained_blocks=1")
    assert count == len(list(collection.path.glob("previews/*/*")))
    assert not stale.exists()


def test_photos_past_the_limit_go_through_the_whole_network(collection, red, monkeypatch):
    [path] = trunk_files(collection)
    monkeypatch.setattr(reembedding, "_MOST_BYTES", size := path.stat().st_size // 2)
    path.unlink()
    assert register_counting(collection, red, monkeypatch)
    assert path.stat().st_size <= 1.01 * size
