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
from heritage_retrieval.images.regions import as_box, read_part
from heritage_retrieval.search import details
from heritage_retrieval.search.heat import Seen, explain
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
    stored, template = rng.integers(-20, 20, (6, 6, 128)), rng.normal(0, 0.1, (2, 3, 128))
    score, top, left = max(
        ((stored[y : y + 2, x : x + 3] * template).sum() / 6 / 255, y, x)
        for y in range(5)
        for x in range(4)
    )
    best, box = details._best_place([template], stored)
    assert (best, *box) == pytest.approx((score, left / 6, top / 6, 3 / 6, 2 / 6), rel=1e-4)


def test_the_index_follows_changes_and_is_purged(collection, photos):
    viewer, photo = Viewer(collection), photos / "Red/0.png"
    assert viewer.unindexed("details") == 18
    with open_storage(collection.location).writing():  # A running writer does not hold it up.
        before = found(collection, photo)
    collection.register("Red", photos / "Red")
    assert viewer.unindexed("details") == 6
    assert found(collection, photo)[0].style == "Red"
    collection.undo()
    assert (viewer.unindexed("details"), found(collection, photo)) == (0, before)
    collection.purge()
    assert not list(collection.storage.vectors.folder.glob("*.details"))
    assert found(collection, photo) == before


def test_indexing_goes_on_where_it_stopped(collection, monkeypatch):
    def interrupt(stage, done, total):
        if done:
            raise KeyboardInterrupt

    def in_tens(jobs, stage, progress):
        for start in range(0, len(jobs), 10):
            progress(stage, start, len(jobs))
            yield jobs[start : start + 10]

    monkeypatch.setattr("heritage_retrieval.search.side_index.batches", in_tens)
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
        patches=colours,
        embed=lambda photo, alone: colours(photo).mean(axis=(0, 1)),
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
