"""The arrays that are patched from a file must equal the database's own rows."""

import random
import unicodedata

import pytest

from heritage_retrieval.sources.fields import column_value
from heritage_retrieval.storage import column_cache
from heritage_retrieval.storage.records import Entry
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.storage.storage import Storage
from tests.samples import save_photo

HEADERS = ("era", "Period", "dcterms:temporal", "site", "note\0")


def assert_as_stored(storage, revision):
    snapshot, entries = Snapshot(storage, revision), storage.store.entries(revision.id).values()
    assert snapshot.photos.tolist() == [entry.photo for entry in entries]
    assert snapshot.labels.tolist() == [entry.style for entry in entries]
    assert snapshot.catalogue.headers() == sorted({h for entry in entries for h in entry.metadata})
    for name in (*HEADERS, "period", "absent"):
        codes, texts = snapshot.catalogue.field(name)
        expected = [column_value(entry.metadata, name) or "" for entry in entries]
        assert [texts[code] for code in codes] == expected


@pytest.mark.parametrize("seed", range(3))
def test_every_revision_reads_as_stored_whatever_the_file_holds(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(column_cache, "KEPT_FROM", 12)
    rng, storage = random.Random(seed), Storage(tmp_path / "collection")
    with storage.writing(create=True) as store:
        hashes = [rng.randbytes(32).hex() for _ in range(40)]
        store.pictures.add((h, h, None) for h in hashes)
        photos = store.pictures.by_hash(hashes)

        def entry(sha256):
            cells = {header: rng.choice("abก") for header in rng.sample(HEADERS, rng.randrange(4))}
            return Entry(photos[sha256], sha256, sha256, 1, cells) if rng.random() < 0.7 else None

        for at in range(1, 13):
            if at % 4:
                edits = {photos[h]: entry(h) for h in rng.sample(hashes, 9)}
                store.staging.stage(at, {1: "A"}, edits, {})
            else:
                store.staging.stage_return(at, rng.randrange(1, at))
            revision = store.latest()._replace(id=at)
            assert_as_stored(storage, revision)
            store.staging.commit(revision)
            for number in (at, rng.randrange(at)):
                assert_as_stored(storage, store.revisions()[number])
        whole = storage.vectors.column_cache_file.read_bytes()
        storage.vectors.column_cache_file.write_bytes(whole[: len(whole) // 2])
        assert_as_stored(storage, store.latest())


def test_the_file_of_another_collection_is_not_believed(collection, photos, monkeypatch):
    monkeypatch.setattr(column_cache, "KEPT_FROM", 1)
    collection.remove(styles="Blue")
    storage = Storage(collection.path)
    Snapshot(storage, storage.store.latest())
    other = type(collection)(collection.path.with_name("other"))
    other.add(photos, encoder=collection.status().encoder)
    other.remove(styles="Red")
    Storage(other.path).vectors.column_cache_file.write_bytes(
        storage.vectors.column_cache_file.read_bytes()
    )
    assert_as_stored(Storage(other.path), Storage(other.path).store.latest())


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_folder_is_found_in_either_unicode_form(collection, tmp_path, stored, typed):
    for seed, name in enumerate(("Chùa Một Cột", "Chu")):
        folder = tmp_path / "more" / unicodedata.normalize(stored, name)
        save_photo(folder / "a.png", "Red", seed)
    collection.add(tmp_path / "more")
    collection.remove(tmp_path / "more" / unicodedata.normalize(typed, "Chùa Một Cột"))
    assert list(collection.status().styles) == ["Amber", "Blue", "Green", "Chu"]
