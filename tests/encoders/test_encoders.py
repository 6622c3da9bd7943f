import json
import shutil
import sys
import threading

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from heritage_retrieval import Collection
from heritage_retrieval.demo.drawings import draw_pagoda
from heritage_retrieval.encoders import exported, presets, runtime
from heritage_retrieval.encoders.export.blocks import Dense, Layer, TokenScaledDense
from heritage_retrieval.encoders.export.describers import pretrained_describer
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.errors import HeritageError
from heritage_retrieval.images.prepare import square_pixels
from heritage_retrieval.search import querying
from heritage_retrieval.workers import in_parallel
from tests.samples import save_tiny_dinov2

PHOTO = draw_pagoda("Prang", 0)


def normalised(side, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)):
    pixels = (square_pixels(PHOTO, side) / 255 - mean) / std
    return torch.tensor(pixels).permute(2, 0, 1)[None].float()


def cosine(a, b):
    b = b.numpy()
    return float(np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def test_our_dinov2_equals_the_one_in_transformers(tmp_path):
    expected = save_tiny_dinov2(tmp_path)(normalised(224)).last_hidden_state[0].detach()
    describer = pretrained_describer(tmp_path, presets.Backbone(str(tmp_path), merge=False))
    first, patches = describer.network(normalised(224))
    torch.testing.assert_close(first, expected[0], atol=1e-4, rtol=0)
    torch.testing.assert_close(patches.flatten(0, 1), expected[1:], atol=1e-4, rtol=0)


def save_tiny_siglip(folder):
    from transformers import SiglipVisionConfig, SiglipVisionModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "image_size": 224, "patch_size": 56}
    model = SiglipVisionModel(SiglipVisionConfig(num_hidden_layers=2, **sizes)).eval()
    for weight in model.requires_grad_(False).parameters():
        weight += 0.1 * torch.randn_like(weight)  # Biases start at zero, where a lost one hides.
    folder.mkdir()
    save_file(model.state_dict(), folder / "model.safetensors")
    config = {"model_type": "siglip", "vision_config": sizes}
    (folder / "config.json").write_text(json.dumps(config))
    return model


def test_our_siglip_equals_the_one_in_transformers(tmp_path):
    expected = save_tiny_siglip(tmp_path / "siglip")(normalised(224))
    describer = pretrained_describer(tmp_path / "siglip", presets.Backbone("any"))
    pooled, patches = describer.network(normalised(224))
    torch.testing.assert_close(pooled, expected.pooler_output[0], atol=1e-3, rtol=0)
    torch.testing.assert_close(
        patches.flatten(0, 1), expected.last_hidden_state[0], atol=1e-3, rtol=0
    )


def test_a_preset_with_a_partner_joins_both_vectors(tiny_encoder, tmp_path, monkeypatch):
    second = save_tiny_siglip(tmp_path / "siglip")(normalised(224)).pooler_output[0]
    monkeypatch.setattr(
        "heritage_retrieval.encoders.export.describers.model_folder", tmp_path.joinpath
    )
    monkeypatch.setitem(presets.PRESETS, "both", presets.Backbone(tiny_encoder, partner="siglip"))
    joined, first = pretrained_encoder("both"), pretrained_encoder(tiny_encoder)
    expected = torch.cat([torch.tensor(first.embed(PHOTO)), second / second.norm()])
    assert cosine(joined.embed(PHOTO), expected) > 0.99
    assert joined.patches(PHOTO) == pytest.approx(first.patches(PHOTO), abs=0.05)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_one_huge_token_does_not_round_the_others_away(tmp_path):
    from onnxruntime.quantization import quantize_dynamic

    torch.manual_seed(0)
    tokens, layer = torch.rand(1, 8, 16), Layer(torch.randn(4, 16), torch.randn(4))
    tokens[0, 0] *= 1000
    errors = []
    for kind in (Dense, TokenScaledDense):
        torch.onnx.export(kind(layer), (tokens,), tmp_path / "f", input_names=["x"], dynamo=False)
        quantize_dynamic(tmp_path / "f", tmp_path / "q", reduce_range=True)
        [found] = runtime.open_session(tmp_path / "q", 1).run(None, {"x": tokens.numpy()})
        errors.append(abs(found - (tokens @ layer.weight.T + layer.bias).numpy())[0, 1:].max())
    assert errors[1] < 0.2 < 1 < errors[0]


def test_a_side_sets_the_input_and_keeps_every_patch(tiny_encoder):
    encoder = pretrained_encoder(f"{tiny_encoder}@112")
    assert (encoder.card.side, encoder.patches(PHOTO).shape) == (112, (4, 4, 64))
    assert presets.stored_name("default@336") == "facebook/dinov2-small@336"


