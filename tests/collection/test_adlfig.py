import shutil

import pytest

from heritage_retrieval import Collection
from heritage_retrieval.files import file_hash
from heritage_retrieval.learning.training import lesson
from tests.samples import TINY_ADLFIG, answers, save_photo

pytestmark = pytest.mark.both_backends


@pytest.fixture
def trained_on(monkeypatch):
    """The content hashes given to each training run."""
    runs, original = [], lesson.train_step

    def spy(previews, *arguments):
        runs.append({preview.stem for preview in previews})
        original(previews, *arguments)

    monkeypatch.setattr(lesson, "train_step", spy)
    return runs


def test_adlfig_from_first_styles_to_undo(photos, probes, tmp_path, new_place, trained_on):
    new = shutil.move(photos / "Red", tmp_path / "new")
    collection = Collection(new_place("collection"))
    collection.add(photos, method="adlfig", settings=TINY_ADLFIG)
    assert (collection.status().method, len(trained_on[0])) == ("adlfig", 15)
    shutil.rmtree(photos)
    first = answers(collection, probes)

    receipt = collection.register("Red", new).receipt
    assert trained_on[1] < {file_hash(path) for path in new.iterdir()}
    assert receipt.new.support <= 6 - len(trained_on[1]) == 1
    assert "kept out of the network's training" in receipt.basis
    assert collection.report(probes).scores.accuracy.value >= 0.75
    assert collection.report().scores.queries <= 4
    assert collection.query(new / "0.png")[0].matches[0].path == str(new / "0.png")

    save_photo(tmp_path / "more/Red/9.png", "Red", 9)
    assert "without training" in collection.add(tmp_path / "more").notes[0]
    assert "rebuild" in collection.remove(styles="Blue").notes[0]
    assert "rebuild" in collection.relabel(styles="Green", to="Red").notes[0]
    collection.rename("Red", "Crimson")
    assert len(trained_on) == 2
    assert collection.check().ok
    assert len(collection.export(tmp_path / "out")) == 3

    collection.remove(styles="Crimson")
    collection.extend("Amber", list(new.iterdir()))
    assert collection.report().scores.queries <= 2

    for _ in range(7):
        collection.undo()
    assert answers(collection, probes) == first


def test_rebuild_moves_between_learners_without_originals(collection, photos, probes, tiny_encoder):
    shutil.rmtree(photos)
    before = answers(collection, probes)
    collection.rebuild(method="adlfig", settings=TINY_ADLFIG)
    assert (collection.status().method, collection.status().photos) == ("adlfig", 18)
    assert collection.query(probes / "Blue")[0].styles[0].style == "Blue"
    collection.rebuild(method="analytic", encoder=tiny_encoder)
    assert answers(collection, probes) == before
    collection.purge()
    assert len(list((collection.path / "models").iterdir())) == 1
