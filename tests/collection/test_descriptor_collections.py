import json

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image
from scipy.spatial.distance import cdist

from heritage_retrieval import Collection
from heritage_retrieval.encoders.classical.descriptors import describe
from heritage_retrieval.encoders.presets import DESCRIPTORS
from heritage_retrieval.errors import InputError, ModelError
from heritage_retrieval.web.app import create_app
from tests.samples import NO_SOCKETS, answers, heritage

WEAVES = {
    "Across": ((190, 60, 60), (1, 0)),
    "Down": ((60, 80, 190), (0, 1)),
    "Twill": ((60, 180, 80), (1, 1)),
}


def cloth(style, seed):
    colour, direction = WEAVES[style]
    rng = np.random.default_rng([seed, *colour])
    phase = np.tensordot(direction, np.mgrid[:48, :64], 1) * rng.uniform(0.5, 0.8)
    pixels = colour + 45 * np.sin(phase)[..., None] + rng.normal(0, 4, (48, 64, 3))
    return pixels.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def cloths(tmp_path_factory):
    root = tmp_path_factory.mktemp("cloths")
    for style in WEAVES:
        for seed in range(7):
            part = "test" if seed > 4 else "new" if style == "Twill" else "known"
            (root / part / style).mkdir(parents=True, exist_ok=True)
            Image.fromarray(cloth(style, seed)).save(root / part / style / f"{seed}.png")
    return root


def started(cloths, folder, name="colour"):
    collection = Collection(folder / "collection")
    collection.add(cloths / "known", encoder=name)
    return collection


@pytest.mark.parametrize("name", DESCRIPTORS)
def test_every_operation_works(cloths, tmp_path, name):
    collection = started(cloths, tmp_path, name)
    assert collection.register("Twill", cloths / "new").receipt
    assert collection.status().encoder == name
    assert collection.report(cloths / "test").to_json()["accuracy"] == 1
    assert collection.report().to_json()["accuracy"] == 1
    collection.audit()
    assert all(path.exists() for path in collection.export(tmp_path / "export"))
    before = answers(collection, cloths / "test")

    [card] = collection.path.glob("models/*/encoder.json")
    card.write_text(json.dumps(json.loads(card.read_text()) | {"dimension": 7}))
    with pytest.raises(ModelError, match="check --repair"):
        Collection(collection.path).query(cloths / "test")
    assert collection.check(repair=True).repaired
    collection.remove(styles="Twill")
    collection.undo()
    collection.purge()
    assert collection.check().ok
    assert answers(collection, cloths / "test") == before


def test_a_collection_moves_between_descriptors_and_networks(cloths, tmp_path, tiny_encoder):
    collection = started(cloths, tmp_path)
    before = answers(collection, cloths / "test")
    with pytest.raises(InputError, match=r"rebuild .* --encoder texture"):
        collection.add(cloths / "new", encoder="texture")
    with pytest.raises(InputError, match="takes no side"):
        collection.rebuild(encoder="texture@300")
    with pytest.raises(InputError, match="Did you mean 'colour'"):
        collection.rebuild(encoder="color")
    for name in (tiny_encoder, "texture"):
        collection.rebuild(encoder=name)
        assert collection.status().encoder == name
        assert answers(collection, cloths / "test") != before
    collection.rebuild(encoder="colour")
    assert answers(collection, cloths / "test") == before


@pytest.mark.parametrize(
    ("distance", "metric"),
    [
        ("euclidean", {"metric": "euclidean"}),
        ("manhattan", {"metric": "cityblock"}),
        ("cosine", {"metric": "cosine"}),
        ("minkowski", {"metric": "minkowski", "p": 3}),
    ],
)
def test_a_distance_orders_matches_as_scipy_does(cloths, tmp_path, distance, metric):
    collection, photo = started(cloths, tmp_path, "texture"), cloths / "test/Twill/5.png"
    paths = [photo, *cloths.glob("known/*/*.png")]
    rows = np.array([describe("texture", Image.open(path)) for path in paths])
    expected = dict(zip(map(str, paths[1:]), cdist(rows[:1], rows[1:], **metric)[0], strict=True))
    [answer] = collection.query(photo, rank="look", distance=distance)
    assert [match.path for match in answer.matches] == sorted(expected, key=expected.get)
    assert {m.path: m.distance for m in answer.matches} == pytest.approx(expected, abs=1e-4)

    [answer] = collection.query(photo, distance=distance)
    assert answer.matches[0].style == answer.styles[0].style
    for style in ("Across", "Down"):
        [only] = collection.query(photo, distance=distance, styles=style)
        within = [match.path for match in answer.matches if match.style == style]
        assert within == sorted(within, key=expected.get) == [m.path for m in only.matches]


def test_the_command_shows_distances_and_a_photo_finds_itself(cloths, tmp_path):
    collection, photo = started(cloths, tmp_path), cloths / "known/Down/1.png"
    command = ("query", photo, "--distance", "manhattan", "-c", collection.path)
    assert "Distance" in heritage(*command).stdout
    first, second, *_ = json.loads(heritage(*command, "--json").stdout)[0]["matches"]
    assert first["path"] == str(photo)
    assert first["distance"] == 0 < second["distance"]


def test_a_distance_is_refused_where_it_means_nothing(cloths, tmp_path, tiny_encoder):
    collection, photo = started(cloths, tmp_path), cloths / "test/Down/5.png"
    with pytest.raises(InputError, match="no distance 'taxi'"):
        collection.query(photo, distance="taxi")
    with pytest.raises(InputError, match="Leave out the distance"):
        collection.query(photo, distance="cosine", crop="0,0,1,1")
    collection.rebuild(encoder=tiny_encoder)
    with pytest.raises(InputError, match="only with the encoders colour"):
        collection.query(photo, distance="cosine")


def test_a_detail_is_found_where_it_lies(cloths, tmp_path):
    collection, patched = started(cloths, tmp_path), cloth("Across", 9)
    patched[24:, 32:] = cloth("Twill", 9)[24:, 32:]
    (tmp_path / "more").mkdir()
    Image.fromarray(patched).save(tmp_path / "more/patched.png")
    collection.add(tmp_path / "more")
    [answer] = collection.query(cloths / "test/Twill/5.png", crop="0.2,0.2,0.5,0.5")
    assert answer.matches[0].path.endswith("patched.png")
    assert min(answer.matches[0].region[:2]) >= 0.5


def test_the_web_app_searches(cloths, tmp_path):
    client = TestClient(create_app(started(cloths, tmp_path).path), "http://127.0.0.1:8000")
    photo = {"photo": (cloths / "test/Down/5.png").read_bytes()}
    for fields in ({}, {"crop": "0.2,0.2,0.5,0.5"}, {"distance": "manhattan"}):
        found = client.post("/api/search", files=photo, data=fields).json()
        assert found["matches"][0]["style"] == "Down"
        assert bool(found["matches"][0]["distance"]) == ("distance" in fields)


def test_no_network_library_or_connection_is_needed(cloths, tmp_path):
    absent = "sys.modules.update(dict.fromkeys(['torch', 'onnx', 'onnxruntime', 'sklearn']))"
    for command in (("add", cloths / "known", "--encoder", "texture"), ("query", cloths / "test")):
        done = heritage(*command, "-c", tmp_path / "collection", before=NO_SOCKETS + absent)
        assert done.returncode == 0, done.stderr
