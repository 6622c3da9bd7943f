"""What release 0.1.0 stored opens whole. tests/fixtures/README.md tells each fixture's history."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.storage.sqlite import Sqlite
from heritage_retrieval.viewer import Viewer
from tests.samples import STYLES, heritage, save_photo, seen_by_visitors, tag

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=["adlfig", "postgres"])
def kind(request):
    return request.param


@pytest.fixture
def place(kind, tmp_path, request):
    """Where a copy of the fixture lies, still in format 1."""
    folder = shutil.copytree(FIXTURES / f"format-1-{kind}/folder", tmp_path / "collection")
    if kind != "postgres":
        return str(folder)
    server = request.getfixturevalue("server")
    address = server.new_database()
    server.run((FIXTURES / "format-1-postgres/dump.sql").read_text("utf-8"), address)
    return f"{address}?folder={quote(str(folder))}"


@pytest.fixture
def recorded(kind):
    return json.loads((FIXTURES / f"format-1-{kind}/recorded.json").read_bytes())


@pytest.fixture
def originals(tmp_path):
    """The fixture's photos as they were last, in another place."""
    for style, folder, seeds in (
        ("Amber", "Amber", range(4)),
        ("Blue", "Blue", range(4)),
        ("Blue", "Navy", (10, 11)),
        ("Green", "Green", range(4)),
    ):
        for seed in seeds:
            save_photo(tmp_path / f"moved/{folder}/{seed}.png", style, seed)
    for seed in (0, 1):
        tag(tmp_path / f"moved/Blue/{seed}.png", 4)
    return tmp_path / "moved"


def assert_answers(collection, state, tmp_path):
    status = collection.status()
    assert (status.styles, status.method) == (state["status"]["styles"], state["status"]["method"])
    probes = [save_photo(tmp_path / f"{style}.png", style, 100) for style in STYLES]
    for answer, then in zip(collection.query(probes, 5), state["answers"], strict=True):
        assert answer.style == then["style"]
        assert [match.sha256[:12] for match in answer.matches] == then["matches"]
        odds = {guess.style: guess.probability for guess in answer.styles}
        assert odds == pytest.approx(then["styles"], abs=1e-4)


def test_it_opens_with_its_history_answers_and_undo(place, recorded, tmp_path):
    collection = Collection(place)
    history = json.loads(json.dumps([change.to_json() for change in collection.history()]))
    assert len(history) == len(recorded["history"])
    for now, then in zip(history, recorded["history"], strict=True):
        assert then.items() <= now.items()
    assert collection.check().ok and not seen_by_visitors(collection)
    assert len(collection.storage.store.marks(len(history), "dismissed")) == 1
    for state in reversed(recorded["states"]):
        assert_answers(collection, state, tmp_path)
        collection.undo()
    assert collection.status().photos == 0


@pytest.mark.parametrize("tagged_since", [False, True])
def test_doubles_merge_and_old_corrections_last(place, originals, tagged_since):
    collection = Collection(place)
    for path in originals.glob("*/*") if tagged_since else ():
        tag(path, 5)
    save_photo(originals / "Navy/new.png", "Blue", 30)
    doubles = {m.sha256 for m in collection.query(originals / "Blue/0.png", 2)[0].matches}
    result = collection.add(originals)
    assert result.added == 1 and "Merged 2 doubles" in " ".join(result.notes)
    assert collection.status().styles == {"Amber": 3, "Blue": 6, "Green": 5}
    collection.publish(where="public=yes", show="title")
    assert list(seen_by_visitors(collection).values()) == [{"title": "วัดอรุณ"}]
    collection.purge()
    assert len(doubles) == 2 and len({Viewer(collection).preview(h) for h in doubles}) == 1
    assert not collection.add(originals).revision
    assert collection.check().ok and collection.check().unavailable == []


def test_doubles_are_published_and_removed_as_one_picture(place, originals):
    collection = Collection(place)
    assert collection.publish(where="public=yes").published == 0  # One double has no record.
    collection.publish(all=True)
    assert collection.remove(originals / "Blue/0.png").summary == "Removed 2 photos"
    one, _ = (m.sha256 for m in collection.query(originals / "Blue/1.png", 2)[0].matches)
    collection.remove(one)
    assert (collection.status().photos, len(seen_by_visitors(collection))) == (12, 11)


@pytest.mark.parametrize("kind", ["adlfig"])
def test_check_finds_vectors_that_came_from_another_copy_before(place, recorded):
    for path in Path(place).glob("vectors/*.f32"):
        content, row = path.read_bytes(), len(path.read_bytes()) // 17
        path.write_bytes(content[: -2 * row] + content[row : 3 * row])
    collection = Collection(place)
    assert "2 photos" in collection.check(repair=True).repaired[0] and collection.check().ok


