import os
import shutil

import pytest

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.changes import intake
from heritage_retrieval.encoders.onnx_encoder import OnnxEncoder
from tests.samples import answers, save_photo, save_tiny_dinov2

pytestmark = pytest.mark.both_backends


def counts(result):
    return result.added, result.unchanged, len(result.skipped)


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *a, **k: pytest.fail(f"{name} was called"))


def test_a_photo_in_the_collection_finds_itself_first(collection, photos):
    for rank in ("style", "look"):
        for answer in collection.query(photos / "Blue", rank=rank):
            assert (answer.style, answer.matches[0].path) == ("Blue", answer.query)
            assert answer.matches[0].similarity == pytest.approx(1, abs=1e-4)


def test_k_past_the_gallery_filters_and_look_order(collection, probes):
    [answer] = collection.query(probes / "Blue/100.png", 500, rank="look")
    similarities = [match.similarity for match in answer.matches]
    assert similarities == sorted(similarities, reverse=True)
    assert len({match.path for match in answer.matches}) == len(answer.matches) == 18
    [answer] = collection.query(probes / "Blue/100.png", styles=" green")
    assert [match.style for match in answer.matches] == ["Green"] * 6
    with pytest.raises(HeritageError, match="Did you mean 'Green'"):
        collection.query(probes, styles="Gren")


def test_adding_again_opens_no_photo(collection, photos, monkeypatch):
    collection.add(photos)
    forbid(monkeypatch, intake, "photo_hash")
    revision = collection.status().revision
    assert counts(collection.add(photos)) == (0, 24, 0)
    assert collection.status().revision == revision


def test_a_moved_folder_is_known_by_content(collection, photos, tmp_path, monkeypatch):
    shutil.rmtree(photos / "Red")
    moved = photos.rename(tmp_path / "moved")
    assert not collection.query(moved / "Blue/0.png")[0].matches[0].available
    assert collection.check().ok
    assert len(collection.check().unavailable) == collection.status().photos == 18
    with monkeypatch.context() as patch:
        forbid(patch, OnnxEncoder, "describe")
        result = collection.add(moved)
    assert (*counts(result), result.updated) == (0, 18, 0, 18)
    assert collection.query(moved / "Blue/0.png")[0].matches[0].path == str(moved / "Blue/0.png")


def test_an_overwritten_file_adds_a_photo_and_loses_none(collection, photos):
    save_photo(photos / "Blue/0.png", "Blue", 50)
    assert collection.add(photos).added == 7
    assert collection.check().unavailable == [str(photos / "Blue/0.png")]
    assert collection.status().styles["Blue"] == 7


def test_every_file_of_a_messy_archive_is_counted(photos, tiny_encoder, tmp_path):
    shutil.copy(photos / "Blue/0.png", photos / "Blue/copy.JPG")
    shutil.copy(photos / "Blue/1.png", photos / "Green/conflict.png")
    (photos / "Blue/empty.jpg").touch()
    (photos / "Blue/cut.png").write_bytes((photos / "Blue/2.png").read_bytes()[:200])
    (photos / "Blue/notes.txt").write_text("not a photo")
    (photos / "Blue/dead.jpg").symlink_to("nowhere")
    (photos / "Blue/loop").symlink_to(photos)
    save_photo(photos / "loose.png", "Red", 60)
    save_photo(photos / " BLUE/deeper/1.png", "Blue", 61)
    files = sum(len(names) for _, _, names in os.walk(photos))
    collection = Collection(photos / "inside")
    first, second = (collection.add(photos, encoder=tiny_encoder) for _ in range(2))
    assert (counts(first), counts(second)) == ((25, 1, 6), (0, 26, 6))
    assert sum(counts(first)) == files
    assert sum("different styles" in file.reason for file in first.skipped) == 2
    assert (len(collection.status().styles), collection.status().unlabelled) == (4, 1)


def test_a_known_photo_under_another_style_is_reported(collection, photos, tmp_path):
    shutil.copytree(photos / "Blue", tmp_path / "more/Green")
    result = collection.add(tmp_path / "more")
    assert counts(result) == (0, 0, 6)
    assert "in the collection as 'Blue'" in result.skipped[0].reason


def test_photos_without_a_style_are_searched_and_labelled_later(photos, tiny_encoder, new_place):
    collection = Collection(new_place("collection"))
    collection.add(photos / "Red", encoder=tiny_encoder)
    [answer] = collection.query(photos / "Red/3.png")
    assert (answer.style, answer.styles, answer.matches[0].path) == (None, [], answer.query)
    assert collection.register("Red", photos / "Red").added == 6
    assert collection.status().styles == {"Red": 6}
    assert collection.query(photos / "Red/3.png")[0].style == "Red"


def test_registering_reads_only_the_new_photos(collection, photos, monkeypatch):
    read, original = [], intake.read_photo
    monkeypatch.setattr(intake, "read_photo", lambda p, n: read.append(p) or original(p, n))
    shutil.rmtree(collection.path / "previews")
    receipt = collection.register("A new one", photos / "Red").receipt
    assert sorted(read) == sorted((photos / "Red").iterdir())
    assert (receipt.style, receipt.photos, receipt.new.support) == ("A new one", 6, 6)
    assert [point.photos for point in receipt.learning_curve] == [2, 3, 6]
    assert (receipt.more_photos_help, receipt.duplicate_of) == (False, None)
    assert receipt.before.keys() == receipt.after.keys() == {"Amber", "Blue", "Green"}
    assert list(collection.status().styles) == ["Amber", "Blue", "Green", "A new one"]


