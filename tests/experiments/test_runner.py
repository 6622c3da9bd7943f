"""One real study on a tiny random network, looked at from several sides."""

import csv
import json
import shutil
import socket
from pathlib import Path

import pytest
import torch
from typer.testing import CliRunner

from heritage_retrieval.cli.experiment import app
from heritage_retrieval.errors import InputError, ModelError
from heritage_retrieval.experiments.compare import network_learner
from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.learning.training.network import load_network
from tests.experiments import tiny

STYLES = ["=1+1", "<b>Bell</b>", "Prang", "ล้านนา"]
TINY = [
    *tiny.TINY,
    "runs.replay.replay=3",
    # Without their tuned values, these differ from finetune only by their safeguard.
    *("runs.lwf.slowdown=1", "runs.adlfig/paper.slowdown=1", "runs.ewc.rate=1e-3"),
    "runs.finetune/slow.triplet=1",
]


@pytest.fixture(scope="module")
def manifest(tmp_path_factory, paint):
    root = tmp_path_factory.mktemp("data")
    with (root / "toy.csv").open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "style", "era"])
        for style, name in enumerate(STYLES):
            for seed in range(20):
                path = paint(root / f"{style}-{seed}.png", style, seed, stripes=seed % 2)
                rows.writerow([path.name, name, ("plain", "striped")[seed % 2]])
    return root / "toy.csv"


@pytest.fixture(scope="module")
def finished(manifest, tiny_encoder, tmp_path_factory):
    """The output folder, each run's record, and the classes that each training step was given."""
    out, taught, learn = tmp_path_factory.mktemp("study"), [], network_learner.learn

    def spy(network, samples, new, run, **options):
        taught.append((run, new, set(samples.labels[:, 0].tolist())))
        learn(network, samples, new, run, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network_learner, "learn", spy)
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a connection"))
        study = load_study("compare", [*TINY, f"runs.analytic.encoder={tiny_encoder}"])
        names = [name for name in study.runs if not name.startswith(("dg", "asen/"))]
        assert not run_study(study, manifest, out, [*names, "dgpcrl"]).failures
    runs = json.loads((out / "results.json").read_bytes())["runs"]
    return out, {run["name"]: run for run in runs}, taught


def test_each_head_learns_and_asen_learns_a_second_attribute(manifest, tmp_path):
    study = load_study("compare", [*TINY, "steps=1", "min_steps=48", "backbone_rate=1e-2"])
    names = ["frozen", "joint", "dgcrl", "dgpcrl", "dgpcrl/clamp", "asen"]
    frozen, *trained = run_study(study, manifest, tmp_path, names).runs
    for run in trained:
        assert run["metrics"]["map"] > frozen["metrics"]["map"] + 0.05, run["name"]
    *others, asen = (run["attributes"]["era"]["map"] for run in (frozen, *trained))
    assert asen > max(others) + 0.1


def test_each_increment_learns_its_new_classes(finished):
    _, runs, _ = finished
    new = {name: run["steps"][-1]["new"]["map"] for name, run in runs.items()}
    for name in ("finetune", "adlfig", "adlfig/paper", "lwf", "ewc", "replay"):
        assert new[name] > new["frozen"] + 0.02, name
    for name in ("analytic", "analytic/resnet50"):
        assert runs[name]["metrics_ranked"]["map"] > runs[name]["metrics"]["map"] + 0.02


def test_each_safeguard_changes_what_an_increment_learns(finished):
    out, runs, _ = finished
    names = ("finetune", "adlfig", "adlfig/paper", "lwf", "ewc", "replay")
    weights = [load_network(out / runs[n]["checkpoint"]).head.projection.weight for n in names]
    assert not any(torch.equal(a, b) for i, a in enumerate(weights) for b in weights[:i])


def test_only_replay_sees_old_photos_and_the_first_step_is_shared(finished):
    _, runs, taught = finished
    assert [bool(run.replay) for run, new, seen in taught if seen != set(new)] == [True]
    assert [run.head for run, new, _ in taught if new == [0, 1]].count("projection") == 1
    assert runs["replay"]["keeps_old_photos"] and not runs["adlfig"]["keeps_old_photos"]


def test_a_record_holds_what_is_needed_to_repeat_it(finished):
    out, runs, _ = finished
    assert len({run["data"]["hash"] for run in runs.values()}) == 1
    for run in runs.values():
        assert (run["dataset"], run["seed"], run["metrics"]["queries"]) == ("toy", 0, 24)
        assert run["seconds"] > 0 and run["parameters"]["total"] > run["parameters"]["trainable"]
        assert run["steps"][-1]["all"]["map"] == pytest.approx(run["metrics"]["map"])
        assert (out / run["checkpoint"]).is_file()
        assert run["versions"]["torch"] and run["hardware"]["device"] == "cpu"
    first, last = (step["old"]["map"] for step in runs["finetune"]["steps"])
    assert runs["finetune"]["forgetting"]["map"] == pytest.approx(first - last)


def test_names_stay_text_in_the_page_and_the_spreadsheet(finished):
    page = (finished[0] / "results.html").read_text("utf-8")
    assert "&lt;b&gt;Bell" in page and "<b>Bell" not in page and "<svg" in page
    with (finished[0] / "classes.csv").open(encoding="utf-8-sig") as file:
        assert {row["class"] for row in csv.DictReader(file)} == {"'=1+1", *STYLES[1:]}


