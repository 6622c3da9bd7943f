"""What the GPU runs, here on the processor, against ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers
from safetensors.torch import save_file

from heritage_retrieval import Collection
from heritage_retrieval.encoders import runtime
from heritage_retrieval.encoders.exported import FLOAT
from heritage_retrieval.encoders.finishing import probe_pictures
from heritage_retrieval.encoders.graph_files import read_network
from heritage_retrieval.encoders.networks.graph import Graph
from heritage_retrieval.encoders.presets import PRESETS
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.learning.torch_graph import TorchGraph
from tests.encoders.references import save_tiny_siglip
from tests.samples import TINY_ADLFIG, save_tiny_dinov2

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Where `vmap` has no rule for an operator, it warns and takes the photos one by one.
pytestmark = pytest.mark.filterwarnings("error:There is a performance drop")


def assert_same_in_torch(folder):
    session = runtime.open_session(folder / FLOAT, 1)
    pixels = probe_pictures(session.get_inputs()[0].shape[1])[:2, None]
    graph = torch.vmap(TorchGraph(read_network(folder / FLOAT), DEVICE))
    for name, batch in graph(torch.tensor(pixels, device=DEVICE)).items():
        for found, picture in zip(batch, pixels, strict=True):
            [expected] = session.run([name], {"pixels": picture})
            np.testing.assert_allclose(found.cpu(), expected, atol=2e-3 * abs(expected).max())
    # This device holds no values, so a pass that would wait for a GPU's fails on it.
    valueless = torch.vmap(TorchGraph(read_network(folder / FLOAT), "meta"))
    valueless(torch.tensor(pixels, device="meta"))


def save_timm(folder, name):
    folder.mkdir()
    config = {"architecture": name, "num_classes": 0, "pretrained_cfg": {"input_size": [3, 64, 64]}}
    (folder / "config.json").write_text(json.dumps(config))
    save_file(timm.create_model(name, num_classes=0).state_dict(), folder / "model.safetensors")


def save_transformer(folder, config):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    model = transformers.AutoModel.from_config(config(num_hidden_layers=1, patch_size=56, **sizes))
    model.save_pretrained(folder)


NETWORKS = {
    "dinov2": lambda folder: save_tiny_dinov2(folder, layers=4),
    "siglip": save_tiny_siglip,
    "resnet": lambda folder: save_timm(folder, "resnet10t"),
    "efficientnet": lambda folder: save_timm(folder, "test_efficientnet"),
    "vit": lambda folder: save_transformer(folder, transformers.ViTConfig),
    "clip": lambda folder: save_transformer(folder, transformers.CLIPVisionConfig),
}


@pytest.mark.parametrize("kind", NETWORKS)
def test_pretrained_networks(kind, tmp_path):
    torch.manual_seed(0)
    NETWORKS[kind](tmp_path / kind)
    assert_same_in_torch(pretrained_encoder(str(tmp_path / kind)).folder)


@pytest.mark.parametrize("name", ["default", "default@336"])
def test_the_default_preset(name, tmp_path, monkeypatch):
    save_tiny_dinov2(tmp_path / "first", layers=4)
    save_tiny_siglip(tmp_path / "second", patch=28)
    sources = {"source": str(tmp_path / "first"), "partner": str(tmp_path / "second")}
    monkeypatch.setitem(PRESETS, "default", PRESETS["default"]._replace(**sources))
    assert_same_in_torch(pretrained_encoder(name).folder)


def test_a_trained_network(photos, tmp_path):
    Collection(tmp_path / "c").add(photos, method="adlfig", settings=TINY_ADLFIG)
    assert_same_in_torch(next((tmp_path / "c/models").iterdir()))


def test_models_stored_by_the_first_release():
    graphs = list(Path(__file__).parents[1].glob(f"fixtures/**/{FLOAT}"))
    assert graphs
    for graph in graphs:
        assert_same_in_torch(graph.parent)


def test_another_operator_is_refused():
    graph = Graph()
    network = graph.network({"y": graph.input("x", np.float32, (1,)).apply("Cos")})
    with pytest.raises(NotImplementedError, match="Cos"):
        TorchGraph(network, "cpu")
