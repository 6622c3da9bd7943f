"""Several machines and curators on one collection."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.viewer import Viewer
from tests.samples import answers, heritage, save_photo


def seen_by(collection, probes):
    """Search as a web server does, from its own copy of the vectors."""
    return Viewer(collection).search((probes / "Red/100.png").read_bytes(), 30)


def test_another_machine_follows_every_change(collection, elsewhere, photos, probes):
    last = seen_by(elsewhere, probes)
    for change in (
        lambda: collection.register("Red", photos / "Red"),
        lambda: elsewhere.relabel(photos / "Red/0.png", to="Blue"),
        lambda: collection.remove(styles="Amber"),
        lambda: elsewhere.undo(),
    ):
        change()
        assert last != (last := seen_by(elsewhere, probes)) == seen_by(collection, probes)


def test_a_query_needs_no_copy_of_many_vectors(
    collection, elsewhere, probes, tmp_path, monkeypatch
):
    expected = collection.query(probes)
    monkeypatch.setattr("heritage_retrieval.search.gallery.INDEXED_FROM", 10)
    for asked, scanned in zip(elsewhere.query(probes), expected, strict=True):
        assert (asked.style, asked.styles) == (scanned.style, scanned.styles)
        assert [m.path for m in asked.matches] == [m.path for m in scanned.matches]
    assert not list(tmp_path.glob("elsewhere/**/*.f32"))


def test_writers_take_turns_and_none_is_lost(collection, tmp_path):
    for seed in range(4):
        save_photo(tmp_path / f"new/{seed}.png", "Red", 20 + seed)
    stages, start = [], threading.Barrier(4)

    def register(seed):
        curator = Collection(collection.location, progress=lambda stage, *_: stages.append(stage))
        curator.status()
        start.wait()
        curator.register(f"Style {seed}", tmp_path / f"new/{seed}.png")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(register, range(4)))
    assert "Waiting for another change" in stages
    assert [change.revision for change in collection.history()] == [1, 2, 3, 4, 5]
    assert (len(collection.status().styles), collection.check().ok) == (7, True)


def test_a_waiting_undo_spares_the_change_it_waited_for(collection, photos):
    waiting, undoing = threading.Event(), []
    other = Collection(collection.location, progress=lambda *_: waiting.set())

    def meanwhile(*_):
        if not undoing:
            undoing.append(pool.submit(other.undo))
            assert waiting.wait(30)

    with ThreadPoolExecutor(1) as pool:
        Collection(collection.location, progress=meanwhile).register("Red", photos / "Red")
    with pytest.raises(HeritageError, match="nothing was undone"):
        undoing[0].result()
    assert "Red" in collection.status().styles


def test_a_writer_that_lost_its_lock_changes_nothing(collection, elsewhere, server, photos, probes):
    after, writer = [], Collection(collection.location)

    def cut_off(folder, head):
        """Just before the writer saves its head, another takes the same revision."""
        monkeypatch.undo()
        server.disconnect(collection.location)
        elsewhere.remove(styles="Amber")
        after.extend(answers(elsewhere, probes))
        return folder.head_file(head)

    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setattr("heritage_retrieval.storage.folder.Folder.head_file", cut_off)
    with pytest.raises(HeritageError, match="Nothing is lost"):
        writer.add(photos)
    assert answers(collection, probes) == after
    assert collection.check().ok
    assert collection.register("Red", photos / "Red").added == 6


def test_a_killed_writer_frees_the_collection(collection, photos, probes):
    before = answers(collection, probes)
    kill = (
        "import os; from heritage_retrieval.storage.staging import Staging\n"
        "Staging.commit = lambda *_: os._exit(9)"
    )
    assert heritage("add", photos, "-c", collection.location, before=kill).returncode == 9
    assert answers(collection, probes) == before
    assert collection.add(photos).added == 6


def test_a_purge_reaches_the_other_caches(collection, elsewhere, probes, tmp_path):
    def cached():
        return b"".join(path.read_bytes() for path in tmp_path.glob("elsewhere/**/*.f32"))

    gallery = collection._gallery()
    amber = gallery.table[gallery.photos[gallery.columns == 0][0]].tobytes()
    seen_by(elsewhere, probes)
    assert amber in cached()
    collection.remove(styles="Amber")
    collection.purge()
    assert seen_by(elsewhere, probes) == seen_by(collection, probes)
    assert cached() and amber not in cached()


def test_a_restored_database_meets_no_stale_cache(collection, elsewhere, server, photos, probes):
    """After a restore, the numbers of the lost photos go to other photos."""
    place = collection.location
    with server.restoring(place):
        collection.register("Red", photos / "Red")
        seen_by(elsewhere, probes)
    assert collection.status().revision == 1
    collection.register("Red", probes / "Red")
    found = seen_by(elsewhere, probes)
    assert found == seen_by(collection, probes)
    assert found.matches[0].similarity == pytest.approx(1, abs=1e-4)


def test_a_damaged_cache_is_fetched_again(collection, probes):
    before = seen_by(collection, probes)
    [file] = collection.storage.vectors.folder.glob("*.f32")
    file.write_bytes(file.read_bytes()[:300])
    assert seen_by(collection, probes) == before
    file.write_bytes(bytes(file.stat().st_size))
    assert collection.check().ok
    assert seen_by(collection, probes) == before


def test_the_shared_folder_may_lie_elsewhere(collection, photos, probes, tmp_path):
    upload = collection.kept(collection.keep("a.png", (photos / "Red/0.png").read_bytes()))
    collection.register("Red", upload)
    mount = collection.path.rename(tmp_path / "mount")
    for attempt in (Collection(collection.location).status, collection.undo):
        with pytest.raises(HeritageError, match=r"is missing.*\?folder="):
            attempt()
    other = Collection(f"{collection.location}?folder={mount}")
    [match] = other.query(photos / "Red/0.png", 1)[0].matches
    assert match.available and match.path.startswith(str(mount)) and match.preview.exists()
    shutil.move(mount, photos / "Red/mount")
    assert Collection(tmp_path / "plain").add(photos / "Red", encoder="colour").added == 6


def test_any_text_is_stored(collection, photos):
    name = "50% :name'); --\0\\N\t"
    (photos / "list.csv").write_text("path,style,title\nRed/0.png,Red,%s :at \\x00")
    collection.add(photos / "list.csv")
    collection.rename("Red", name)
    [match] = collection.query(photos / "Red/0.png", styles=name)[0].matches
    assert (match.style, match.metadata) == ("50% :name'); --\\x00\\N", {"title": "%s :at \\x00"})
    with pytest.raises(HeritageError, match="no photo"):
        Viewer(collection).preview('\0"}\udce9')
