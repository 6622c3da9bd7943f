"""The graphs that are built without torch, against transformers' and ONNX Runtime's own."""

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2ForImageClassification, Dinov2Model

from heritage_retrieval.encoders import presets, runtime
from heritage_retrieval.encoders.building import build_encoder
from heritage_retrieval.encoders.exported import FLOAT, read_card
from heritage_retrieval.encoders.graph_files import write_network
from heritage_retrieval.encoders.networks.blocks import dense, token_scaled_dense
from heritage_retrieval.encoders.networks.graph import Graph
from heritage_retrieval.encoders.networks.weights import Layer
from heritage_retrieval.encoders.onnx_encoder import run
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.quantising import quantised
from heritage_retrieval.images.prepare import square_pixels
from tests.encoders.references import PHOTO, cosine, disturb, normalised, save_tiny_siglip
from tests.samples import save_tiny_dinov2


def in_float(name):
    encoder = pretrained_encoder(str(name))
    session = runtime.open_session(encoder.folder / FLOAT, 1)
    pixels = square_pixels(PHOTO, encoder.card.side)
    return run(session, pixels), session.run(["patches"], {"pixels": pixels[None]})[0]


def unit(vector):
    return vector / vector.norm()


@pytest.mark.parametrize(
    ("width", "side", "kind", "precision"),
    [
        (128, 224, Dinov2Model, torch.float32),
        (64, 112, Dinov2Model, torch.bfloat16),
        (448, 90, Dinov2ForImageClassification, torch.float16),
    ],
)
def test_dinov2_equals_the_one_in_transformers(tmp_path, width, side, kind, precision):
    torch.manual_seed(0)
    shape = {"hidden_size": width, "num_attention_heads": width // 64, "num_hidden_layers": 2}
    model = disturb(kind(Dinov2Config(mlp_ratio=1, patch_size=28, image_size=112, **shape)))
    model.to(precision).save_pretrained(tmp_path)
    tokens = model.float().base_model(normalised(side)).last_hidden_state[0]
    vector, patches = in_float(f"{tmp_path}@{side}")
    assert patches.reshape(-1, width) == pytest.approx(tokens[1:].numpy(), abs=1e-3)
    expected = unit(torch.cat([unit(tokens[0]), 0.7 * unit(tokens[1:].mean(0))]))
    assert vector == pytest.approx(expected.numpy(), abs=1e-4)


def test_merging_patches_keeps_the_map_and_nearly_the_vector(tmp_path):
    save_tiny_dinov2(tmp_path, layers=6)
    (merged, patches), (whole, _) = in_float(f"{tmp_path}@fast"), in_float(tmp_path)
    assert 0.95 < merged @ whole < 0.99999
    assert np.linalg.matrix_rank(patches.reshape(64, -1), rtol=1e-4) <= 16


def test_siglip_equals_the_one_in_transformers(tmp_path):
    expected = save_tiny_siglip(tmp_path / "siglip")(normalised(224))
    vector, patches = in_float(tmp_path / "siglip")
    assert vector == pytest.approx(unit(expected.pooler_output[0]).numpy(), abs=1e-4)
    assert patches.reshape(16, -1) == pytest.approx(expected.last_hidden_state[0].numpy(), abs=1e-3)


@pytest.mark.parametrize("side", [224, 336])
def test_a_preset_with_a_partner_joins_both_vectors(side, tiny_encoder, tmp_path, monkeypatch):
    second = save_tiny_siglip(tmp_path / "siglip")(normalised(224)).pooler_output[0]
    both = presets.Backbone(tiny_encoder, partner=str(tmp_path / "siglip"), partner_weight=2)
    monkeypatch.setitem(presets.PRESETS, "both", both)
    joined, first = (pretrained_encoder(f"{name}@{side}") for name in ("both", tiny_encoder))
    expected = torch.cat([torch.tensor(first.embed(PHOTO)), 2 * unit(second)])
    assert cosine(joined.embed(PHOTO), expected) > 0.99
    assert joined.card.partner == len(second)
    assert joined.describe(PHOTO).patches == pytest.approx(first.describe(PHOTO).patches, abs=0.05)


def test_a_merging_partner_keeps_nearly_its_vector(tiny_encoder, tmp_path, monkeypatch):
    second = save_tiny_siglip(tmp_path / "siglip", patch=28)(normalised(224)).pooler_output[0]
    both = presets.Backbone(tiny_encoder, partner=str(tmp_path / "siglip"), partner_merge=True)
    monkeypatch.setitem(presets.PRESETS, "both", both)
    assert 0.95 < cosine(in_float("both")[0][-len(second) :], second) < 0.999999


def test_a_compact_model_is_smaller_and_gives_the_same_vectors(tiny_encoder, monkeypatch):
    monkeypatch.setitem(presets.PRESETS, "compact", presets.Backbone(tiny_encoder, compact=True))
    compact, full = pretrained_encoder("compact"), pretrained_encoder(tiny_encoder)
    sizes = [(one.folder / "float.weights").stat().st_size for one in (compact, full)]
    assert sizes[0] < sizes[1]
    assert np.array_equal(compact.embed(PHOTO), full.embed(PHOTO))
    assert 0.999 < in_float("compact")[0] @ in_float(tiny_encoder)[0] < 1


def one_layer(product, layer, tokens):
    graph = Graph()
    return graph.network({"y": product(graph.input("x", np.float32, tokens.shape), layer)})


def result_of(path, tokens):
    return runtime.open_session(path, 1).run(None, {"x": tokens})[0]


@pytest.fixture
def tokens_and_layer():
    rng = np.random.default_rng(0)
    layer = Layer(rng.standard_normal((4, 16), "f4"), rng.standard_normal(4, "f4"))
    return rng.random((1, 8, 16), "f4"), layer


def test_one_huge_token_does_not_round_the_others_away(tmp_path, tokens_and_layer):
    tokens, layer = tokens_and_layer
    tokens[0, 0] *= 1000
    errors = []
    for product in (dense, token_scaled_dense):
        write_network(quantised(one_layer(product, layer, tokens)), tmp_path / "q.onnx")
        found = result_of(tmp_path / "q.onnx", tokens)
        errors.append(abs(found - (tokens @ layer.weight.T + layer.bias))[0, 1:].max())
    assert errors[1] < 0.2 < 1 < errors[0]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_int8_is_what_onnx_runtime_would_make(tmp_path, tokens_and_layer):
    from onnxruntime.quantization import quantize_dynamic

    tokens, layer = tokens_and_layer
    layer.weight[2] = 0
    network = one_layer(dense, layer, tokens)
    write_network(network, tmp_path / "float.onnx")
    write_network(quantised(network), tmp_path / "ours.onnx")
    theirs = tmp_path / "theirs.onnx"
    quantize_dynamic(tmp_path / "float.onnx", theirs, per_channel=True, reduce_range=True)
    assert np.array_equal(result_of(tmp_path / "ours.onnx", tokens), result_of(theirs, tokens))


def test_files_beside_the_graph_join_the_model_and_its_fingerprint(tiny_encoder, tmp_path):
    (tmp_path / "notes").write_text("trained further")
    build_encoder(presets.Backbone(tiny_encoder), tmp_path)
    assert "notes" in read_card(tmp_path).files
    assert read_card(tmp_path).fingerprint != pretrained_encoder(tiny_encoder).card.fingerprint


def test_late_merging_leaves_two_fifths_of_the_patches(tmp_path, monkeypatch):
    save_tiny_dinov2(tmp_path, layers=6)
    late = presets.PRESETS["fast"]._replace(source=str(tmp_path))
    monkeypatch.setitem(presets.PRESETS, "fast", late)
    (merged, patches), (whole, _) = in_float("fast"), in_float("fast@168")
    assert 0.95 < merged @ whole < 0.99999
    assert np.linalg.matrix_rank(patches.reshape(36, -1), rtol=1e-4) == 14
