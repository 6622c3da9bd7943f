"""What every learner of a comparison must do. To try your own, add it to LEARNERS."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from heritage_retrieval.experiments.compare import checks
from heritage_retrieval.experiments.compare.executor import Executor
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.own_files import look_for_modules_in
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.progress import silent
from tests.experiments.tiny import TINY

LEARNERS = [*checks.LEARNERS, "whitening.Whitening"]


@pytest.fixture(params=LEARNERS)
def start(request, tints, own_modules, tmp_path_factory):
    """Return a function that makes the learner, with a cache of its own."""
    look_for_modules_in(Path(__file__).parents[2] / "examples")
    study = load_study("compare", [*TINY, "min_steps=0", f"learner={request.param}"])
    run, whole = study.runs["adlfig"], load_dataset(tints, study.protocol, silent)

    def make(change=lambda dataset: dataset):
        context = Executor(change(whole), study.protocol, tmp_path_factory.mktemp("cache")).context
        learner_type, arguments = checks.learner_of(run)
        return learner_type(context, run, **arguments)

    return make


def test_each_step_gives_a_vector_for_any_rows_and_the_model_is_saved(start, tmp_path):
    learner, rows = start(), np.array([5, 0, 13])
    for step in learner.context.steps:
        assert set(learner.learn(step) or {}) <= {"seconds", "losses"}
        vectors = learner.embed(rows)
        assert vectors.ndim in (2, 3) and len(vectors) == 3 and np.isfinite(vectors).all()
        np.testing.assert_allclose(learner.embed(rows[::-1]), vectors[::-1], atol=1e-4)
        assert not np.allclose(vectors[0], vectors[2])
    sizes = learner.parameters()
    assert sizes["total"] > sizes["trainable"] >= 0
    learner.save(tmp_path / "model.safetensors")
    assert (tmp_path / "model.safetensors").is_file()


def test_a_step_repeats_and_depends_on_no_query_or_later_photo(start):
    def others_replaced(dataset):
        unseen = dataset.is_query | (dataset.labels[:, 0] >= 2)
        black = np.zeros((16, 16, 3), np.uint8)
        photos = [black if hide else p for p, hide in zip(dataset.photos, unseen, strict=True)]
        return replace(dataset, photos=photos)

    vectors = []
    for learner in (start(), start(others_replaced)):
        step = learner.context.steps[0]
        learner.learn(step)
        vectors.append(learner.embed(step.rows))
    np.testing.assert_allclose(*vectors, atol=1e-5)
