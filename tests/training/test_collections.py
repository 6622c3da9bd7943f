"""Collections that train a transformer, another timm model or a loss of their own."""

import shutil
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional as F

from heritage_retrieval import Collection
from heritage_retrieval.encoders import presets
from heritage_retrieval.encoders.exported import FLOAT, NETWORK, REDUCED
from heritage_retrieval.encoders.onnx_encoder import open_graph, run
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.errors import InputError, ModelError
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.learning.training.adlfig import load_embedder
from heritage_retrieval.learning.training.inputs import as_input
from tests.samples import TINY_ADLFIG, answers, save_tiny_dinov2

QUICK = ["epochs=1", "min_steps=4", "width=16", "trained_blocks=1", "accelerator=cpu"]


@pytest.fixture
def red(photos, tmp_path):
    return shutil.move(photos / "Red", tmp_path / "new")


def only_model(collection):
    collection.purge()
    [folder] = (collection.path / "models").iterdir()
    return open_encoder(folder)


def float_vector(encoder, pixels):
    return run(open_graph(encoder.folder, encoder.card, FLOAT, 1), pixels)


def test_a_transformer_goes_on_learning_without_its_source_or_old_photos(
    photos, red, probes, tmp_path, monkeypatch
):
    save_tiny_dinov2(tmp_path / "model #1")
    monkeypatch.chdir(tmp_path)
    collection = Collection(tmp_path / "collection")
    collection.add(photos, method="adlfig", encoder="model #1@112", settings=QUICK)
    monkeypatch.chdir(red)
    shutil.rmtree(photos)
    shutil.rmtree(tmp_path / "model #1")
    first = answers(collection, probes)

    collection.register("Red", red, settings=["epochs=2"])
    assert collection.report(probes).scores.accuracy.value >= 0.75
    assert collection.check().ok
    collection.undo()
    assert answers(collection, probes) == first
    card = only_model(collection).card
    assert (card.side, card.dimension, REDUCED in card.files) == (112, 16 + 128, True)


def test_the_stored_vector_is_two_embeddings_the_trained_half_and_the_frozen_partner(
    photos, red, tmp_path, monkeypatch
):
    save_tiny_dinov2(tmp_path / "first")
    save_tiny_dinov2(tmp_path / "partner", seed=1)
    pair = presets.Backbone(str(tmp_path / "first"), partner=str(tmp_path / "partner"))
    monkeypatch.setitem(presets.PRESETS, "pair", pair)
    collection = Collection(tmp_path / "collection")
    settings = [*QUICK, "backbone_rate=3e-3", "learned_weight=0.5"]
    collection.add(photos, method="adlfig", encoder="pair", settings=settings)
    collection.register("Red", red)

    encoder, pixels = only_model(collection), square_pixels(Image.open(red / "0.png"), 224)
    learned, trained, partner = np.split(float_vector(encoder, pixels), [32, 32 + 128])
    before = np.split(float_vector(pretrained_encoder("pair"), pixels), 2)
    network = load_embedder(encoder.folder / NETWORK)
    output = network.head(network.blocks(as_input(torch.tensor(pixels[None]))))
    length = np.hypot(0.5, 1)
    from_partner = network.partner(torch.tensor(before[1])[None, :, None, None])
    embeddings = F.normalize(torch.cat([output.embeddings[0, 0], from_partner[0]]), dim=0)
    np.testing.assert_allclose(learned * length, 0.5 * embeddings, atol=1e-4)
    assert len(network.partner.head.centres) == len(network.partner.statistics.means) == 4
    np.testing.assert_allclose(
        F.normalize(torch.tensor(trained), dim=0), output.pooled[0], atol=1e-4
    )
    np.testing.assert_allclose(partner * length, before[1], atol=1e-5)
    assert np.abs(trained * length - before[0]).max() > 1e-2


@pytest.mark.parametrize(("name", "grid"), [("test_vit", 4), ("test_convnext", 2)])
def test_any_timm_model_serves_a_collection(name, grid, photos, red, probes, tmp_path):
    collection = Collection(tmp_path / "collection")
    settings = [*QUICK, "pretrained=false", "side=64"]
    collection.add(photos, method="adlfig", encoder=name, settings=settings)
    collection.register("Red", red)
    assert collection.report(probes).scores.accuracy.value >= 0.75
    assert only_model(collection).describe(Image.open(red / "0.png")).patches.shape[:2] == (
        grid,
        grid,
    )


def test_what_cannot_be_trained_is_refused_before_anything_is_made(photos, tiny_encoder, tmp_path):
    collection = Collection(tmp_path / "collection")
    with pytest.raises(ModelError, match="no network to train"):
        collection.add(photos, method="adlfig", encoder="colour")
    with pytest.raises(InputError, match="Did you mean 'default'"):
        collection.add(photos, method="adlfig", encoder="defualt")
    with pytest.raises(InputError, match="head=projection"):
        collection.add(photos, method="adlfig", encoder=tiny_encoder, settings=["head=centres"])
    assert not (tmp_path / "collection").exists()


@pytest.mark.parametrize("key", ["loss", "gpu.loss"])
def test_a_collection_from_elsewhere_imports_nothing_until_its_user_agrees(
    key, photos, red, probes, tmp_path, monkeypatch
):
    (tmp_path / "their_code.py").write_text("def loss(vectors, classes): return vectors.mean()")
    monkeypatch.syspath_prepend(tmp_path)
    setting = f"{key}=their_code.loss"
    Collection(tmp_path / "c").add(photos, method="adlfig", settings=[*TINY_ADLFIG, setting])
    sys.modules.pop("their_code", None)

    monkeypatch.setenv("HERITAGE_CACHE", str(tmp_path / "another-machine"))
    given = Collection(tmp_path / "c")
    assert given.query(probes) and given.status().photos == 18 and given.check().ok
    for train in (given.rebuild, lambda: given.register("Red", red, settings=["epochs=1"])):
        with pytest.raises(InputError, match=f"--set {setting}"):
            train()
    given.register("Red", red, settings=["loss=null", "miner=null"])
    assert "their_code" not in sys.modules

    given.undo()
    given.register("Red", red, settings=[setting])
    assert "their_code" in sys.modules or key != "loss"
    given.rebuild()