def test_undoing_an_old_removal_or_merge_ends_it(place, originals):
    collection = Collection(place)
    while "Navy" not in collection.status().styles:
        collection.undo()
    save_photo(originals / "Navy/new.png", "Blue", 30)
    assert collection.add(originals).skipped == []
    assert collection.status().styles == {"Amber": 4, "Blue": 4, "Navy": 3, "Green": 4}


def test_a_kill_before_the_commit_leaves_format_1(place, recorded, tmp_path):
    kill = (
        "import os; from heritage_retrieval.storage.migrations import format_2 as step\n"
        "real = step.migrate; step.migrate = lambda *given: (real(*given), os._exit(9))"
    )
    assert heritage("status", "-c", place, before=kill).returncode == 9
    assert_answers(Collection(place), recorded["states"][-1], tmp_path)


def test_it_gets_the_tables_of_a_new_collection(place, kind, photos, tmp_path, request):
    def tables(collection):
        if kind == "postgres":
            query = (
                "SELECT table_name, column_name, data_type, is_nullable, collation_name"
                " FROM information_schema.columns WHERE table_schema = 'heritage'"
                " ORDER BY table_name, ordinal_position"
            )
            indexes = "SELECT indexdef FROM pg_indexes WHERE schemaname = 'heritage' ORDER BY 1"
            return [server.run(one, collection.location) for one in (query, indexes)]
        with closing(sqlite3.connect(collection.path / "collection.sqlite")) as database:
            query = (
                'SELECT m.name, c.name, c.type, c."notnull", c.pk FROM sqlite_master AS m'
                " LEFT JOIN pragma_table_info(m.name) AS c ORDER BY m.name, c.cid"
            )
            return database.execute(query).fetchall()

    server = request.getfixturevalue("server") if kind == "postgres" else None
    fresh = Collection(server.new_place(tmp_path / "new") if server else tmp_path / "new")
    fresh.add(photos, encoder="colour")
    (migrated := Collection(place)).status()
    assert tables(migrated) == tables(fresh)


@pytest.mark.parametrize("kind", ["adlfig"])
def test_a_folder_that_may_only_be_read_answers_and_can_be_copied(
    place, recorded, tmp_path, monkeypatch
):
    def files():
        return {path: path.read_bytes() for path in Path(place).rglob("*") if path.is_file()}

    before, collection = files(), Collection(place)
    monkeypatch.setattr(Sqlite, "is_writable", lambda _: False)  # Root may write anywhere.
    assert_answers(collection, recorded["states"][-1], tmp_path)
    with pytest.raises(HeritageError, match="may only be read"):
        collection.undo()
    assert_answers(collection.copy(tmp_path / "copy"), recorded["states"][-1], tmp_path)
    assert files() == before


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_visitors_role_waits_for_the_owner_and_keeps_its_rights(place, server):
    role = f"visitor_{server.name(place)[-12:]}"
    server.run(f"CREATE ROLE {role}")
    try:
        grants = ("USAGE ON SCHEMA heritage", "SELECT ON ALL TABLES IN SCHEMA heritage")
        server.run("".join(f"GRANT {what} TO {role};" for what in grants), place)
        visitor = f"{place}&options={quote(f'-c role={role}', safe='')}"
        with pytest.raises(HeritageError, match="only its owner"):
            Collection(visitor).status()
        Collection(place).publish(all=True)
        assert len(seen_by_visitors(Collection(visitor))) == 15
    finally:
        server.run(f"DROP OWNED BY {role}", place)
        server.run(f"DROP ROLE {role}")


@pytest.mark.both_backends
def test_the_analytic_fixture_opens_whole(tmp_path, new_place, backend):
    fixture = FIXTURES / "format-1"
    collection = Collection(shutil.copytree(fixture, tmp_path / "collection"))
    if backend == "postgres":
        collection = collection.copy(new_place("shared"))
    probe = save_photo(tmp_path / "probe.png", "Blue", 100)
    assert collection.check().ok
    assert (collection.status().styles, collection.status().unlabelled) == (
        {"Amber": 3, "น้ำเงิน": 3},
        1,
    )
    assert [change.action for change in collection.history()] == [
        "add",
        "register",
        "rename",
        "remove",
    ]
    [answer] = collection.query(probe, where="era=Sukhothai")
    assert (answer.styles[0].style, answer.matches[0].path) == ("น้ำเงิน", "/archive/Blue/0.png")
    collection.undo()
    assert collection.status().styles["Green"] == 3
    assert collection.register("Red", save_photo(tmp_path / "red.png", "Red", 9)).added == 1
    assert collection.check().ok
