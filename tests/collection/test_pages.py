"""Files that hold several pictures, through a collection's life."""

import shutil

import pytest

from heritage_retrieval import Collection
from heritage_retrieval.changes import intake
from heritage_retrieval.files import file_hash
from heritage_retrieval.storage.originals import located
from tests.samples import plate

pytestmark = pytest.mark.both_backends


@pytest.fixture(params=["album.tif", "album.pdf"])
def album(request, collection, tmp_path):
    path = tmp_path / "more/Plates" / request.param
    path.parent.mkdir(parents=True)
    plate(1).save(path, save_all=True, append_images=[plate(2), plate(3)])
    assert collection.add(tmp_path / "more").added == 3
    return path


def test_each_page_is_a_photo_that_is_read_once(collection, album, monkeypatch):
    best = [answer.matches[0] for answer in collection.query(album, rank="look")]
    assert [match.path for match in best] == [str(album), f"{album}#page=2", f"{album}#page=3"]
    assert best[0].sha256 == file_hash(album)
    assert all(match.available and len(match.sha256) == 64 for match in best)
    [answer] = collection.query(f"{album}#page=3", rank="look")
    assert answer.matches[0].sha256 == best[2].sha256
    monkeypatch.setattr(intake, "take_in", None)
    assert collection.add(album.parent.parent).unchanged == 3


def test_pages_are_repaired_and_follow_their_file(collection, album, tmp_path):
    shutil.rmtree(collection.path / "previews")
    assert collection.check(repair=True).ok
    (tmp_path / "more").rename(tmp_path / "moved")
    assert len(collection.check().unavailable) == 3
    assert collection.add(tmp_path / "moved").added == 0
    assert collection.check().unavailable == []


def test_one_page_or_all_are_removed_and_exported(collection, album, tmp_path, tiny_encoder):
    collection.remove([f"{album}#page=2"])
    assert collection.add(tmp_path / "more").added == 0
    again = Collection(tmp_path / "again")
    again.add(collection.export(tmp_path / "out")[0], encoder=tiny_encoder)
    assert again.status().styles == collection.status().styles
    assert again.status().styles["Plates"] == 2
    again.remove([f"{album}#page=1"])
    assert again.status().styles["Plates"] == 1
    collection.remove([album])
    assert "Plates" not in collection.status().styles


def test_a_page_of_an_upload_moves_with_its_collection(tmp_path):
    (tmp_path / "originals/0123").mkdir(parents=True)
    (tmp_path / "originals/0123/a.tif").touch()
    now = located(tmp_path, "f" * 64, "/old/originals/0123/a.tif#page=2")
    assert now == str(tmp_path / "originals/0123/a.tif#page=2")
