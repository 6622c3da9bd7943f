import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from heritage_retrieval import Collection
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from tests.samples import STYLES, save_photo, save_tiny_dinov2

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("HERITAGE_TEST_DATA")
    if not folder:
        pytest.skip("set HERITAGE_TEST_DATA to the folder of real photos")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep the tests away from the user's exported encoders and collection."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HERITAGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("HERITAGE_COLLECTION", raising=False)
        yield


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, own_cache):
    """The folder of a small DINOv2 with random weights, already exported."""
    folder = tmp_path_factory.mktemp("tiny-encoder")
    save_tiny_dinov2(folder)
    pretrained_encoder(str(folder))
    return str(folder)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Six photos in each of four styles. Read it; `photos` is the copy to change."""
    root = tmp_path_factory.mktemp("archive")
    for style in STYLES:
        for seed in range(6):
            save_photo(root / style / f"{seed}.png", style, seed)
    return root


@pytest.fixture
def photos(archive, tmp_path):
    return shutil.copytree(archive, tmp_path / "photos")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_backends") and (
        "backend" in metafunc.fixturenames
    ):
        metafunc.parametrize("backend", ["embedded", "postgres"])


@pytest.fixture
def backend():
    return "embedded"


@pytest.fixture(scope="session")
def running_server():
    address = os.environ.get("HERITAGE_TEST_POSTGRES")
    if not address:
        pytest.skip("set HERITAGE_TEST_POSTGRES to the address of a server with pgvector")
    from tests.postgres import Server

    with closing(Server(address)) as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    """The PostgreSQL server for tests. Its password is in PGPASSWORD, so `location` reopens."""
    monkeypatch.setenv("PGPASSWORD", running_server.password)
    yield running_server
    running_server.release()


@pytest.fixture
def new_place(backend, request, tmp_path):
    """Return a function that gives what to pass to --collection for a new one of some name."""
    if backend == "embedded":
        return lambda name: str(tmp_path / name)
    server = request.getfixturevalue("server")
    return lambda name: server.new_place(tmp_path / name)


@pytest.fixture
def collection(photos, tiny_encoder, new_place, tmp_path):
    """Amber, Blue and Green are learned; `photos / "Red"` is left to register."""
    shutil.move(photos / "Red", tmp_path / "Red")
    made = Collection(new_place("collection"))
    made.add(photos, encoder=tiny_encoder)
    shutil.move(tmp_path / "Red", photos / "Red")
    return made


@pytest.fixture(scope="session")
def probes(tmp_path_factory):
    """Two photos of each style that are in no collection."""
    root = tmp_path_factory.mktemp("probes")
    for style in STYLES:
        for seed in (100, 101):
            save_photo(root / style / f"{seed}.png", style, seed)
    return root


@pytest.fixture(scope="module")
def few_features():
    """Shrink the large head, whose algebra is the same at any width."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("heritage_retrieval.classifier.head.RANDOM_FEATURES", 256)
        yield
