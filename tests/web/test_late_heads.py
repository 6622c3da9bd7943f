"""Labelling a large collection answers first, and leaves its head to be fitted afterwards."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from heritage_retrieval import Collection
from heritage_retrieval.api.workbench import Workbench
from heritage_retrieval.classifier import fitting
from heritage_retrieval.classifier.stored_heads import is_due
from heritage_retrieval.errors import StaleError
from heritage_retrieval.files import file_hash
from heritage_retrieval.viewer import Viewer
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


def test_giving_a_site_does_not_wait_either(connect, collection, moved):
    Workbench(collection.path).set_site(moved, "Wat Pho")
    assert is_due(collection._gallery())
    asked = {"photos": list(map(file_hash, moved)), "site": "Wat Arun"}
    assert connect(collection).post("/api/resite", json=asked).is_success
    assert not is_due(collection._gallery())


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


def test_visitors_fit_the_head_that_curators_would(collection, photos, moved, probes, tmp_path):
    """A head is calibrated by leaving out sites, which visitors may not see."""
    for style in ("Amber", "Blue", "Green"):
        for first in range(2):
            collection.set_site(sorted((photos / style).iterdir())[first::2], f"{style} {first}")
    collection.publish(all=True)
    twin = Collection(shutil.copytree(collection.path, tmp_path / "twin"))
    twin.relabel(moved, to="Teal")
    Workbench(collection.path).relabel(moved, to="Teal")
    Viewer(collection, public=True).search(file_hash(moved[0]))
    assert not is_due(collection._gallery())
    assert answers(collection, probes) == answers(twin, probes)


@pytest.mark.parametrize("meanwhile", ["relabel", "undo", "purge"])
def test_a_change_during_the_fit_keeps_its_own_head(
    collection, moved, probes, tmp_path, monkeypatch, meanwhile
):
    def change(one):
        if meanwhile == "undo":
            one.undo()
        else:
            one.relabel(moved[0], to="Green")
        if meanwhile == "purge":
            one.purge()

    def interrupted(*arguments):
        monkeypatch.setattr(fitting, "fit", fit)
        change(collection)
        return fit(*arguments)

    twin, fit = Collection(shutil.copytree(collection.path, tmp_path / "twin")), fitting.fit
    twin.relabel(moved, to="Teal")
    before = answers(twin, probes)
    change(twin)
    Workbench(collection.path).relabel(moved, to="Teal")
    monkeypatch.setattr(fitting, "fit", interrupted)
    if meanwhile == "purge":
        with pytest.raises(StaleError, match="purged"):
            answers(Collection(collection.path), probes)
    else:
        assert answers(Collection(collection.path), probes) == before
    assert answers(collection, probes) == answers(twin, probes)
    assert len(list(collection.path.glob("heads/*"))) == len(list(twin.path.glob("heads/*")))


def test_a_copy_has_its_head_since_it_may_never_be_written_again(collection, moved, tmp_path):
    Workbench(collection.path).relabel(moved, to="Teal")
    assert not is_due(collection.copy(tmp_path / "copy")._gallery())


def test_quick_changes_leave_no_queue_of_heads_to_fit(serve, collection, moved, monkeypatch):
    def held(snapshot, ridge):
        fitted.append(snapshot.revision.id)
        began.set()
        go_on.wait(60)
        return fit(snapshot, ridge)

    def relabel(style):
        asked = {"photos": [file_hash(moved[0])], "style": style}
        httpx2.post(f"{address}api/relabel", json=asked).raise_for_status()

    fit, fitted, began, go_on = fitting.fit, [], threading.Event(), threading.Event()
    monkeypatch.setattr(fitting, "fit", held)
    address, first = serve(collection), collection.status().revision + 1
    relabel("Teal")
    assert began.wait(60)
    for style in ("Green", "Amber", "Teal"):
        relabel(style)
    began.clear()
    go_on.set()
    assert began.wait(60)
    assert fitted == [first, first + 3]


def test_an_export_is_whole_before_the_head_is_fitted(collection, moved, tmp_path):
    twin = Collection(shutil.copytree(collection.path, tmp_path / "twin"))
    twin.relabel(moved, to="Teal")
    Workbench(collection.path).relabel(moved, to="Teal")
    assert is_due(collection._gallery())
    late, fitted = (one.export(tmp_path / f"{n}") for n, one in enumerate([collection, twin]))
    assert [path.read_bytes() for path in late] == [path.read_bytes() for path in fitted]


def test_two_curators_label_at_once_during_a_fit(
    serve, collection, photos, moved, probes, tmp_path, monkeypatch
):
    def held(snapshot, ridge):
        began.set()
        go_on.wait(60)
        return fit(snapshot, ridge)

    def relabel(photo):
        asked = {"photos": [file_hash(photo)], "style": "Teal"}
        httpx2.post(f"{address}api/relabel", json=asked, timeout=60).raise_for_status()

    together = [moved[1], min((photos / "Green").iterdir())]
    twin = Collection(shutil.copytree(collection.path, tmp_path / "twin"))
    twin.relabel([moved[0], *together], to="Teal")
    fit, began, go_on = fitting.fit, threading.Event(), threading.Event()
    monkeypatch.setattr(fitting, "fit", held)
    address = serve(collection)
    relabel(moved[0])
    assert began.wait(60)
    with ThreadPoolExecutor(2) as curators:
        list(curators.map(relabel, together))
    go_on.set()
    assert answers(collection, probes) == answers(twin, probes)
    assert collection.check().ok
