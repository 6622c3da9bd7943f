import sys

import pytest
import torch

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.training import increment
from heritage_retrieval.learning.training.adlfig import train_step
from heritage_retrieval.learning.training.logs import read_logs
from heritage_retrieval.learning.training.network import load_network
from heritage_retrieval.progress import silent

LIBRARY = "pytorch_metric_learning"
OWN_LOSS = """
def first_value(embeddings, classes, target):
    return (embeddings[:, 0] - target).square().mean()
"""


@pytest.fixture
def train(draw, tiny, tmp_path):
    def first_step(*settings, progress=silent):
        photos, styles = draw(1, 8) + draw(2, 8), [1] * 8 + [2] * 8
        out, logs = tmp_path / "network", tmp_path / "logs"
        train_step(photos, styles, None, out, tiny(*settings), progress, logs)
        return read_logs(logs)

    return first_step


def test_a_function_outside_the_package_is_a_loss(train, tiny, tmp_path, monkeypatch):
    (tmp_path / "own_loss.py").write_text(OWN_LOSS)
    monkeypatch.syspath_prepend(tmp_path)
    named = "loss={class_path: own_loss.first_value, init_args: {target: 1}}"
    tiny(named)
    assert "own_loss" not in sys.modules
    train(named, "cross_entropy=0", "triplet=0", "rate=0.05")
    assert (load_network(tmp_path / "network")(torch.randn(3, 3, 64, 64))[:, 0] > 0.5).all()


def test_a_miner_chooses_for_the_loss(train):
    loss = f"loss={LIBRARY}.losses.ContrastiveLoss"
    nothing = "{pos_margin: 9, neg_margin: -1}"
    miner = f"miner={{class_path: {LIBRARY}.miners.PairMarginMiner, init_args: {nothing}}}"
    assert all(epoch["custom"] > 0 for epoch in train(loss))
    assert all(epoch["custom"] == 0 for epoch in train(loss, miner))


def test_a_loss_with_weights_of_its_own_learns_them(train, monkeypatch):
    built, build = [], increment.custom_loss

    def spy(*arguments):
        loss = build(*arguments)
        built.extend([loss.loss, loss.loss.proxies.detach().clone()])
        return loss

    monkeypatch.setattr(increment, "custom_loss", spy)
    distance = f"{{class_path: {LIBRARY}.distances.CosineSimilarity}}"
    arguments = f"{{num_classes: $classes, embedding_size: $width, distance: {distance}}}"
    train(f"loss={{class_path: {LIBRARY}.losses.ProxyAnchorLoss, init_args: {arguments}}}")
    loss, start = built
    assert start.shape == (2, 32) and not loss.proxies.equal(start)


def test_an_override_leaves_an_argument_of_the_same_name(tiny):
    recipe = tiny("loss={class_path: a.B, init_args: {margin: 0.1}}", "margin=0.3")
    assert (recipe.loss.init_args, recipe.margin) == ({"margin": 0.1}, 0.3)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("loss=nowhere.Loss", "Cannot import 'nowhere.Loss'"),
        ("loss=Loss", "Config key 'loss'"),
        (f"loss={LIBRARY}.losses.ProxyAnchorLoss", "Check its init_args"),
        ("loss=torch.nn.Identity", "A loss takes embeddings"),
        (f"miner={LIBRARY}.miners.BatchHardMiner", "which is not set"),
    ],
)
def test_a_mistake_names_its_cause(setting, message, train):
    with pytest.raises(InputError, match=message):
        train(setting)


def test_each_term_of_each_epoch_is_logged_across_an_interruption(train, draw, tiny, tmp_path):
    def interrupt(stage, done, total):
        if (stage, done) == ("Training", 4):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("checkpoint_seconds=0", progress=interrupt)
    assert [epoch["epoch"] for epoch in train("checkpoint_seconds=0")] == list(range(6))

    recipe, logs = tiny("features=1", "correlation=1"), tmp_path / "increment"
    train_step(draw(3, 8), [3] * 8, tmp_path / "network", tmp_path / "next", recipe, silent, logs)
    names = {"cross_entropy", "triplet", "distillation", "features", "mmd", "correlation"}
    for epoch in read_logs(logs):
        assert set(epoch) == names | {"epoch", "step", "loss"}
        assert epoch["loss"] == pytest.approx(sum(epoch[name] for name in names), rel=1e-4)
