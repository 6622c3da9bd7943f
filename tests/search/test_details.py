import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.cli.main import app
from heritage_retrieval.encoders.onnx_encoder import OnnxEncoder
from heritage_retrieval.images.regions import as_box, read_part
from heritage_retrieval.search import details
from heritage_retrieval.search.heat import Seen, explain
from heritage_retrieval.search.patch_codes import BITS, decoded, encoded, turned
from heritage_retrieval.storage.location import open_storage
from heritage_retrieval.viewer import Viewer

pytestmark = pytest.mark.both_backends

WHOLE = (0, 0, 1, 1)


@pytest.fixture
def inlaid(archive, tmp_path):
    """A blue photo with red in its lower right corner."""
    photo = Image.open(archive / "Blue/0.png").resize((320, 320))
    photo.paste(Image.open(archive / "Red/0.png").resize((120, 120)), (200, 200))
    photo.save(tmp_path / "inlaid.png")
    return tmp_path / "inlaid.png"


def found(collection, photo, **options):
    return collection.query(photo, 50, crop=WHOLE, **options)[0].matches


def test_a_detail_is_found_where_it_lies(collection, inlaid, probes):
    collection.extend("Blue", inlaid)
    best = found(collection, probes / "Red/100.png", styles="Blue")[0]
    assert best.path == str(inlaid) and min(best.region.left, best.region.top) >= 0.5
    assert {m.style for m in found(collection, probes / "Red/100.png", styles="Green")} == {"Green"}


def test_sliding_agrees_with_a_plain_loop():
    rng = np.random.default_rng(0)
    codes, template = encoded(rng.normal(size=(6, 6, 40))), rng.normal(0, 0.1, (2, 3, BITS))
    stored = decoded(codes).reshape(6, 6, BITS)
    score, top, left = max(
        ((stored[y : y + 2, x : x + 3] * template).sum() / 6, y, x)
        for y in range(5)
        for x in range(4)
    )
    best, box = details._best_place([template], codes)
    assert (best, *box) == pytest.approx((score, left / 6, top / 6, 3 / 6, 2 / 6), rel=1e-4)


@pytest.mark.parametrize("channels", [40, 384, 2048])
def test_codes_keep_cosines(channels):
    first, noise = np.random.default_rng(0).normal(size=(2, 20, 20, channels))
    asked = turned(0.6 * first + 0.8 * noise).reshape(-1, BITS)
    estimates = (asked * decoded(encoded(first))).sum(axis=1) / np.linalg.norm(asked, axis=1)
    assert estimates.mean() == pytest.approx(0.6, abs=0.03) and estimates.std() < 0.12


def test_adding_indexes_and_a_search_after_a_purge_indexes_again(collection, photos):
    viewer, photo = Viewer(collection), photos / "Red/0.png"
    before = found(collection, photo)
    collection.register("Red", photos / "Red")
    assert viewer.unindexed("details") == 0 and found(collection, photo)[0].style == "Red"
    collection.undo()
    assert found(collection, photo) == before
    collection.purge()
    assert not list(collection.storage.vectors.folder.glob("*.details"))
    with open_storage(collection.location).writing():  # A running writer does not hold it up.
        again = found(collection, photo)
    assert {m.path: m.score for m in again} == pytest.approx(
        {m.path: m.score for m in before}, abs=0.1
    )
    assert viewer.unindexed("details") == 0


def test_a_search_outlasts_the_loss_of_its_index(collection, photos):
    def erase(stage, done, total):
        for path in collection.storage.vectors.folder.glob("*.details"):
            path.unlink()

    collection.purge()
    disturbed = found(Collection(collection.location, progress=erase), photos / "Red/0.png")
    assert disturbed == found(collection, photos / "Red/0.png")


def test_a_copy_keeps_the_index(collection, photos, tmp_path):
    copy, photo = collection.copy(tmp_path / "copy"), photos / "Red/0.png"
    assert Viewer(copy).unindexed("details") == 0
    assert [m.score for m in found(copy, photo)] == [m.score for m in found(collection, photo)]


