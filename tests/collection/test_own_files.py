"""Only what the product wrote is deleted, and a purge is called done only when it is."""

import shutil
from pathlib import Path

import pytest

from heritage_retrieval import HeritageError
from tests.samples import heritage

pytestmark = pytest.mark.both_backends


def test_files_that_people_keep_in_the_folder_stay(collection, photos):
    [model] = collection.path.glob("models/*")
    places = ["training", "training/Blue", "models", "models/2019", f"models/{model.name}"]
    places += ["heads", "vectors", "previews", "previews/ab", "previews/best", "."]
    kept = []
    for place in (collection.path / name for name in places):
        place.mkdir(exist_ok=True)
        for name in ("0.png", "scan.jpg", "notes.unfinished", "list.csv"):
            kept.append(Path(shutil.copy(photos / "Red/0.png", place / name)))
    for name in ("heads/2024.npz", "models/2019/notes.json", f"models/{model.name}/notes.json"):
        kept.append(Path(shutil.copy(photos / "Red/0.png", collection.path / name)))
    (model / "encoder.json").write_text("damaged")
    assert collection.check(repair=True).ok
    collection.rebuild(encoder="colour")
    collection.remove(styles="Blue")
    collection.purge()
    assert [path for path in kept if not path.exists()] == []
    assert not list(model.glob("*.onnx")) and collection.check().ok


def test_a_purge_that_was_killed_or_held_up_does_not_say_purged(collection, monkeypatch):
    collection.remove(styles="Blue")
    kill = "import os; from heritage_retrieval.storage import own_files as f; f.erase = os.abort"
    kill = kill.replace("os.abort", "lambda _: os._exit(9)")
    assert heritage("purge", "--yes", "-c", collection.location, before=kill).returncode == 9
    assert "not finished" in collection.history()[-1].summary

    def held_open(path, missing_ok=False):
        raise PermissionError(13, "The file is being used by another process", str(path))

    with monkeypatch.context() as patch, pytest.raises(HeritageError, match="has not finished"):
        patch.setattr(Path, "unlink", held_open)
        collection.purge()
    assert "Purged" not in collection.history()[-1].summary
    assert collection.purge().summary == collection.history()[-1].summary
    assert collection.history()[-1].summary.startswith("Purged")
    assert len(list(collection.path.glob("previews/*/*"))) == 12


def test_a_purge_names_the_uploads_that_it_keeps(collection, photos):
    keys = [collection.keep(f"{n}.png", (photos / f"Red/{n}.png").read_bytes()) for n in (0, 1)]
    collection.register("Red", [collection.kept(key) for key in keys])
    collection.remove(photos / "Red/0.png")
    [note] = collection.purge().notes
    assert str(collection.kept(keys[0])) in note


def test_a_reader_of_the_database_holds_a_purge_up(server, photos, tmp_path, monkeypatch):
    import psycopg

    from heritage_retrieval import Collection

    monkeypatch.setattr("heritage_retrieval.storage.postgres.database._READER_SECONDS", 0.2)
    collection = Collection(server.new_place(tmp_path / "shared"))
    collection.add(photos, encoder="colour")
    collection.remove(styles="Blue")
    with psycopg.connect(collection.location) as backup:
        backup.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        with pytest.raises(HeritageError, match="still reading"):
            collection.purge()
    assert "Purged" not in collection.history()[-1].summary
    collection.purge()
    assert b"Blue" not in server.table_files(collection.location)
