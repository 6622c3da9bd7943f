"""A picture is known by its pixels, and what a curator decides about it lasts."""

import shutil

import pytest
from PIL import Image

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.files import file_hash
from heritage_retrieval.viewer import Viewer
from tests.samples import answers, save_photo, tag

pytestmark = pytest.mark.both_backends


@pytest.fixture
def whole(collection, photos):
    collection.add(photos)
    return collection


def match_of(collection, photo):
    return collection.query(photo, 1)[0].matches[0]


def test_tagging_keeps_the_photo_with_its_label_and_record(whole, photos):
    (photos / "list.csv").write_text("path,style,title\nBlue/0.png,Blue,Wat Arun")
    whole.add(photos / "list.csv")
    whole.relabel(photos / "Blue/1.png", to="Green")
    first, before = file_hash(photos / "Blue/0.png"), whole.status()
    for path in (photos / "Blue").iterdir():
        tag(path, 4)
    assert whole.check().unavailable == []
    assert (whole.add(photos).added, whole.status()) == (0, before)
    assert match_of(whole, photos / "Blue/0.png").metadata == {"title": "Wat Arun"}
    assert match_of(whole, photos / "Blue/1.png").style == "Green"
    assert len(list(whole.path.glob("previews/*/*"))) == 24
    second = file_hash(photos / "Blue/0.png")
    assert Viewer(whole).search(second, 1).matches[0].sha256 == first
    assert whole.remove(second[:12]).summary == "Removed 1 photo"


def test_two_files_of_one_new_picture_are_one_photo(collection, photos, tmp_path):
    Image.open(photos / "Red/0.png").save(photos / "Red/0.bmp")
    result = collection.add(photos)
    assert (result.added, result.unchanged) == (6, 19)
    assert len(list(collection.path.glob("previews/*/*"))) == 24
    copy = tag(shutil.copy(photos / "Red/0.png", tmp_path / "copy.png"), 1)
    assert collection.relabel(copy, to="Blue").summary.startswith("Relabelled 1 photo")


def test_a_picture_that_differs_by_one_level_is_another(tmp_path, new_place):
    for level in range(3):
        Image.new("RGB", (64, 48), (200 + level, 0, 0)).save(tmp_path / f"{level}.png")
    files = list(tmp_path.glob("*.png"))
    assert Collection(new_place("collection")).add(files, encoder="colour").added == 3


def test_a_tagged_copy_is_no_test_photo(whole, photos, tmp_path):
    for path in shutil.copytree(photos / "Blue", tmp_path / "test/Blue").iterdir():
        tag(path, 5)
    save_photo(tmp_path / "test/Blue/new.png", "Blue", 70)
    report = whole.report(tmp_path / "test")
    assert (report.in_collection, report.scores.queries) == (6, 1)


def test_an_overwritten_original_is_unavailable_at_once(whole, photos, tmp_path):
    copy = shutil.copy(photos / "Blue/0.png", tmp_path / "copy.png")
    save_photo(photos / "Blue/0.png", "Amber", 50)
    assert not match_of(whole, copy).available
    shutil.copy(copy, photos / "Blue/0.png")
    assert match_of(whole, copy).available


def test_a_preview_is_remade_from_a_tagged_original(whole, photos):
    next(whole.path.glob(f"previews/*/{file_hash(photos / 'Blue/0.png')}.jpg")).unlink()
    tag(photos / "Blue/0.png", 2)
    assert whole.check(repair=True).ok and whole.check().ok


@pytest.mark.parametrize("purged", [False, True])
def test_a_removal_lasts_until_the_file_is_named(whole, photos, purged):
    whole.remove([photos / "Blue/0.png", photos / "Blue/1.png"])
    if purged:
        whole.purge()
    tag(photos / "Blue/1.png", 3)
    (photos.parent / "list.csv").write_text("path,style\nphotos/Blue/0.png,Blue")
    result = whole.add([photos, photos.parent / "list.csv"])
    assert result.added == 0 and all("own name" in file.reason for file in result.skipped)
    assert len(list(whole.path.glob("previews/*/*"))) == (22 if purged else 24)
    assert whole.add([photos / "Blue/0.png", photos / "Blue/1.png"]).added == 2
    whole.undo()
    assert whole.add(photos).added == 0


