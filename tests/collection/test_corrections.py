import csv
import re
import shutil

import numpy as np
import pytest

from heritage_retrieval import CatalogueOptions, Collection, HeritageError, names
from heritage_retrieval.files import file_hash
from tests.samples import answers, save_photo, save_tiny_dinov2

pytestmark = pytest.mark.both_backends


def test_undo_restores_each_earlier_answer_exactly(collection, photos, probes, tmp_path):
    save_tiny_dinov2(tmp_path / "other", seed=1)
    states = []
    for change in (
        lambda: collection.register("Red", photos / "Red"),
        lambda: collection.relabel(photos / "Red/0.png", to="Blue"),
        lambda: collection.remove(styles="Amber"),
        lambda: collection.rebuild(encoder=str(tmp_path / "other")),
        lambda: collection.rename("green", "Jade"),
        lambda: collection.add(photos / "Amber/0.png"),
    ):
        states.append(answers(collection, probes, k=30))
        change()
        assert answers(collection, probes, k=30) != states[-1]
    while states:
        collection.undo()
        assert answers(collection, probes, k=30) == states.pop()
    assert [change.undone for change in collection.history()[:7]] == [False] + [True] * 6
    collection.undo()
    assert (collection.status().photos, collection.status().method) == (0, None)
    assert collection.check().ok
    with pytest.raises(HeritageError, match="nothing to undo"):
        collection.undo()


def test_photos_are_found_by_path_folder_copy_or_hash(collection, photos, tmp_path):
    copy, sha256 = shutil.copy(photos / "Blue/1.png", tmp_path), file_hash(photos / "Blue/2.png")
    shutil.rmtree(photos)
    collection.remove([photos / "Blue/0.png", copy, sha256[:12], photos / "Amber"])
    assert collection.status().styles == {"Blue": 3, "Green": 6}
    for wrong in ("", photos / "Gre", photos / "Blue/0.png"):
        with pytest.raises(HeritageError, match="nothing was changed"):
            collection.remove([photos / "Blue/3.png", wrong])
    assert collection.status().photos == 9


def test_a_folder_keeps_meaning_its_renamed_style(collection, photos, probes):
    collection.rename("Blue", "Azure")
    collection.purge()
    save_photo(photos / "Blue/new.png", "Blue", 40)
    result = collection.add(photos)
    assert (result.unchanged, result.skipped, result.notes) == (18, [], ["New styles: Red."])
    assert collection.status().styles["Azure"] == 7
    assert collection.report(probes).scores.per_style["Azure"].support == 2
    with pytest.raises(HeritageError, match="relabel"):
        collection.rename("Azure", "green")


def test_purge_leaves_no_trace_and_the_same_answers(collection, photos, probes, backend, request):
    secret = shutil.move(photos / "Red/0.png", photos / "secret-shrine.png")
    collection.register("Hidden style", secret)
    vector = np.load(collection.export(photos / "out")[1])[-1].tobytes()
    collection.remove(styles="Hidden style")
    marks = (b"secret-shrine", b"Hidden style", file_hash(secret).encode(), vector)

    def traces():
        paths = {*collection.path.rglob("*"), *collection.storage.vectors.folder.rglob("*")}
        held = b"".join(p.name.encode() + p.read_bytes() for p in paths if p.is_file())
        if backend == "postgres":
            held += request.getfixturevalue("server").table_files(collection.location)
        return [mark in held for mark in marks]

    before = answers(collection, probes)
    assert all(traces())
    collection.purge()
    assert not any(traces())
    assert answers(collection, probes) == before
    assert collection.check().ok
    with pytest.raises(HeritageError, match="nothing to undo"):
        collection.undo()


def test_an_export_imports_to_the_same_collection(
    collection, photos, probes, tiny_encoder, tmp_path
):
    (photos / "list.csv").write_text(
        'path,style,title\nRed/0.png,=cmd|calc,"+1, ""ก""\nb"\nRed/1.png,,@x'
    )
    collection.add(photos / "list.csv", catalogue=CatalogueOptions(separator=""))
    collection.rename("Amber", "Blue/Green (aat:300020775)")
    catalogue, vectors, _ = collection.export(tmp_path / "out")
    with catalogue.open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    again = Collection(tmp_path / "again")
    again.add(catalogue, encoder=tiny_encoder)
    assert again.status().styles == collection.status().styles
    exported = again.export(tmp_path / "out2")
    assert exported[0].read_bytes() == catalogue.read_bytes()
    assert np.array_equal(np.load(exported[1]), np.load(vectors))
    collection.export(tmp_path / "out")
    catalogue.write_text("edited")
    with pytest.raises(HeritageError, match="would replace"):
        collection.export(tmp_path / "out")


@pytest.mark.parametrize("part", ["previews", "models", "vectors", "heads"])
def test_check_finds_damage_and_repairs_it(collection, probes, part, backend, request):
    before = [answer.styles[0].style for answer in collection.query(probes)]
    for path in (collection.path / part).rglob("*.*"):
        path.write_bytes(path.read_bytes()[:100])
    if (backend, part) == ("postgres", "vectors"):
        request.getfixturevalue("server").run("DELETE FROM vectors", collection.location)
    assert not collection.check().ok
    if part != "previews":
        with pytest.raises(HeritageError, match="check --repair"):
            collection.query(probes)
    assert collection.check(repair=True).repaired
    assert collection.check().ok
    assert [answer.styles[0].style for answer in collection.query(probes)] == before


def test_a_deleted_vector_file_never_gives_zero_vectors(collection, photos, probes):
    before = answers(collection, probes, k=18)
    shutil.rmtree(collection.storage.vectors.folder)
    collection.add(photos)
    collection.undo()
    assert collection.check().ok
    for now, then in zip(answers(collection, probes, k=18), before, strict=True):
        similarities = [
            sorted(m["similarity"] for m in answer["matches"]) for answer in (now, then)
        ]
        assert similarities[0] == pytest.approx(similarities[1], abs=0.02)


def test_a_relabelled_photo_follows_its_folder(collection, photos, tmp_path):
    collection.relabel(photos / "Blue/0.png", to="Green")
    assert len(collection.add(photos.rename(tmp_path / "moved")).skipped) == 1
    assert collection.check().unavailable == []


def test_an_overwritten_path_asks_which_photo(collection, photos):
    earlier = file_hash(photos / "Blue/0.png")[:12]
    save_photo(photos / "Blue/0.png", "Blue", 50)
    collection.add(photos)
    with pytest.raises(HeritageError, match=f"{earlier} .earlier"):
        collection.remove(photos / "Blue/0.png")


def test_old_styles_that_look_alike_stay_whole_until_merged(collection, photos, monkeypatch):
    with monkeypatch.context() as patch:  # As names were compared in format 1.
        patch.setattr(names, "_UNSEEN_SIGN", re.compile("\0"))
        patch.setattr(names, "_UNSEEN_OR_SHAPING", re.compile("\0"))
        collection.rename("Amber", "Bl\u200bue")
    assert collection.status().styles == {"Bl\u200bue": 6, "Blue": 6, "Green": 6}
    assert collection.check().ok
    assert collection.add(photos).skipped == []
    collection.relabel(styles="Blue", to="Blue")
    assert collection.status().styles == {"Blue": 12, "Green": 6, "Red": 6}
