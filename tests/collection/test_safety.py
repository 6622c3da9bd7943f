import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from heritage_retrieval import Collection, HeritageError, workers
from heritage_retrieval.encoders.onnx_encoder import OnnxEncoder
from tests.samples import answers, heritage, save_photo

pytestmark = pytest.mark.both_backends

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")


@posix
def test_kills_at_random_moments_do_no_harm(tmp_path):
    from benchmarks.kills import Embedded, kill_many

    assert kill_many(Embedded(tmp_path), {"encoder": "colour"}, kills=29, seed=0).total() == 29


def test_ctrl_c_keeps_the_work_that_was_saved(collection, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 1)
    for seed in range(40):
        save_photo(tmp_path / f"new/{seed}.png", "Red", seed)
    embedded, original = [], OnnxEncoder.describe
    monkeypatch.setattr(OnnxEncoder, "describe", lambda *a: embedded.append(1) or original(*a))

    def interrupt(stage, done, total):
        if done > 32:  # In the middle of the second batch.
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Collection(collection.location, progress=interrupt).register("Red", tmp_path / "new")
    assert collection.status().photos == 18
    embedded.clear()
    assert (collection.register("Red", tmp_path / "new").added, len(embedded)) == (40, 8)
    assert collection.check().ok


@posix
@pytest.mark.parametrize("room", [500, 6_000, 20_000])
def test_a_full_disk_is_explained_and_loses_nothing(collection, photos, probes, backend, room):
    if (backend, room) == ("postgres", 20_000):
        pytest.skip("only the SQLite file grows that large")
    before = answers(collection, probes)
    limit = (
        "import resource, sys; sys.dont_write_bytecode = True; "  # It would be cut short too.
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    )
    result = heritage("add", photos, "-c", collection.location, before=limit)
    assert result.returncode == 1
    assert "room" in result.stderr and "Traceback" not in result.stderr
    assert answers(collection, probes) == before
    assert collection.add(photos).added == 6
    assert collection.check().ok


def test_a_second_writer_stops_while_queries_go_on(collection, photos, probes, monkeypatch):
    collection.storage.patience = 0.05
    before, stages = answers(collection, probes), []

    def meanwhile(stage, done, total):
        with pytest.raises(HeritageError, match="Another command"):
            collection.undo()
        assert answers(Collection(collection.location), probes) == before
        stages.append(stage)

    Collection(collection.location, progress=meanwhile).register("Red", photos / "Red")
    assert "Fitting the styles" in stages
    assert answers(collection, probes) != before


def test_a_copy_needs_nothing_outside_itself(collection, photos, probes, tmp_path, monkeypatch):
    before = answers(collection, probes)
    copy = Collection(collection.copy(tmp_path / "copy").path.rename(tmp_path / "else where #1?"))
    shutil.rmtree(collection.path)
    monkeypatch.setenv("HERITAGE_CACHE", str(tmp_path / "empty"))
    assert answers(copy, probes) == before
    assert copy.add(photos).added == 6
    assert not (tmp_path / "empty/encoders").exists()


def test_vectors_of_another_model_are_refused(collection, probes):
    [card] = collection.path.glob("models/*/encoder.json")
    card.write_text(json.dumps(json.loads(card.read_text()) | {"fingerprint": "other"}))
    with pytest.raises(HeritageError, match="rebuild"):
        collection.query(probes)
    collection.rebuild()
    assert len(collection.query(probes)) == 8


def test_a_newer_format_is_refused(collection, backend, request):
    if backend == "postgres":
        request.getfixturevalue("server").run(
            "UPDATE collection SET format = 999", collection.location
        )
    else:
        with closing(sqlite3.connect(collection.path / "collection.sqlite")) as database:
            database.execute("PRAGMA user_version = 999")
    with pytest.raises(HeritageError, match="Upgrade"):
        Collection(collection.location).undo()
