import pickle

import numpy as np
import pytest
import torch

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.training.adlfig import train_step
from heritage_retrieval.learning.training.network import load_network
from heritage_retrieval.learning.training.samples import GroupedBatches, Samples
from heritage_retrieval.progress import silent


def test_two_processes_reach_the_weights_of_one(draw, tiny, tmp_path, capfd):
    """With nothing left to chance, and every loss that compares photos, on uneven shares."""
    settings = ["crop=1", "statistics=never", "optimiser=sgd", "slowdown=1", "rate=0.05"]
    settings += ["correlation=10", "mmd=5", "decorrelation=0.1", "checkpoint_seconds=0"]
    train_step(draw(1, 8) + draw(2, 8), [1] * 8 + [2] * 8, None, tmp_path / "0", tiny(), silent)
    photos, styles = draw(3, 13) + draw(4, 12), [3] * 13 + [4] * 12
    for count in "12":
        recipe = tiny(*settings, f"devices={count}")
        train_step(photos, styles, tmp_path / "0", tmp_path / count, recipe, silent)
    start, one, two = (load_network(tmp_path / n).head.projection.weight for n in "012")
    assert torch.dist(one, two) < 1e-3 * torch.dist(one, start)
    assert "ightning" not in capfd.readouterr().err


def test_processes_share_the_batches_of_one():
    classes = np.arange(37) % 5
    shares = [GroupedBatches(classes, 8, 0, rank, 3) for rank in range(3)]
    for whole, *parts in zip(GroupedBatches(classes, 8, 0), *shares, strict=True):
        assert parts == [whole[0::3], whole[1::3], whole[2::3]]


def test_another_process_is_sent_the_name_of_the_rows_and_not_a_copy(tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(100_000.0))
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    sent = pickle.dumps(Samples(rows, np.array([7]), np.array([[0]])))
    assert len(sent) < 1000 and pickle.loads(sent)[0][0] == 7


def test_a_batch_too_small_to_share_is_refused(draw, tiny, tmp_path):
    recipe = tiny("devices=2", "batch=3")
    with pytest.raises(InputError, match="batch=4"):
        train_step(draw(1, 2) + draw(2, 2), [1, 1, 2, 2], None, tmp_path / "out", recipe, silent)