def test_an_undone_removal_keeps_nothing_out(whole, photos):
    whole.remove(styles="Red")
    whole.undo()
    whole.undo()
    assert whole.add(photos).added == 6


def test_a_merge_lasts_through_renames_merges_and_a_purge(whole, photos, probes, tmp_path):
    whole.rename("Red", "Crimson")
    whole.relabel(photos / "Red", to="Amber")
    whole.relabel(styles="Amber", to="Warm")
    whole.rename("Warm", "Earth")
    whole.purge()
    save_photo(photos / "Red/new.png", "Red", 40)
    save_photo(tmp_path / "card/amber/new.png", "Amber", 40)
    result = whole.add([photos, tmp_path / "card"])
    assert (result.added, result.skipped) == (2, [])
    assert whole.status().styles == {"Blue": 6, "Green": 6, "Earth": 14}
    assert whole.report(probes).scores.per_style["Earth"].support == 4


def test_an_undone_merge_and_a_single_correction_bind_no_folder(whole, photos, tmp_path):
    whole.relabel(styles="Red", to="Amber")
    whole.undo()
    whole.remove([photos / f"Red/{number}.png" for number in range(1, 6)])
    whole.relabel(photos / "Red/0.png", to="Amber")
    save_photo(tmp_path / "card/Red/new.png", "Red", 40)
    whole.add(tmp_path / "card")
    assert whole.status().styles["Red"] == 1


@pytest.mark.parametrize("change", ["rename", "merge"])
def test_register_under_a_former_name_makes_that_style(collection, photos, change):
    if change == "rename":
        collection.rename("Blue", "Azure")
    else:
        collection.relabel(styles="Blue", to="Azure")
    result = collection.register("Blue", [photos / "Red", photos / "Blue/0.png"])
    assert (result.receipt.style, result.receipt.photos, len(result.skipped)) == ("Blue", 6, 1)
    assert collection.status().styles == {"Amber": 6, "Azure": 6, "Green": 6, "Blue": 6}


def test_a_cleared_label_stays_off_until_another_is_given(whole, photos, probes):
    before = answers(whole, probes)
    whole.relabel(photos / "Blue/0.png", to="Green")
    whole.relabel(photos / "Blue/0.png", styles="Red", clear=True)
    assert whole.add(photos.rename(photos.with_name("moved"))).added == 0
    assert (whole.status().unlabelled, "Red" in whole.status().styles) == (7, False)
    photos.with_name("moved").rename(photos)
    (photos / "list.csv").write_text("path,style\nBlue/0.png,Amber")
    assert whole.add(photos / "list.csv").added == 1
    assert whole.register("Red", photos / "Red").added == 6
    for _ in range(5):
        whole.undo()
    assert answers(whole, probes) == before
    for wrong in ({}, {"to": "Blue", "clear": True}):
        with pytest.raises(HeritageError, match="--clear"):
            whole.relabel(photos / "Blue/0.png", **wrong)


def test_a_path_in_another_case_is_found_unless_it_is_another_folder(whole, photos, tmp_path):
    (tmp_path / "photos/amber").mkdir(exist_ok=True)
    if not (tmp_path / "photos/amber").samefile(photos / "Amber"):
        with pytest.raises(HeritageError, match="nothing was changed"):
            whole.remove(tmp_path / "photos/amber")
    if not (tmp_path / "photos/BLUE").exists():  # Make it as on a disk that ignores case.
        (tmp_path / "photos/BLUE").symlink_to("Blue")
    assert whole.remove(tmp_path / "photos/BLUE").summary.startswith("Removed 6")
    shutil.rmtree(photos)
    assert whole.remove(tmp_path / "PHOTOS/red/0.PNG").summary == "Removed 1 photo"
