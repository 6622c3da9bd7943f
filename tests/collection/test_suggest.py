"""Which photos to label next."""

import json
from pathlib import Path

import numpy as np
import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.classifier.instructive import most_instructive
from heritage_retrieval.viewer import Viewer
from tests.samples import heritage


def folders_of(prompts):
    return [Path(prompt.photo.path).parent.name for prompt in prompts]


@pytest.mark.parametrize("seed", range(5))
def test_each_unlabelled_group_is_asked_about_before_any_oddity(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(9), [60, 30, 20, 10, 10, 1, 1, 1, 1])
    vectors = random.normal(size=(9, 64))[groups] + 0.2 * random.normal(size=(len(groups), 64))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    no_scores = np.empty((len(groups), 0))
    assert set(groups[most_instructive(vectors, vectors[:0], no_scores, 5)]) == {0, 1, 2, 3, 4}
    assert set(groups[most_instructive(vectors, vectors[:5], no_scores, 4)]) == {1, 2, 3, 4}
    assert sorted(most_instructive(vectors, vectors[:0], no_scores, 999)) == [*range(len(groups))]


@pytest.mark.both_backends
def test_suggestions_start_from_nothing_and_change_nothing(collection):
    collection.relabel(styles=["Amber", "Blue", "Green"], clear=True)
    before, prompts = collection.status(), collection.suggest(3)
    assert sorted(folders_of(prompts)) == ["Amber", "Blue", "Green"]
    assert [prompt.guess for prompt in prompts] == [None] * 3 and collection.status() == before
    collection.relabel(prompts[0].photo.sha256, to="First")
    assert folders_of(prompts)[0] not in folders_of(collection.suggest(2))
    assert len(collection.suggest(100).to_frame()) == 17


def test_a_photo_left_without_a_style_is_not_suggested_again(collection, probes):
    assert collection.suggest() == []
    collection.extend(None, probes / "Blue")
    question = next(q for q in Viewer(collection).questions() if q.kind == "unlabelled")
    collection.dismiss(question.key)
    [left] = collection.suggest()
    assert left.guess == "Blue" and left.photo.sha256 != question.photo.sha256


def test_the_command_lists_paths_hashes_and_guesses(collection, probes):
    collection.extend(None, probes / "Blue")
    [listed] = json.loads(heritage("suggest", "-n", "1", "--json", "-c", collection.path).stdout)
    assert list(listed) == ["path", "sha256", "style"] and listed["style"] == "Blue"
    assert listed["path"] in heritage("suggest", "-c", collection.path).stdout
    for count in (0, 501):
        with pytest.raises(HeritageError, match="from 1 to 500"):
            Collection(collection.path).suggest(count)
