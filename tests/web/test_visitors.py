"""No route of a read-only server gives away a photo, a column or a style that is not published."""

import time
from types import SimpleNamespace

import numpy as np
import pytest

from heritage_retrieval import Collection
from heritage_retrieval.files import file_hash
from heritage_retrieval.search import words
from tests.samples import save_photo

pytestmark = pytest.mark.both_backends

CATALOGUE = """path,style,title,site,donor,public,identifier
Blue/0.png,Blue,Wat Arun,Secret site,Secret donor,yes,A1
Green/0.png,Green,Wat Pho,Secret site,Secret donor,yes,A2
Amber/0.png,Amber,Secret title,Secret site,Secret donor,no,Secret style
"""
ABSENT = "0" * 64


@pytest.fixture
def visitor(connect, collection, photos):
    (photos / "list.csv").write_text(CATALOGUE)
    collection.add(photos / "list.csv")
    collection.rename("Amber", "Secret style")
    collection.publish(where="public=yes", show=["title", "identifier"])
    return connect(collection, read_only=True)


def every_route(client, shown, sha256, style, column, photo):
    """Ask each route about a photo, a style and a column. Returns the replies by route."""
    sent = {"photo": photo.read_bytes()}
    limits = [{}, {"style": style}, {"where": f"style={style}"}, {"where": "style="}]
    limits += [{"where": f"{column}={value}"} for value in ("", "Secret donor")]
    limits += [{"where": "title=Secret title"}, {"where": "site=Secret site"}]
    ways = [{}, {"rank": "look"}, {"crop": "0,0,0.5,0.5"}, {"distance": "manhattan"}]
    return {
        "/api/site": [client.get("/api/site")],
        "/api/search": [
            *(client.post("/api/search", files=sent, data=a | b) for a in limits for b in ways),
            *(client.post("/api/search", data={"sha256": sha256} | way) for way in ways),
        ],
        "/api/words": [client.get("/api/words", params={"text": "a"} | one) for one in limits],
        **{
            route: [client.get(route, params={"identifier": one}) for one in ("A1", style)]
            for route in ("/api/objects", "/api/similar")
        },
        "/api/explain": [
            client.post("/api/explain", data={"sha256": first, "match": second})
            for first, second in ((shown, sha256), (sha256, shown))
        ],
        "/api/indexes/{index}": [client.post("/api/indexes/details")],
        "/api/jobs": [client.get("/api/jobs")],
        "/api/photos/{sha256}": [client.get(f"/api/photos/{sha256}")],
        "/api/previews/{sha256}": [client.get(f"/api/previews/{sha256}")],
        "/api/previews": [client.post("/api/previews", files={"photo": b"words"})],
    }


def test_what_is_hidden_looks_like_what_does_not_exist(visitor, photos, tmp_path, monkeypatch):
    monkeypatch.setattr("heritage_retrieval.viewer.is_exported", lambda: True)
    monkeypatch.setattr(words, "prepare", lambda *_: SimpleNamespace(embed_words=lambda _: None))
    monkeypatch.setattr(words, "_has_word_vectors", lambda _: True)
    monkeypatch.setattr(words, "direction_of", lambda g, _: g.vectors(np.flatnonzero(~g.shown))[0])
    photo, public = photos / "Amber/0.png", [photos / "Blue/0.png", photos / "Green/0.png"]
    shown, hidden = file_hash(public[0]), file_hash(photo)

    def transcript(sha256, style, column):
        replies = every_route(visitor, shown, sha256, style, column, photo)
        assert replies.keys() == visitor.get("/openapi.json").json()["paths"].keys()
        text = "\n".join(f"{r.status_code} {r.text}" for route in replies.values() for r in route)
        return text.replace(sha256, "HASH").replace(style, "STYLE").replace(column, "COLUMN")

    text = transcript(hidden, "Secret style", "donor")
    assert text == transcript(ABSENT, "Absent style", "absent")
    assert "Wat Arun" in text and "500 " not in text
    others = [file_hash(path) for path in photos.glob("*/*.png") if path not in public]
    for secret in ("Secret", "Amber", "public", ".png", tmp_path.name, *others):
        assert secret not in text


def test_a_hidden_style_leaves_no_gap_in_the_probabilities(visitor, photos):
    sent = {"photo": (photos / "Amber/0.png").read_bytes()}
    found = visitor.post("/api/search", files=sent).json()
    assert found["style"] is None
    assert sum(guess["probability"] for guess in found["styles"]) == pytest.approx(1)


def test_a_job_does_not_count_hidden_photos(visitor, collection):
    collection.purge()
    visitor.post("/api/indexes/details")
    while (job := visitor.get("/api/jobs").json()[0])["state"] == "running":
        time.sleep(0.02)
    assert (job["done"], job["total"], job["result"]) == (100, 100, None)


def test_withdrawing_takes_effect_at_once(visitor, collection, photos):
    preview = f"/api/previews/{file_hash(photos / 'Blue/0.png')}"
    assert visitor.get(preview).is_success
    collection.publish(none=True)
    assert visitor.get(preview).status_code == 404
    assert "Wat" not in visitor.get("/api/site").text


@pytest.mark.parametrize("head", ["exact", "summed"])
def test_hidden_photos_have_no_say_in_an_answer(
    head, connect, collection, photos, probes, tiny_encoder, tmp_path, monkeypatch, few_features
):
    """A surer answer would tell a visitor that the collection holds their photo."""
    if head == "summed":
        monkeypatch.setattr("heritage_retrieval.classifier.head.EXACT_LIMIT", 4)
    for seed in range(30):
        save_photo(tmp_path / f"loose/{seed}.png", ("Blue", "Green")[seed % 2], 200 + seed)
    collection.add(tmp_path / "loose")
    rows = [f"{s}/{n}.png,{s},{s} {n // 2},yes\n" for s in ("Blue", "Green") for n in range(4)]
    (photos / "list.csv").write_text("path,style,site,public\n" + "".join(rows))
    collection.add(photos / "list.csv")
    collection.publish(where="public=yes")
    alone = Collection(tmp_path / "alone")
    alone.add(photos / "list.csv", encoder=tiny_encoder)

    client = connect(collection, read_only=True)
    for photo in (photos / "Blue/5.png", photos / "Amber/0.png", *probes.glob("*/*")):
        found = client.post("/api/search", files={"photo": photo.read_bytes()}).json()
        [expected] = alone.query(photo)
        assert found["style"] == expected.style
        assert {one["style"]: one["probability"] for one in found["styles"]} == pytest.approx(
            {one.style: one.probability for one in expected.styles}, abs=1e-3
        )


def test_visitors_can_search_when_no_labelled_photo_is_published(connect, collection, photos):
    (photos / "list.csv").write_text("path,style,public\nRed/0.png,,yes\n")
    collection.add(photos / "list.csv")
    collection.publish(where="public=yes")
    sent = {"photo": (photos / "Blue/0.png").read_bytes()}
    found = connect(collection, read_only=True).post("/api/search", files=sent).json()
    assert (found["style"], found["styles"], len(found["matches"])) == (None, [], 1)
