"""The contract that every learner keeps."""

import numpy as np
import pytest
from PIL import Image

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.encoders.exported import is_intact
from heritage_retrieval.learning.learner import Lesson
from heritage_retrieval.learning.methods import LEARNERS
from heritage_retrieval.progress import silent
from tests.samples import TINY_ADLFIG


@pytest.fixture(params=LEARNERS)
def method(request):
    return request.param


@pytest.fixture
def spec(method, tiny_encoder):
    asked = {"analytic": (tiny_encoder, ()), "adlfig": (None, TINY_ADLFIG)}[method]
    return LEARNERS[method].specify(None, *asked)


def test_what_is_not_asked_for_is_kept(method, spec):
    learner = LEARNERS[method]
    assert (spec.method, learner.specify(spec, None, ())) == (method, spec)
    assert learner.same_encoder(spec, learner.specify(spec, spec.encoder, ()))
    assert not learner.same_encoder(spec, learner.specify(None, None, ()))


def test_a_wrong_setting_is_refused(method, spec):
    with pytest.raises(HeritageError):
        LEARNERS[method].specify(spec, None, ["no_such_key=1"])


def test_a_lesson_gives_a_whole_encoder_from_its_own_photos_alone(method, spec, photos, tmp_path):
    collection = Collection(tmp_path / "collection")
    collection.add(photos, encoder="colour")
    folder, entries = collection.storage.folder, list(collection.storage.store.entries(1).values())
    given = [entry for entry in entries if entry.style < 3]
    for entry in entries:
        if entry not in given:
            folder.preview(entry.sha256).unlink()
    encoder, trained_on = LEARNERS[method].learn(spec, Lesson(folder, given, "", silent))
    assert is_intact(encoder.folder, encoder.card.fingerprint)
    assert np.linalg.norm(encoder.embed(Image.open(photos / "Red/0.png"))) == pytest.approx(1, 1e-3)
    assert bool(trained_on) == LEARNERS[method].trains
    assert all(entry in given for entry in trained_on)
