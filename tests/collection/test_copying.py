import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.changes import copying
from heritage_retrieval.progress import silent
from heritage_retrieval.viewer import Viewer
from tests.samples import answers, save_photo

pytestmark = pytest.mark.both_backends


def test_a_copy_there_and_back_keeps_history_and_undo(
    collection, photos, probes, new_place, tmp_path
):
    (photos / "list.csv").write_text("path,style,title\nBlue/0.png,Blue,Wat Arun")
    states = []
    for change in (
        lambda: collection.register("Red", photos / "Red"),
        lambda: collection.add(photos / "list.csv"),
        lambda: collection.rebuild(encoder="colour"),
        lambda: collection.remove(styles="Amber"),
    ):
        states.append(answers(collection, probes, k=30))
        change()
    key = collection.keep("a.png", (probes / "Red/100.png").read_bytes())
    states.append(answers(collection, probes, k=30))
    Viewer(collection).dismiss("0" * 32)
    back = collection.copy(tmp_path / "embedded").copy(new_place("back"))
    assert (back.history(), back.status()) == (collection.history(), collection.status())
    assert back.kept(key).is_relative_to(back.path)
    assert back.storage.store.marks(back.status().revision, "dismissed") == {"0" * 32: ""}
    assert back.outcome(2)["receipt"]["style"] == "Red"
    while states:
        back.undo()
        assert answers(back, probes, k=30) == states.pop()
    assert back.register("New", save_photo(tmp_path / "new.png", "Red", 70)).added == 1
    assert back.check().ok and collection.status().revision == 6


@pytest.mark.parametrize("stage", ["Copying previews", "Copying the records"])
def test_an_interrupted_copy_shows_nothing_and_can_be_redone(collection, probes, new_place, stage):
    def interrupt(now, done, total):
        if now == stage:
            raise KeyboardInterrupt

    for place, finish in (
        (new_place("again"), collection.copy),
        (new_place("other"), lambda place: Collection(place).add(probes, encoder="colour")),
    ):
        with pytest.raises(KeyboardInterrupt):
            Collection(collection.location, progress=interrupt).copy(place)
        assert (Collection(place).status().photos, Collection(place).history()) == (0, [])
        finish(place)
        assert Collection(place).check().ok and Collection(place).status().photos in (18, 8)


def test_a_second_attempt_mends_what_a_power_cut_left(collection, tmp_path):
    def interrupt(now, done, total):
        if now == "Copying the records":
            raise KeyboardInterrupt

    (collection.path / "previews" / ".DS_Store").touch()
    with pytest.raises(KeyboardInterrupt):
        Collection(collection.location, progress=interrupt).copy(tmp_path / "copy")
    short, blank, whole, *_ = (tmp_path / "copy").glob("previews/*/*")
    short.write_bytes(short.read_bytes()[:100])
    blank.write_bytes(bytes(blank.stat().st_size))
    written = whole.stat().st_mtime_ns
    assert collection.copy(tmp_path / "copy").check().problems == []
    assert whole.stat().st_mtime_ns == written


@pytest.mark.parametrize("flush", ["flush", "flush_disk"])
def test_previews_that_fail_to_reach_the_disk_fail_the_copy(
    collection, tmp_path, monkeypatch, flush
):
    def fail(_):
        raise OSError("Input/output error")

    monkeypatch.setattr(copying, "_FLUSHED_AT_ONCE", flush == "flush_disk")
    monkeypatch.setattr(copying, flush, fail)
    with pytest.raises(HeritageError, match="Input/output error"):
        collection.copy(tmp_path / "copy")
    assert Collection(tmp_path / "copy").history() == []


def test_a_source_that_cannot_be_locked_is_copied_unless_it_changes(
    collection, new_place, tmp_path
):
    def read_only(patience):
        raise PermissionError

    def meddle(stage, done, total):
        if stage == "Copying the records":
            owner.rename("Blue", "Azure")

    owner = collection.copy(tmp_path / "owned")
    reader = Collection(owner.location, progress=meddle)
    reader.storage._database.locked = read_only
    with pytest.raises(HeritageError, match="changed during the copy"):
        reader.copy(place := new_place("copy"))
    assert Collection(place).history() == []
    reader.progress = silent
    assert reader.copy(place).status() == owner.status()


def test_a_copy_replaces_nothing(collection, photos, new_place, tmp_path):
    Collection(taken := new_place("taken")).add(photos / "Red", encoder="colour")
    for place, remedy in (
        (taken, "replaces nothing"),
        (collection.location, "cannot lie in"),
        (collection.path / "inside", "cannot lie in"),
        (photos, "holds other files"),
        ("", "Name the folder"),
    ):
        with pytest.raises(HeritageError, match=remedy):
            collection.copy(place)
    assert Collection(taken).status().photos == 6
