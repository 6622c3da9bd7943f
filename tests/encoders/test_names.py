"""What an encoder's name means, today and to a collection of format 1."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.encoders.presets import PRESETS, Backbone, resolve, stored_name
from heritage_retrieval.encoders.pretrained import pretrained_encoder


def test_an_id_means_the_whole_network():
    assert resolve("facebook/dinov2-small") == PRESETS["small"] == resolve("default", format_1=True)
    merging = resolve("facebook/dinov2-small@fast")
    assert resolve("facebook/dinov2-small", format_1=True) == merging != PRESETS["small"]
    assert resolve("fast", format_1=True) == merging != PRESETS["fast"]
    assert resolve("fast@new", format_1=True) == resolve("fast@fast") == PRESETS["fast"]
    assert resolve("default@new", format_1=True) == PRESETS["default"] != PRESETS["small"]


@pytest.mark.parametrize("suffix", ["", "@112", "@fast", "@new", "@112@fast"])
def test_a_stored_name_means_the_same_from_any_folder(suffix, tmp_path, monkeypatch):
    (tmp_path / "weights").mkdir()
    monkeypatch.chdir(tmp_path)
    meant = {stored_name(name + suffix): resolve(name + suffix) for name in ("weights", *PRESETS)}
    monkeypatch.chdir(tmp_path / "weights")
    assert {name: resolve(name) for name in meant} == meant


def model_of(collection):
    return collection.storage.store.latest().model


@pytest.fixture(params=["preset", "folder"])
def name(request, tiny_encoder, monkeypatch):
    """A name that used to merge patches and no longer does."""
    monkeypatch.setitem(PRESETS, "small", Backbone(tiny_encoder, merge="early"))
    monkeypatch.setitem(PRESETS, "default", Backbone(tiny_encoder))
    return "default" if request.param == "preset" else tiny_encoder


@pytest.fixture
def old(name, tiny_encoder, photos, tmp_path):
    """A collection whose history names its learner as format 1 did."""
    Collection(tmp_path / "old").add(photos / "Amber", encoder=f"{tiny_encoder}@fast")
    with closing(sqlite3.connect(tmp_path / "old/collection.sqlite")) as database, database:
        stored = json.dumps(["analytic", name, []])
        database.execute("UPDATE revisions SET learner = ? WHERE id > 0", [stored])
    return Collection(tmp_path / "old")


def test_the_name_that_a_collection_was_made_with_keeps_its_model(old, name, photos):
    model = model_of(old)
    assert old.add(photos / "Blue", encoder=name).added == 6
    old.rebuild(encoder=name)
    old.rebuild()
    shutil.rmtree(old.path / "models")
    assert Collection(old.path).check(repair=True).ok
    assert (model_of(old), old.status().encoder) == (model, name)
    assert old.query(photos / "Blue/0.png")[0].matches[0].similarity > 0.9999


def test_an_old_collection_moves_to_the_new_meaning_and_back(old, name, photos):
    model = model_of(old)
    with pytest.raises(HeritageError, match=r"rebuild .*@new"):
        old.add(photos / "Blue", encoder=f"{name}@new")
    old.rebuild(encoder=f"{name}@new")
    old.add(photos / "Blue", encoder=name)
    assert model_of(old) == pretrained_encoder(name).card.fingerprint != model
    old.undo()
    old.undo()
    old.add(photos / "Green", encoder=name)
    assert model_of(old) == model


def test_a_collection_whose_weights_are_gone_can_move_to_another_encoder(
    tiny_encoder, photos, tmp_path
):
    weights = shutil.copytree(tiny_encoder, tmp_path / "weights")
    collection = Collection(tmp_path / "collection")
    collection.add(photos, encoder=str(weights))
    shutil.rmtree(weights)
    collection.rebuild(encoder="colour")
    assert collection.status().encoder == "colour"
