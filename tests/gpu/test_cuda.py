"""What only an NVIDIA GPU can show. Without one, these are skipped."""

import copy
import shutil

import pytest
import torch
from torch import nn

from heritage_retrieval import Collection
from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.learning.batched import BatchedEncoder
from heritage_retrieval.learning.training.cuda_graphs import replayed
from tests.samples import TINY_ADLFIG

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.mark.parametrize("mixed", [False, True])
def test_replayed_training_reaches_the_weights_of_plain_training(mixed):
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(288, 4)]
    start = nn.Sequential(*layers).cuda()
    batches = [torch.randn(size, 3, 8, 8, device="cuda") for size in (6, 6, 5, 6, 5, 5)]

    def train(model):
        optimiser = torch.optim.SGD(model.parameters(), 0.02, momentum=0.9)
        for batch in batches:
            with torch.autocast("cuda", enabled=mixed):
                loss = (model(batch).float() - 1).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        return model.state_dict()

    expected, model = train(copy.deepcopy(start)), copy.deepcopy(start)
    with replayed(model):
        torch.testing.assert_close(train(model), expected, atol=1e-3, rtol=0)
    assert "forward" not in vars(model)
    assert (expected["4.bias"] - start[4].bias).abs().min() > 1e-2


def test_dropout_differs_between_replays():
    model = nn.Sequential(nn.Linear(8, 256), nn.Dropout(0.5)).cuda()
    with replayed(model):
        first, second = (model(torch.ones(2, 8, device="cuda")).clone() for _ in range(2))
    assert 0.3 < ((first == 0) != (second == 0)).float().mean() < 0.7


@pytest.mark.parametrize("kind", ["merged", "whole", "adlfig", "adlfig on dinov2"])
def test_a_collection_filled_on_the_gpu_answers_on_the_processor(
    kind, photos, probes, tiny_encoder, tmp_path, monkeypatch
):
    embedded, embed = [], BatchedEncoder.describe
    monkeypatch.setattr(BatchedEncoder, "describe", lambda *a: embedded.append(a) or embed(*a))
    monkeypatch.setattr("heritage_retrieval.learning.gpu._WORTH_STARTING", 0)
    options = {
        "whole": {"encoder": tiny_encoder},
        "merged": {"encoder": f"{tiny_encoder}@fast"},
        "adlfig": {"method": "adlfig", "settings": TINY_ADLFIG},
        "adlfig on dinov2": {"method": "adlfig", "encoder": tiny_encoder},
    }
    new, collection = shutil.move(photos / "Red", tmp_path / "new"), Collection(tmp_path / "c")
    collection.add(photos, **options[kind])
    collection.register("Red", new)
    assert len(embedded) == (18 + 24 if "adlfig" in kind else 24)
    assert collection.report(probes).scores.accuracy.value >= 0.75
    for answer in collection.query(photos):
        assert answer.matches[0].similarity > 0.99
    assert collection.check().ok


@pytest.mark.parametrize("precision", ["auto", "16-mixed"])
def test_every_method_of_the_comparison_learns(precision, archive, tiny_encoder, tmp_path):
    settings = [*TINY_ADLFIG, "seeds=[0]", "first=2", f"runs.analytic.encoder={tiny_encoder}"]
    study = load_study("compare", [*settings, f"precision={precision}"])
    results = run_study(study, archive, tmp_path)
    assert [run["name"] for run in results.runs] == list(study.runs)
    for run in results.runs:
        assert run["hardware"]["device"] == torch.cuda.get_device_name()
        assert run["metrics"]["map"] > 0.6, run["name"]