def test_the_receipt_is_not_a_training_score(collection, tmp_path):
    for seed in range(20, 26):
        save_photo(tmp_path / f"twin/{seed}.png", "Blue", seed)
    receipt = collection.register("Azure", tmp_path / "twin").receipt
    assert receipt.confused_with == receipt.duplicate_of == "Blue"
    assert receipt.new.recall < 1
    assert receipt.after["Blue"].recall < receipt.before["Blue"].recall


def test_a_style_of_one_photo_is_searchable_but_not_measurable(collection, photos):
    assert collection.register("Red", photos / "Red/0.png").receipt.new.recall is None
    assert collection.query(photos / "Red/0.png")[0].style == "Red"
    assert collection.report().to_json()["per_style"]["Red"]["recall"] is None


def test_mistakes_name_the_remedy_and_change_nothing(collection, photos, probes, tmp_path):
    before = answers(collection, probes)
    save_tiny_dinov2(tmp_path / "other", seed=1)
    for attempt, remedy in (
        (lambda: collection.register("blue ", photos / "Red"), "heritage add"),
        (lambda: collection.register(" ", photos / "Red"), "empty"),
        (lambda: collection.register("New", photos / "Blue"), "relabel"),
        (lambda: collection.add(photos, method="adlfig"), "heritage rebuild"),
        (lambda: collection.add(photos, encoder=str(tmp_path / "other")), "heritage rebuild"),
        (lambda: collection.add(tmp_path / "fotos"), "Did you mean 'photos'"),
        (lambda: collection.add(collection.path / "previews"), "originals"),
        (lambda: collection.remove("~$x.png"), "nothing was changed"),
        (lambda: Collection(photos).add(probes), "not a collection"),
        (lambda: Collection(tmp_path / "none").status(), "heritage add"),
    ):
        with pytest.raises(HeritageError, match=remedy):
            attempt()
    assert answers(collection, probes) == before
    assert not (tmp_path / "none").exists()


def test_catalogue_metadata_is_shown_filtered_and_updated(collection, photos, probes):
    catalogue = photos / "list.csv"
    catalogue.write_text("File Name; STYLE ;Title;era\nBlue/0.png;blue;วัด;Ayutthaya\n", "utf-16")
    result = collection.add(catalogue)
    assert (*counts(result), result.updated) == (0, 1, 0, 1)
    [match] = answers(collection, probes, where="ERA=ayutthaya")[0]["matches"]
    assert (match["title"], match["period"], match["style"]) == ("วัด", "Ayutthaya", "Blue")
    with pytest.raises(HeritageError, match="Did you mean 'era'"):
        collection.query(probes, where="erra=x")


def test_where_takes_the_style_as_a_column(collection, photos, probes):
    collection.add(photos / "Red")
    for where, style in (("Style= blue", "Blue"), ("style=", None)):
        matches = answers(collection, probes, where=where)[0]["matches"]
        assert [match["style"] for match in matches] == [style] * 6
    for where, hint in (("style=Blu", "Did you mean 'Blue'"), ("Subject=Blue", "are: style")):
        with pytest.raises(HeritageError, match=hint):
            collection.query(probes, where=where)


def test_a_catalogue_corrects_and_clears_only_its_own_columns(collection, photos):
    for text in (
        "title,rights,era\nBlue/0.png,Blue,Wrong,CC0,Lanna",
        "Title,rights\nBlue/0.png,Blue,Right,",
    ):
        (photos / "list.csv").write_text(f"path,style,{text}")
        collection.add(photos / "list.csv")
    [match] = collection.query(photos / "Blue/0.png", 1)[0].matches
    assert match.metadata == {"era": "Lanna", "Title": "Right"}


def test_a_first_add_that_fails_among_its_photos_can_be_repeated(
    tmp_path, photos, tiny_encoder, monkeypatch
):
    def fail(*_):
        raise HeritageError("The model is damaged.")

    with monkeypatch.context() as patch, pytest.raises(HeritageError, match="damaged"):
        patch.setattr(OnnxEncoder, "describe", fail)
        Collection(tmp_path / "new").add(photos, encoder=tiny_encoder)
    assert Collection(tmp_path / "new").add(photos, encoder=tiny_encoder).added == 24


def test_a_first_add_that_fails_leaves_no_collection(tmp_path, photos):
    (damaged := tmp_path / "damaged.jpg").write_bytes(b"\xff\xd8\xff half")
    collection = Collection(tmp_path / "new")
    with pytest.raises(HeritageError, match="Nothing was done"):
        collection.add(damaged, encoder="colour")
    assert not (tmp_path / "new").exists()
    assert collection.add(photos / "Red", encoder="colour").added == 6
    with (photos / "Red/0.png").open("rb") as file:
        assert collection.query(file, 1)[0].matches[0].path == file.name