def test_a_stopped_study_goes_on_where_it_was(manifest, tmp_path):
    study = load_study("compare", [*TINY, "steps=3", "min_steps=0", "checkpoint_seconds=0"])
    only, stages = ["finetune", "ewc"], []
    whole = run_study(study, manifest, tmp_path / "whole", ["ewc"]).runs[0]

    def stop_in_the_last_step(stage, done, total):
        stages.append((stage, done))
        if stages.count(("2/2 ewc, seed 0: Training", 2)) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(study, manifest, tmp_path / "out", only, stop_in_the_last_step)
    stages.clear()
    resumed = run_study(study, manifest, tmp_path / "out", only, lambda *c: stages.append(c[:2]))
    trained = [call for call in stages if call[0] != "Checking photos"]
    assert trained == [("2/2 ewc, seed 0: Training", step) for step in (2, 3)]
    assert [run["name"] for run in resumed.runs] == only
    assert resumed.runs[1]["metrics"] == whole["metrics"]


def test_runs_with_other_settings_are_not_mixed_in(finished, manifest, tmp_path):
    shutil.copytree(finished[0] / "runs", tmp_path / "runs")
    results = run_study(load_study("compare", [*TINY, "side=40"]), manifest, tmp_path, ["frozen"])
    assert [run["config"]["side"] for run in results.runs] == [40]
    assert "adlfig, seed 0" in results.outdated


def test_one_study_never_replaces_the_results_of_another(manifest, tmp_path):
    run_study(load_study("colour"), manifest, out := tmp_path / "out", ["nearest"])
    written = {path: path.read_bytes() for path in out.rglob("*.json")}
    with pytest.raises(InputError, match="results of the study 'colour'"):
        run_study(load_study("texture"), manifest, out, ["nearest"])
    assert {path: path.read_bytes() for path in out.rglob("*.json")} == written
    (tmp_path / "more.yaml").write_text("extends: colour\nruns: {mine: {distance: cosine}}")
    joined = run_study(load_study(tmp_path / "more.yaml"), manifest, out).runs
    assert [(run["study"], run["name"]) for run in joined] == [
        ("more", "mine"),
        ("colour", "nearest"),
    ]


def test_the_command_reports_a_failed_run_and_finishes_the_others(manifest, tmp_path):
    settings = [*TINY, "seeds=[0, 1]", "runs.finetune.backbone_rate=1e30", "runs.joint.min_steps=0"]
    arguments = ["run", "compare", "--data", manifest, "--out", tmp_path, "--json"]
    arguments += ["--only=finetune", "--only=joint", *(f"--set={each}" for each in settings)]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert isinstance(result.exception, ModelError) and "'finetune' failed" in str(result.exception)
    runs = json.loads(result.stdout)["runs"]
    assert [(run["name"], run["seed"]) for run in runs] == [("joint", 0), ("joint", 1)]
    assert runs[0]["metrics"]["map"] != runs[1]["metrics"]["map"]
    assert r"$\pm$" in (tmp_path / "results.tex").read_text("utf-8")


def test_a_style_without_a_query_is_learned_and_not_scored(paint, tmp_path):
    for style, count in enumerate((1, 4, 4)):
        for seed in range(count):
            paint(tmp_path / "data" / "abc"[style] / f"{seed}.png", style, seed)
    study = load_study("compare", [*TINY, "min_steps=0", "first=1", "runs.analytic.encoder=colour"])
    runs = run_study(study, tmp_path / "data", tmp_path / "out", ["adlfig", "analytic"]).runs
    assert [run["name"] for run in runs] == ["adlfig", "analytic"]
    for run in runs:
        assert (run["metrics"]["queries"], run["steps"][0]["classes"]) == (2, ["a"])
        assert run["metrics"]["per_style"]["a"]["recall"] is run["forgetting"]["map"] is None


def test_a_mistyped_run_or_an_output_among_the_photos_is_refused(manifest, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'adlfig'"):
        run_study(load_study("compare"), manifest, tmp_path, ["adlfg"])
    with pytest.raises(InputError, match="inside the data"):
        run_study(load_study("compare"), tmp_path, tmp_path / "out")


def test_the_command_says_when_val_stands_in_for_test(tints, paint, tmp_path):
    shutil.copytree(tints, tmp_path / "set/train")
    paint(tmp_path / "set/val/a/new.png", 0, 99)
    arguments = ["run", "colour", "--only=nearest", "--data", tmp_path / "set", "--out"]
    result = CliRunner().invoke(app, list(map(str, [*arguments, tmp_path / "out"])))
    assert "have no test part" in " ".join(result.stderr.split())
    assert "have no test part" in (tmp_path / "out/results.html").read_text("utf-8")


def test_the_results_of_release_0_1_0_are_kept_and_added_to(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures/study-0.1.0"
    shutil.copytree(fixture / "runs", tmp_path / "runs")
    earlier = [json.loads(path.read_bytes()) for path in sorted(fixture.rglob("seed-0.json"))]
    study = load_study("compare", tiny.TINY)
    results = run_study(study, fixture / "tints", tmp_path, ["adlfig", "finetune", "frozen"])
    frozen, finetune, adlfig = results.runs
    assert [adlfig, frozen] == earlier and finetune["queries"] and not results.outdated
    assert "No paired test covers frozen, adlfig" in (tmp_path / "results.html").read_text("utf-8")
    changed = load_study("compare", [*tiny.TINY, "drawn=2"])
    assert "adlfig, seed 0" in run_study(changed, fixture / "tints", tmp_path, ["frozen"]).outdated
