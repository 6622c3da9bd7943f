"""Studies that name a researcher's own loss, learner or backbone."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest
import timm
import torch
from transformers import AutoModel
from typer.testing import CliRunner

from heritage_retrieval.cli.main import app
from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.learning.training.network import load_network, new_network
from tests.experiments.tiny import TINY

pytestmark = pytest.mark.usefixtures("own_modules")

EXAMPLES = Path(__file__).parents[2] / "examples"
MINE = """
import numpy as np
import torch
from heritage_retrieval.experiments.compare.learner import StudyLearner

def pull(embeddings, classes, strength=1):
    return strength * torch.cdist(embeddings, embeddings)[classes[:, None] == classes].mean()

def constant(embeddings, classes):
    return torch.tensor(1.0)

class Half(StudyLearner):
    def learn(self, step):
        return {"losses": [{"<b>odd</b>": np.float32(2), "lost": float("nan")}]}

class Noise(Half):
    def embed(self, rows):
        return np.random.default_rng(0).normal(size=(len(rows), 4)) * 100

class Short(Half):
    def embed(self, rows):
        return np.ones((3, 4))

class Zero(Half):
    def embed(self, rows):
        return np.zeros((len(rows), 4))

class Broken(Half):
    def embed(self, rows):
        return {}["missing"]
