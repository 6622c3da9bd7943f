import pytest
from hypothesis import given
from hypothesis import strategies as st

from heritage_retrieval.changes import uploads
from heritage_retrieval.curation.public import PublicGallery, public_metadata
from heritage_retrieval.storage.records import Entry
from heritage_retrieval.storage.storage import Storage


@pytest.fixture
def public_items(tmp_path):
    """Tell which of the photos with these rows of metadata a visitor may see."""

    def shown(rows):
        storage = Storage(tmp_path / "marks")
        with storage.writing(create=True) as store:
            hashes = [f"{number:016x}" for number in range(len(rows))]
            store.add_photos(hashes)
            pairs = zip(sorted(store.photo_ids(hashes).items()), rows, strict=True)
            store.stage(1, {}, {n: Entry(n, sha256, "", 0, row) for (sha256, n), row in pairs})
            return PublicGallery(storage, store.latest()._replace(id=1)).shown

    return shown


pytestmark = pytest.mark.both_backends


@pytest.mark.parametrize(
    "column", ["o:is_public", "public", "Is public", "Visibility", "Public? (Y/N)"]
)
def test_only_a_clear_yes_is_public(column, public_items):
    marks = [{column: cell} for cell in ("1", "TRUE", "Yes", "0", "false", "private", "ask first")]
    blank, uncatalogued = {"title": "Blank"}, {}
    assert public_items([*marks, blank, uncatalogued]).tolist() == [1, 1, 1, 0, 0, 0, 0, 0, 1]


def test_a_catalogue_may_mark_only_its_private_items(public_items):
    rows = [{"public": "no"}, {"Private": "x"}, {"Private": "no"}, {"title": "Wat Arun"}]
    assert public_items(rows).tolist() == [False, False, True, True]


def test_an_access_column_hides_only_what_it_closes(public_items):
    cells = ("Restricted", "not public", "unrestricted", "open")
    assert public_items([{"dcterms:accessRights": c} for c in cells]).tolist() == [0, 0, 1, 1]


def test_a_blank_or_a_skipped_row_keeps_a_photo_private(collection, photos, public_items):
    collection.relabel(photos / "Blue/3.png", to="Green")
    marks = [(0, "x"), (1, ""), (2, "yes"), (2, "no"), (3, "no")]
    rows = [f"Blue/{number}.png,Blue,{mark}" for number, mark in marks]
    (photos / "list.csv").write_text("\n".join(["path,style,public", *rows]))
    collection.add(photos / "list.csv")
    collection.remove(photos / "Blue/0.png")
    found = collection.query([photos / f"Blue/{number}.png" for number in (1, 2, 3, 4)], 1)
    assert public_items([answer.matches[0].metadata for answer in found]).tolist() == [0, 0, 0, 1]


def test_paths_go_and_addresses_stay():
    paths = [r"C:\a\b", r"\\nas\scans", "/home/a/b", "see ~/scans", "file:///a", "box 1/a.TIF"]
    paths += ["DSC_0042.jpg", r"Scans\2019\a.CR2", "master:/home/anna/a.tif"]
    others = ["https://museum.example/a/b.jpg", "12/03/1921", "Lanna / Sukhothai", "1921/22/3"]
    kept = public_metadata({f"note {n}": cell for n, cell in enumerate(paths + others)})
    assert list(kept.values()) == others


@given(st.text() | st.sampled_from(["../../x", "..", "C:\\a\\CON.jpg", "ก" * 300, "a.unfinished"]))
def test_an_upload_of_any_name_stays_in_its_folder(tmp_path_factory, name):
    root = tmp_path_factory.mktemp("uploads")
    kept = uploads.find(root, uploads.keep(root, name, b"content"))
    assert [path for path in root.rglob("*") if path.is_file()] == [kept]
    assert (kept.parents[1], kept.read_bytes()) == (root / "originals", b"content")
