import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score

from heritage_retrieval import Collection, HeritageError
from tests.samples import save_photo

pytestmark = pytest.mark.both_backends


@pytest.fixture
def confusable(collection, tmp_path):
    """A collection with two styles that cannot be told apart, so that scores are not all 1."""
    for seed in range(20, 26):
        save_photo(tmp_path / f"twin/{seed}.png", "Blue", seed)
    collection.register("Azure", tmp_path / "twin")
    return collection


@pytest.mark.parametrize("rank", ["style", "look"])
def test_a_report_scores_what_query_returns(confusable, tmp_path, rank):
    for seed in range(30, 40):
        save_photo(tmp_path / f"test/Blue/{seed}.png", "Blue", seed)
    found = confusable.query(tmp_path / "test", 1000, rank=rank)
    hits = np.array([[match.style == "Blue" for match in answer.matches] for answer in found])
    report = confusable.report(tmp_path / "test", rank=rank).to_json()
    assert 0 < report["accuracy"] < 1
    assert report["accuracy"] == np.mean([answer.styles[0].style == "Blue" for answer in found])
    assert report["answered"]["share"] == np.mean([answer.style is not None for answer in found])
    assert report["recall_at_k"]["2"] == hits[:, :2].any(axis=1).mean()
    precisions = [average_precision_score(row, -np.arange(len(row))) for row in hits]
    assert report["map"] == pytest.approx(np.mean(precisions))


def test_test_photos_that_flatter_are_counted(collection, photos, probes, tmp_path):
    test = shutil.copytree(probes, tmp_path / "test")
    shutil.copy(photos / "Blue/0.png", test / "Blue/inside.png")
    Image.open(photos / "Blue/1.png").resize((128, 96)).save(test / "Blue/resaved.bmp")
    report = collection.report(test)
    assert (report.in_collection, report.scores.queries) == (1, 9)
    assert report.near_copies >= 1
    assert report.scores.per_style["Red"].recall.value == 0
    shutil.rmtree(photos / "Red")
    with pytest.raises(HeritageError, match="in the collection"):
        collection.report(photos)


def test_a_site_is_left_out_whole(photos, tiny_encoder, tmp_path, monkeypatch):
    """Each colour is a site, and each style is two colours: only the site gives the style away."""
    monkeypatch.setattr("heritage_retrieval.search.gallery.near_copy_cosine", lambda _: 2)
    styles = {"Amber": "One", "Blue": "One", "Green": "Two", "Red": "Two"}
    rows = [f"{site}/{n}.png,{style},{site}" for site, style in styles.items() for n in range(6)]
    reports = {}
    for column in ("site", "remark"):
        (photos / "list.csv").write_text("\n".join([f"path,style,{column}", *rows]))
        collection = Collection(tmp_path / column)
        collection.add(photos / "list.csv", encoder=tiny_encoder)
        reports[column] = collection.report().scores
    assert reports["site"].queries == 24
    assert reports["site"].accuracy.value < 0.6 < 0.9 < reports["remark"].accuracy.value
    save_photo(tmp_path / "new.png", "Red", 70)
    (tmp_path / "test.csv").write_text("path,style,site\nnew.png,Two,red")
    assert Collection(tmp_path / "site").report(tmp_path / "test.csv").shared_site == 1


def test_previews_and_reports_carry_no_position(collection, photos, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (14.0, 21.0, 25.0)})
    test = tmp_path / "test/Blue"
    test.mkdir(parents=True)
    Image.open(photos / "Red/0.png").resize((128, 96)).save(
        photos / "gps.jpg", exif=exif, xmp=b"GPSLatitude"
    )
    (photos / "list.csv").write_text("path,style,latitude\ngps.jpg,Blue,14.35694")
    collection.add(photos / "list.csv")
    written = [*collection.report().write(tmp_path / "out"), *collection.path.glob("previews/*/*")]
    assert b"gps.jpg" in written[0].read_bytes()
    for path in written:
        assert not any(mark in path.read_bytes() for mark in (b"Exif\0", b"GPSLat", b"14.35694"))
