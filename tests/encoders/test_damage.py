"""A damaged model never answers, and `check --repair` makes the same one again."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.encoders import integrity
from heritage_retrieval.encoders.exported import CARD, DERIVED, FLOAT, REDUCED_WEIGHTS
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from tests.encoders.references import PHOTO
from tests.samples import answers, save_tiny_dinov2, zero_the_middle

FILES = (CARD, FLOAT, "float.weights", *DERIVED)


def model_of(collection):
    [folder] = (collection.path / "models").iterdir()
    return folder


def assert_refuses_then_repairs(collection, probes, expected):
    with pytest.raises(HeritageError, match="check --repair"):
        Collection(collection.location).query(probes)
    assert not Collection(collection.location).check().ok
    assert Collection(collection.location).check(repair=True).ok
    assert answers(Collection(collection.location), probes) == expected


@pytest.mark.parametrize("name", FILES)
def test_damage_to_any_file_is_refused_and_repaired(collection, photos, probes, name):
    expected = answers(collection, probes)
    zero_the_middle(model_of(collection) / name)
    with pytest.raises(HeritageError, match="check --repair"):
        Collection(collection.location).register("Red", photos / "Red")
    assert_refuses_then_repairs(collection, probes, expected)


@pytest.mark.parametrize("key", ["side", "dimension"])
def test_a_wrong_number_in_the_card_is_refused_and_repaired(collection, probes, key):
    expected, path = answers(collection, probes), model_of(collection) / CARD
    card = json.loads(path.read_text())
    path.write_text(json.dumps(card | {key: card[key] // 2}))
    assert_refuses_then_repairs(collection, probes, expected)


def test_a_failing_disk_that_leaves_the_times_alone_is_noticed(collection, probes, monkeypatch):
    monkeypatch.setattr(integrity, "_times", lambda path: "unchanged")
    expected = answers(collection, probes)
    zero_the_middle(model_of(collection) / REDUCED_WEIGHTS)
    assert_refuses_then_repairs(collection, probes, expected)


def test_a_whole_model_is_not_given_the_slow_hash_again(collection, probes, monkeypatch):
    expected = answers(collection, probes)
    monkeypatch.delattr(integrity, "file_hash")
    assert answers(Collection(collection.location), probes) == expected


def test_damage_is_noticed_on_a_machine_that_cannot_keep_a_cache(collection, probes, monkeypatch):
    monkeypatch.setenv("HERITAGE_CACHE", str(model_of(collection) / CARD))
    assert Collection(collection.location).query(probes)
    zero_the_middle(model_of(collection) / REDUCED_WEIGHTS)
    with pytest.raises(HeritageError, match="check --repair"):
        Collection(collection.location).query(probes)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_model_in_the_cache_is_made_again(tiny_encoder, name):
    encoder = pretrained_encoder(tiny_encoder)
    expected = encoder.embed(PHOTO)
    zero_the_middle(encoder.folder / name)
    assert np.array_equal(pretrained_encoder(tiny_encoder).embed(PHOTO), expected)


@pytest.fixture
def weights(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "weights")


def test_the_int8_graph_is_repaired_without_the_published_weights(weights, photos, probes):
    (collection := Collection(weights.with_name("c"))).add(photos, encoder=str(weights))
    expected = answers(collection, probes)
    shutil.rmtree(weights)
    zero_the_middle(model_of(collection) / REDUCED_WEIGHTS)
    assert_refuses_then_repairs(collection, probes, expected)


@pytest.mark.parametrize("changed", [False, True])
def test_a_lost_model_with_another_kind_of_fingerprint_is_judged_by_its_vectors(
    weights, photos, probes, monkeypatch, changed
):
    with monkeypatch.context() as patch:
        patch.setattr("heritage_retrieval.encoders.finishing.fingerprint_of", lambda *_: "a" * 24)
        patch.setenv("HERITAGE_CACHE", str(weights.with_name("another machine")))
        (collection := Collection(weights.with_name("c"))).add(photos, encoder=str(weights))
    expected = answers(collection, probes)
    shutil.rmtree(model_of(collection))
    if not changed:
        assert_refuses_then_repairs(collection, probes, expected)
        return
    save_tiny_dinov2(weights, seed=1)
    assert "heritage rebuild" in Collection(collection.location).check(repair=True).problems[0]
    Collection(collection.location).rebuild()
    assert Collection(collection.location).check().ok


def test_a_fingerprint_does_not_depend_on_the_instruction_set(tiny_encoder, tmp_path):
    code = (
        "import sys; from heritage_retrieval.encoders.pretrained import pretrained_encoder;"
        "print(pretrained_encoder(sys.argv[1]).card.fingerprint)"
    )
    extensions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    plain = {"NPY_DISABLE_CPU_FEATURES": " ".join(extensions), "HERITAGE_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", code, tiny_encoder]
    printed = subprocess.check_output(command, env=os.environ | plain, text=True)
    assert printed.strip() == pretrained_encoder(tiny_encoder).card.fingerprint
