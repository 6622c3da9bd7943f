"""Labelling a large collection answers first, and leaves its head to be fitted afterwards."""

import shutil

import pytest

from heritage_retrieval import Collection
from heritage_retrieval.api.workbench import Workbench
from heritage_retrieval.classifier.stored_heads import is_due
from heritage_retrieval.files import file_hash
from tests.samples import answers


@pytest.fixture(autouse=True)
def any_size(monkeypatch):
    monkeypatch.setattr("heritage_retrieval.changes.committing._QUICKLY_FITTED", 0)


@pytest.fixture
def moved(photos):
    return sorted((photos / "Blue").iterdir())[:2]


@pytest.fixture
def expected(collection, moved, probes, tmp_path):
    """The answers after the same change in a terminal."""
    twin = Collection(shutil.copytree(collection.path, tmp_path / "twin"))
    twin.relabel(moved, to="Teal")
    assert not is_due(twin._gallery())
    return answers(twin, probes)


def test_the_server_fits_the_head_after_answering(connect, collection, moved, probes, expected):
    asked = {"photos": list(map(file_hash, moved)), "style": "Teal"}
    assert connect(collection).post("/api/relabel", json=asked).is_success
    assert not is_due(collection._gallery())
    assert answers(collection, probes) == expected


@pytest.mark.parametrize("then", ["nothing", "undo", "purge", "copy"])
def test_a_reader_fits_the_head_that_a_stopped_server_left(
    collection, moved, probes, expected, tmp_path, then
):
    Workbench(collection.path).relabel(moved, to="Teal")
    match then:
        case "undo":
            collection.relabel(moved, to="Green")
            collection.undo()
        case "purge":
            collection.purge()
        case "copy":
            collection.copy(tmp_path / "copy")
            collection = Collection(tmp_path / "copy")
    assert collection.check().ok
    assert answers(collection, probes) == expected
    assert not is_due(collection._gallery())


def test_a_reader_that_cannot_write_still_answers(collection, moved, probes, expected, monkeypatch):
    def refuse(_):
        raise PermissionError

    Workbench(collection.path).relabel(moved, to="Teal")
    monkeypatch.setattr("heritage_retrieval.storage.derived.replacing", refuse)
    assert answers(collection, probes) == expected
    assert is_due(collection._gallery())