def test_a_timm_folder_gives_timm_features(tmp_path):
    import timm

    model = timm.create_model("test_resnet", num_classes=0).eval()
    settings = {"input_size": [3, 64, 64], "mean": [0.5] * 3, "std": [0.5] * 3}
    config = {"architecture": "test_resnet", "num_classes": 0, "pretrained_cfg": settings}
    (tmp_path / "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    expected = model(normalised(64, 0.5, 0.5))[0].detach()
    assert cosine(pretrained_encoder(str(tmp_path)).embed(PHOTO), expected) > 0.999


def test_a_transformers_folder_gives_its_class_token(tmp_path):
    from transformers import ViTConfig, ViTModel

    sizes = {"hidden_size": 32, "intermediate_size": 32, "image_size": 64}
    config = ViTConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    model = ViTModel(config, add_pooling_layer=False).eval()
    model.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": {"height": 64, "width": 64}}')
    expected = model(normalised(64)).last_hidden_state[0, 0].detach()
    assert cosine(pretrained_encoder(str(tmp_path)).embed(PHOTO), expected) > 0.99


@pytest.mark.parametrize("photo", [PHOTO, Image.new("RGB", (1, 1), "white")])
def test_vectors_are_unit_length_on_any_number_of_cores(tiny_encoder, photo):
    encoder = pretrained_encoder(tiny_encoder)
    assert np.linalg.norm(encoder.embed(photo)) == pytest.approx(1, abs=1e-5)
    assert encoder.embed(photo) == pytest.approx(encoder.embed(photo, alone=True), abs=1e-5)
    assert encoder.patches(photo).shape == (8, 8, 64)


def test_threads_share_one_loading_of_the_graph(tiny_encoder, monkeypatch):
    encoder, opened, load = pretrained_encoder(tiny_encoder), [], exported._open
    monkeypatch.setattr(exported, "_open", lambda *given: opened.append(1) or load(*given))
    encoder.start_warming_up(alone=False)
    vectors = list(in_parallel(encoder.embed, [PHOTO] * 4))
    assert opened == [1] and np.array_equal(vectors[0], vectors[3])


def test_a_first_query_loads_the_graph_once_and_early(collection, probes, monkeypatch):
    opened, load, loading = [], exported._open, threading.Event()
    wanted = querying.wanted

    def spy(*given):
        opened.append(threading.current_thread())
        loading.set()
        return load(*given)

    monkeypatch.setattr(exported, "_open", spy)
    monkeypatch.setattr(querying, "wanted", lambda *given: loading.wait(5) and wanted(*given))
    assert Collection(collection.location).query(probes / "Red/100.png")
    assert len(opened) == 1 and opened[0] is not threading.current_thread()


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("part", [exported.REDUCED, exported.PROBE])
def test_a_failure_in_the_background_is_explained_at_first_use(
    tiny_encoder, tmp_path, monkeypatch, part
):
    shutil.copytree(pretrained_encoder(tiny_encoder).folder, tmp_path / "model")
    (tmp_path / "model" / part).write_bytes(b"PK\3\4damaged")
    monkeypatch.setenv("HERITAGE_CACHE", str(tmp_path / "cache"))
    (encoder := Encoder(tmp_path / "model")).start_warming_up(alone=True)
    with pytest.raises(HeritageError, match="check --repair"):
        encoder.embed(PHOTO, alone=True)


def test_an_emptied_collection_says_so_even_without_its_model(collection, probes):
    collection.remove(styles=list(collection._gallery().names))
    shutil.rmtree(collection.path / "models")
    with pytest.raises(HeritageError, match="has no photos"):
        Collection(collection.location).query(probes)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_model_opens_in_a_folder_whose_name_is_not_unicode(tiny_encoder, tmp_path):
    encoder = pretrained_encoder(tiny_encoder)
    moved = Encoder(shutil.copytree(encoder.folder, tmp_path / "caf\udce9"))
    assert np.array_equal(moved.embed(PHOTO), encoder.embed(PHOTO))


def test_int8_is_checked_again_on_a_new_processor(tiny_encoder, tmp_path, monkeypatch):
    folder = shutil.copytree(pretrained_encoder(tiny_encoder).folder, tmp_path / "model")
    reduced = Encoder(folder).embed(PHOTO)
    monkeypatch.setattr(exported, "AGREEMENT", 1.1)
    assert np.array_equal(Encoder(folder).embed(PHOTO), reduced)
    monkeypatch.setattr(exported, "processor_key", lambda: "another")
    exact = Encoder(folder).embed(PHOTO)
    assert not np.array_equal(exact, reduced)
    assert exact @ reduced > 0.97


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("fsat", "Did you mean 'fast'"),
        ("./gone", "folder"),
        ("fast@9", "56 to 518"),
        ("accurate@336", "no side"),
    ],
)
def test_a_mistyped_encoder_is_explained(name, remedy):
    with pytest.raises(HeritageError, match=remedy):
        pretrained_encoder(name)


def test_a_folder_without_a_model_is_explained(tmp_path):
    with pytest.raises(HeritageError, match=r"model\.safetensors"):
        pretrained_encoder(str(tmp_path))
