import pytest

from heritage_retrieval import Collection


@pytest.fixture
def backend():
    return "postgres"


@pytest.fixture
def elsewhere(collection, tmp_path, monkeypatch):
    """The same collection as another machine has it, with a cache of its own."""
    other = Collection(collection.location)
    with monkeypatch.context() as patch:
        patch.setenv("HERITAGE_CACHE", str(tmp_path / "elsewhere"))
        _ = other.storage.vectors.folder
    return other
