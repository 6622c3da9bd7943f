"""Real transfer studies on small networks and tinted noise."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch

from heritage_retrieval.errors import ModelError
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.experiments.transfer import bases
from heritage_retrieval.learning.training.tensorfile import read_tree
from heritage_retrieval.progress import silent

SMALL = ["side=32", "accelerator=cpu", "precision=32-true", "batch=16"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory, paint):
    root = tmp_path_factory.mktemp("transfer") / "toy"
    for style in range(3):
        for seed in range(30):
            paint(root / f"style-{style}" / f"{seed}.png", style, seed)
    return root


def study(photos, out, only, *overrides, progress=silent):
    return run_study(load_study("transfer", [*SMALL, *overrides]), photos, out, only, progress)


def test_a_folder_is_split_70_10_20_and_a_cap_holds_in_each_part(photos):
    whole = load_dataset(photos, load_study("transfer").protocol, silent)

    def counts(dataset):
        parts = (dataset.is_gallery, dataset.is_validation, dataset.is_query)
        return [set(np.bincount(dataset.labels[part, 0]).tolist()) for part in parts]

    assert counts(whole) == [{21}, {3}, {6}]
    assert counts(whole.capped(4, 0)) == [{4}, {3}, {4}]
    assert set(whole.capped(2, 0).photos) < set(whole.capped(4, 0).photos)


def test_a_model_learns_slows_down_stops_and_ends_at_its_best(photos, tmp_path):
    settings = ["epochs=40", "patience=4", "plateau=2", "rate=3e-3", "queries=validation"]
    [run] = study(photos, tmp_path, ["cnn4"], *settings).runs
    accuracies = [epoch["validation_accuracy"] for epoch in run["epochs"]]
    assert len(accuracies) == np.argmax(accuracies) + 1 + 4 < 40
    assert run["epochs"][-1]["rate"] == pytest.approx(run["epochs"][-3]["rate"] / 2)
    assert run["metrics"]["accuracy"] == pytest.approx(max(accuracies)) and max(accuracies) > 0.8
    assert run["metrics"]["map"] > 0.6 and run["threshold"]["precision"] > 0.5
    assert "Validation accuracy" in (tmp_path / "results.html").read_text("utf-8")
    assert len((tmp_path / "epochs.csv").read_bytes().splitlines()) == 1 + len(accuracies)

    shorter = [*settings, f"epochs={np.argmax(accuracies) + 1}"]
    [best] = study(photos, tmp_path / "shorter", ["cnn4"], *shorter).runs
    assert best["metrics"] == run["metrics"]


def test_a_stopped_run_goes_on_to_the_same_result(photos, tmp_path):
    settings = ["epochs=9", "patience=5", "plateau=1", "checkpoint_seconds=0", "rotation=10"]
    [whole] = study(photos, tmp_path / "whole", ["cnn4"], *settings).runs
    steps = []

    def stop_once(stage, done, total):
        if stage.endswith("Training"):
            steps.append(done)
            if len(steps) == 14:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study(photos, tmp_path, ["cnn4"], *settings, progress=stop_once)
    [resumed] = study(photos, tmp_path, ["cnn4"], *settings, progress=stop_once).runs
    assert steps[13:15] == [14, 13] and len({epoch["rate"] for epoch in whole["epochs"]}) > 1
    assert (resumed["epochs"], resumed["metrics"]) == (whole["epochs"], whole["metrics"])


def test_frozen_parts_see_each_photo_once_for_all_runs_and_stay_out_of_the_checkpoint(
    photos, tmp_path, monkeypatch
):
    seen, forward = [], torch.nn.MaxPool2d.forward

    def counting(self, maps):
        if isinstance(maps, torch.Tensor):
            seen.append(len(maps))
        return forward(self, maps)

    monkeypatch.setattr(torch.nn.MaxPool2d, "forward", counting)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a connection"))
    settings = ["pretrained=false", "epochs=3", "per_class=3"]
    a, b = study(photos, tmp_path, ["resnet50-a", "resnet50-b"], *settings).runs
    assert sum(seen) == 27
    assert a["weights"] == "random"
    assert "resnet50-a † ‡" in (tmp_path / "results.md").read_text("utf-8")
    saved = read_tree(tmp_path / b["checkpoint"])["weights"]
    assert sum(map(torch.numel, saved.values())) == b["parameters"]["trainable"]

    [alone] = study(photos, tmp_path / "alone", ["resnet50-b"], *settings).runs
    assert alone["epochs"] == b["epochs"]
    arrays = [len(list(out.glob("cache/*.npy"))) for out in (tmp_path, tmp_path / "alone")]
    assert arrays == [3, 2]


def test_without_a_plateau_the_rate_falls_and_batch_norm_never_gets_a_lone_photo(photos, tmp_path):
    settings = ["plateau=null", "epochs=3", "batch=2", "per_class=3", "batch_norm=true"]
    [run] = study(photos, tmp_path, ["cnn4"], *settings).runs
    first, second, last = (epoch["rate"] for epoch in run["epochs"])
    assert first > second > last


def test_missing_weights_fail_their_run_alone(photos, tmp_path, monkeypatch):
    def offline(name):
        raise ModelError(f"Could not download the model '{name}'.")

    monkeypatch.setattr(bases, "model_folder", offline)
    results = study(photos, tmp_path, ["cnn4", "cnn5", "cnn6", "vgg19-c"], "epochs=1")
    assert [run["name"] for run in results.runs] == ["cnn4", "cnn6"]
    assert "pretrained=false" in results.failures["vgg19-c"]
    assert "Raise `side`" in results.failures["cnn5"]


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_machines_under_torchrun_give_the_result_of_one_process(photos, tmp_path):
    settings = ["epochs=3", "dropout=0", "optimiser=sgd", "rate=0.03"]
    [alone] = study(photos, tmp_path / "alone", ["cnn4"], *settings).runs
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", f"--master-port={port}"]
    command = ["--master-addr=127.0.0.1", "-m", "heritage_retrieval", "experiment", "run"]
    command += ["transfer", f"--data={photos}", f"--out={tmp_path}", "--only=cnn4", "--json"]
    command += [f"--set={each}" for each in (*SMALL, *settings)]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    machines = [
        subprocess.Popen(
            [*launch, f"--node-rank={rank}", *command], stdout=subprocess.PIPE, env=environment
        )
        for rank in (0, 1)
    ]
    try:
        first, second = (machine.communicate(timeout=600)[0] for machine in machines)
    finally:
        for machine in machines:
            machine.terminate()
    assert [machine.returncode for machine in machines] == [0, 0] and not second
    [together] = json.loads(first)["runs"]
    assert together["hardware"]["processes"] == 2
    assert together["epochs"] == [pytest.approx(epoch, rel=1e-3) for epoch in alone["epochs"]]
    assert together["metrics"]["map"] == pytest.approx(alone["metrics"]["map"], abs=1e-3)