"""


def heritage(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def study_of(folder, runs, *settings):
    (folder / "mine.py").write_text(MINE)
    (folder / "study.yaml").write_text(f"extends: compare\nruns: {{{runs}}}")
    return load_study(folder / "study.yaml", [*TINY, "min_steps=0", *settings])


def test_the_example_is_short_and_runs_through_the_command(tints, tmp_path, monkeypatch):
    assert len((EXAMPLES / "whitening.py").read_text().splitlines()) < 40
    monkeypatch.chdir(tmp_path)
    command = ["experiment", "run", EXAMPLES / "my-study.yaml", "--data", tints, "--out", "out"]
    found = heritage(*command, "--json", *(f"--set={each}" for each in TINY))
    frozen, whitening, *trained = found["runs"]
    assert whitening["metrics"]["map"] > frozen["metrics"]["map"] + 0.1
    assert [run["name"] for run in trained] == ["multi-similarity", "proxy-anchor"]
    for run in trained:
        first = run["steps"][0]["losses"][0]
        assert first["custom"] > 0 and "triplet" not in first
        assert first["loss"] == pytest.approx(first["custom"] + first["cross_entropy"])
    page = Path("out/results.html").read_text("utf-8")
    assert "Training: proxy-anchor" in page and "<bdi>custom</bdi>" in page
    with Path("out/paired.csv").open(encoding="utf-8-sig") as file:
        tests = {(row["name"], row["measure"]): row for row in csv.DictReader(file)}
    gain = whitening["metrics"]["map"] - frozen["metrics"]["map"]
    assert float(tests["whitening", "mAP"]["difference"]) == pytest.approx(gain)


def test_a_module_in_the_current_folder_is_found_and_an_edit_redoes_its_runs(
    tints, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)

    def first_loss(source):
        Path("mine.py").write_text(source)
        sys.modules.pop("mine", None)
        study = load_study("compare", [*TINY, "min_steps=0", "runs.finetune.loss=mine.pull"])
        (run,) = run_study(study, tints, tmp_path / "out", ["finetune"]).runs
        return run["steps"][0]["losses"][0]["custom"], run["seconds"]

    before = first_loss(MINE)
    assert first_loss(MINE) == before
    assert first_loss(MINE.replace("strength=1", "strength=100"))[0] > 20 * before[0]


def test_a_study_without_import_paths_leaves_the_search_path_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = list(sys.path)
    study_of(tmp_path, "a: {}")
    assert sys.path == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("learner: frozn", "Did you mean 'frozen'"),
        ("learner: [mine.Noise]", "no learner"),
        ("learner: {class_path: mine.Noise, args: {}}", "nearest valid key is 'init_args'"),
        ("learner: mien.Noise", "'b' cannot start.*No module named 'mien'"),
        ("learner: mine.Nois", "no attribute 'Nois'"),
        ("learner: mine.pull", "not a learner"),
        ("learner: mine.Half", "must define embed"),
        ("learner: {class_path: mine.Noise, init_args: {size: 2}}", "argument 'size'"),
        ("loss: {class_path: mine.pull, init_args: {strenght: 2}}", "'strenght'"),
        ("loss: mine.constant", "no gradient"),
        ("loss: pytorch_metric_learning.losses.ArcFaceLoss", "Check its init_args"),
        ("loss: mine.pull, miner: mine.nothing", "no attribute 'nothing'"),
        ("learner: frozen, encoder: facebook/dinov2-smal", "'b' cannot start.*dinov2-smal"),
        ("backbone: resnet5O", "'b' cannot start.*resnet5O"),
    ],
)
def test_a_mistake_is_refused_before_the_first_run(settings, message, tints, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    tiny = [setting for setting in TINY if not setting.startswith("backbone")]
    (tmp_path / "mine.py").write_text(MINE)
    config = f"extends: compare\nbackbone: test_resnet\nruns: {{a: {{}}, b: {{{settings}}}}}"
    (tmp_path / "study.yaml").write_text(config)
    with pytest.raises(InputError, match=message):
        run_study(load_study(tmp_path / "study.yaml", tiny), tints, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_learner_that_goes_wrong_fails_alone(tints, tmp_path):
    names = ("Short", "Zero", "Broken", "Noise")
    study = study_of(tmp_path, ", ".join(f"{n.lower()}: {{learner: mine.{n}}}" for n in names))
    results = run_study(study, tints, tmp_path / "out")
    assert "shape (3, 4) for 24 photos" in results.failures["short"]
    assert "zero or not finite" in results.failures["zero"]
    line = len(MINE.splitlines())
    assert f"KeyError in {tmp_path / 'mine.py'}, line {line}" in results.failures["broken"]
    (noise,) = results.runs
    assert noise["checkpoint"] is None
    assert noise["steps"][0]["losses"] == [{"<b>odd</b>": 2, "lost": None}]
    page = (tmp_path / "out/results.html").read_text("utf-8")
    assert "&lt;b&gt;odd" in page and "<b>odd" not in page


@pytest.mark.parametrize("family", ["timm", "transformers"])
def test_a_trained_run_leaves_a_plain_model_that_is_also_an_encoder(
    family, tints, tiny_encoder, tmp_path
):
    chosen = {
        "timm": ["backbone=test_vit"],
        "transformers": [f"backbone={tiny_encoder}", "pretrained=true", "side=56"],
    }
    study = study_of(tmp_path, "a: {ewc: 1, lwf: 1}", *chosen[family], "trained_blocks=1")
    (run,) = run_study(study, tints, tmp_path / "out").runs
    assert run["parameters"]["trainable"] < 0.6 * run["parameters"]["total"]
    folder = tmp_path / "out/checkpoints/tints/a/seed-0"
    trained, fresh = (
        load_network(tmp_path / "out" / run["checkpoint"]),
        new_network(study.runs["a"]),
    )
    photos = torch.randn(2, 3, run["config"]["side"], run["config"]["side"])
    if family == "timm":
        plain = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
        found = plain.forward_features(photos)
        after, before = (net.body.model.forward_features(photos) for net in (trained, fresh))
    else:
        found = AutoModel.from_pretrained(folder)(photos).last_hidden_state
        after, before = (net.blocks(photos) for net in (trained, fresh))
    assert torch.allclose(found, after, atol=1e-4) and not torch.allclose(found, before, atol=1e-4)

    place = ["--collection", tmp_path / "collection", "--json"]
    heritage("add", tints, "--encoder", folder, *place)
    answer = heritage("query", tints / "c/0.png", *place)
    assert "tints/c/" in json.dumps(answer).replace("\\\\", "/")


def test_new_weights_in_a_model_s_folder_redo_the_run(tints, tmp_path):
    first = study_of(tmp_path, "a: {}, b: {backbone_rate: 0.1}")
    run_study(first, tints, tmp_path / "trained")
    scores = []
    for name in "ab":
        source = tmp_path / f"trained/checkpoints/tints/{name}/seed-0"
        shutil.copytree(source, tmp_path / "model", dirs_exist_ok=True)
        settings = [f"backbone={tmp_path / 'model'}", "pretrained=true", "save_backbones=false"]
        study = study_of(tmp_path, "frozen: {learner: frozen}, again: {}", *settings)
        scores.append(run_study(study, tints, tmp_path / "out").runs[0]["metrics"]["map"])
    assert scores[0] != scores[1]
    assert not list((tmp_path / "out").rglob("model.safetensors"))
