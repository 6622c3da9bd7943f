import csv
import json
import tracemalloc
from itertools import islice

import numpy as np
import pytest
from scipy import optimize

from heritage_retrieval.errors import ModelError
from heritage_retrieval.experiments.classical import optimisers
from heritage_retrieval.experiments.classical.classifiers import fit
from heritage_retrieval.experiments.classical.executor import rank
from heritage_retrieval.experiments.classical.networks import (
    CascadeNet,
    PatternNet,
    nguyen_widrow,
    with_ones,
)
from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.metrics.cutoffs import list_scores
from heritage_retrieval.progress import silent


def last(steps, most=500):
    return list(islice(steps, most))[-1]


def network(kind, photos=12, width=4, hidden=3, classes=3):
    inputs = with_ones(np.random.default_rng(0).normal(size=(photos, width)))
    return kind(inputs, np.eye(classes)[np.arange(photos) % classes], hidden, 0.1)


def test_scaled_conjugate_gradient_finds_known_minima():
    def valley(point):
        return optimize.rosen(point), optimize.rosen_der(point)

    found = last(optimisers.scaled_conjugate_gradient(valley, np.array([-1.2, 1])))
    assert found == pytest.approx([1, 1], abs=1e-5)

    root, answer = np.random.default_rng(0).normal(size=(20, 8)), np.arange(8.0)

    def bowl(point):
        return np.sum((root @ (point - answer)) ** 2), 2 * root.T @ root @ (point - answer)

    # Conjugate directions need one step for each dimension.
    found = last(optimisers.scaled_conjugate_gradient(bowl, np.zeros(8)), most=8)
    assert found == pytest.approx(answer, abs=1e-4)


def test_levenberg_marquardt_recovers_a_curve():
    times = np.linspace(0, 4, 30)

    def residuals(weights):
        return weights[0] * np.exp(weights[1] * times) - 2.5 * np.exp(-1.3 * times)

    def linearised(weights):
        slopes = optimize.approx_fprime(weights, residuals)
        pull = -slopes.T @ residuals(weights)
        return lambda damping: np.linalg.solve(slopes.T @ slopes + damping * np.eye(2), pull)

    steps = optimisers.levenberg_marquardt(lambda w: sum(residuals(w) ** 2), linearised, np.ones(2))
    assert last(steps) == pytest.approx([2.5, -1.3], abs=1e-6)


def test_the_pattern_nets_gradient_equals_finite_differences():
    net = network(PatternNet)
    weights = net.start(0)
    expected = optimize.approx_fprime(weights, lambda w: net.objective(w)[0])
    assert net.objective(weights)[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("damping", [1e-3, 1, 100])
def test_the_cascades_step_equals_that_of_the_whole_jacobian(damping):
    net = network(CascadeNet)
    weights = net.start(0)

    def residuals(w):
        return np.append(net.scores(w, net.inputs) - net.targets, net.penalty**0.5 * w)

    slopes = optimize.approx_fprime(weights, residuals)
    system = slopes.T @ slopes + damping * np.eye(len(weights))
    expected = -np.linalg.solve(system, slopes.T @ residuals(weights))
    assert net.linearised(weights)(damping) == pytest.approx(expected, abs=1e-5)


def test_nguyen_widrow_gives_every_unit_the_same_reach():
    weights, length = nguyen_widrow(2, 9, np.random.default_rng(0)), 0.7 * 3
    assert np.linalg.norm(weights[:, :2], axis=1) == pytest.approx(length)
    assert np.abs(weights[:, 2]).max() <= length


@pytest.mark.parametrize("shape", [(60, 80, 8, 3), (3000, 20, 5, 40)])
def test_levenberg_marquardt_keeps_to_the_memory_it_states(shape):
    net = network(CascadeNet, *shape)
    tracemalloc.start()
    last(net.train(net.start(0)), most=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert net.memory() / 3 < peak <= net.memory()


@pytest.mark.parametrize("name", ["svm", "elm", "patternnet", "cascade"])
def test_classifiers_learn_what_no_line_separates(name):
    points = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    classes, run = (points.prod(axis=1) > 0).astype(int), load_study("colour").runs[name]
    fitted = fit(points[:300], classes[:300], run, silent)
    assert np.mean(fitted.predict(points[300:]) == classes[300:]) > 0.9


def test_too_large_a_network_is_refused_with_its_need():
    run = load_study("colour", ["hidden=4000"]).runs["cascade"]
    with pytest.raises(ModelError, match=r"needs [\d,.]+ GB.*allows 4\..*lower `hidden`"):
        fit(np.eye(297), np.arange(297) % 2, run, silent)


def test_the_predicted_class_comes_first_in_order_of_distance():
    gallery, first = np.array([[4.0], [1], [3], [2]]), np.array([True, False, True, False])
    assert rank(np.zeros(1), gallery, "manhattan", None).tolist() == [1, 3, 2, 0]
    assert rank(np.zeros(1), gallery, "manhattan", first).tolist() == [2, 0, 1, 3]


def test_list_scores_equal_a_worked_example():
    relevant = np.array([[1, 0, 1], [1, 1, 0]], bool)
    scores = list_scores(relevant, np.array([4, 8]), 2)
    assert scores == {"precision": 3 / 4, "recall": 1 / 4, "f": 3 / 8}
    assert list_scores(np.zeros((1, 3), bool), np.array([4]), 2)["f"] == 0


def results(config, data, out, *overrides, only=()):
    assert not run_study(load_study(config, overrides), data, out, only).failures
    return {run["name"]: run for run in json.loads((out / "results.json").read_bytes())["runs"]}


@pytest.mark.parametrize("config", ["colour", "texture"])
def test_every_run_is_scored_and_written_up(config, archive, tmp_path):
    runs = results(config, archive, tmp_path, "hidden=2")
    assert list(runs) == list(load_study(config).runs)
    for name in (name for name in runs if "/" not in name):
        assert runs[name]["metrics"]["accuracy"] == 1, name
        # Five photos of each of four styles are the gallery.
        assert runs[name]["curve"]["10"] == {"precision": 0.5, "recall": 1, "f": 2 / 3}
    with (tmp_path / "curves.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 5 * len(runs)
    assert "Precision against recall" in (tmp_path / "results.html").read_text("utf-8")


def test_only_the_marked_paper_protocol_can_find_random_labels(paint, tmp_path):
    for seed in range(60):
        paint(tmp_path / "data" / "abcd"[seed % 4] / f"{seed}.png", 0, seed)
    out = tmp_path / "out"
    runs = results("colour", tmp_path / "data", out, "paper_protocol=true", only=["nearest"])
    assert runs["nearest"]["metrics"]["accuracy"] < 0.6
    assert runs["nearest/paper"]["metrics"]["accuracy"] == 1
    for suffix, mark in {"md": "†", "tex": r"\dag", "html": "†"}.items():
        text = (out / f"results.{suffix}").read_text("utf-8")
        assert f"nearest/paper {mark}" in text
        assert f"nearest {mark}" not in text


def test_the_classifiers_reach_their_targets_on_corel(real_data, tmp_path):
    targets = {
        "colour": {"svm": 0.85, "elm": 0.85, "patternnet": 0.78, "cascade": 0.78},
        "texture": {"svm": 0.85, "knn": 0.75, "cnn": 0.5},
    }
    for config, least in targets.items():
        runs = results(config, real_data / "corel1k", tmp_path / config, only=list(least))
        for name, target in least.items():
            assert runs[name]["top"]["precision"] >= target, (config, name)