@pytest.mark.parametrize("indexed_from", [5, 30_000])
def test_a_search_reads_only_its_candidates(collection, probes, indexed_from, monkeypatch):
    collection.purge()
    monkeypatch.setattr(details, "CANDIDATES", 6)
    monkeypatch.setattr("heritage_retrieval.search.gallery.INDEXED_FROM", indexed_from)
    seen, describe = [], OnnxEncoder.describe
    monkeypatch.setattr(
        OnnxEncoder, "describe", lambda *a, **k: seen.append(1) or describe(*a, **k)
    )
    [answer] = collection.query(probes / "Blue/100.png", 3, crop=WHOLE)
    assert [match.style for match in answer.matches] == ["Blue"] * 3 and len(seen) == 1 + 6


def test_indexing_goes_on_where_it_stopped(collection, monkeypatch):
    collection.purge()

    def interrupt(stage, done, total):
        if done > 10:
            raise KeyboardInterrupt

    def in_tens(jobs, stage, progress):
        for start in range(0, len(jobs), 10):
            progress(stage, start, len(jobs))
            yield jobs[start : start + 10]

    monkeypatch.setattr("heritage_retrieval.workers.batches", in_tens)
    with pytest.raises(KeyboardInterrupt):
        Viewer(Collection(collection.location, progress=interrupt)).prepare("details")
    assert Viewer(collection).unindexed("details") == 8


def test_a_box_is_in_pixels_or_fractions_of_the_upright_photo(tmp_path):
    upright, exif = Image.new("RGB", (2000, 1000), "blue"), Image.Exif()
    upright.paste("red", (1500, 0, 2000, 250))
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    for box in ("1500, 0, 500, 250", "0.75,0,0.25,0.25"):
        part = read_part(tmp_path / "turned.png", as_box(box))
        assert part.width == 2 * part.height
        assert np.asarray(part).mean(axis=(0, 1)) == pytest.approx((255, 0, 0), abs=2)


@pytest.mark.parametrize("box", ["", "1,2,3", "0,0,0,1", "-1,0,5,5", "nan,0,1,1", "60,0,9,9"])
def test_a_bad_box_gets_a_message(archive, box):
    with pytest.raises(HeritageError, match="LEFT,TOP,WIDTH,HEIGHT"):
        read_part(archive / "Red/0.png", as_box(box))


@given(st.tuples(*[st.floats(0, 1) | st.integers(0, 70) | st.floats()] * 4))
def test_any_box_gives_a_picture_or_a_message(archive, box):
    try:
        assert min(read_part(archive / "Red/0.png", as_box(box)).size) >= 2
    except HeritageError as error:
        assert "box" in str(error)


def test_heat_lies_on_what_two_photos_share(archive, inlaid):
    def colours(photo):
        return np.asarray(photo.resize((8, 8))) - 110.0

    encoder = SimpleNamespace(
        card=SimpleNamespace(dimension=3),
        describe=lambda photo, alone: (colours(photo).mean(axis=(0, 1)), colours(photo)),
    )
    mixed, red = (Seen(encoder, Image.open(path)) for path in (inlaid, archive / "Red/1.png"))
    heat = np.array(explain(mixed, red).query)
    assert heat[-2:, -2:].mean() > 0.8 and heat[:4].mean() < 0.1
    assert explain(red, mixed).match == heat.tolist()


def test_the_command_crops_and_explains(collection, inlaid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    query = ["query", str(inlaid), "-c", collection.location, "-k", "2", "--explain"]
    query += ["--crop", "200,200,120,120"]
    [answer] = json.loads(CliRunner().invoke(app, [*query, "--json"]).stdout)
    best, second = answer["matches"]
    assert best["score"] >= second["score"] and len(best["region"]) == 4
    assert (
        np.shape(best["explanation"]["query"]) == np.shape(best["explanation"]["match"]) == (8, 8)
    )
    assert "Found at" in CliRunner().invoke(app, query).stdout
    assert Image.open("explanation.png").height > 600
