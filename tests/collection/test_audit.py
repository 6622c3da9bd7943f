import random
import shutil

import pytest
from PIL import Image

from heritage_retrieval import Collection, HeritageError
from heritage_retrieval.curation.audit import unlabelled_groups
from heritage_retrieval.progress import silent
from heritage_retrieval.search.copies import neighbours
from heritage_retrieval.search.copy_pairs import copy_pairs
from heritage_retrieval.search.nearest_labelled import NearestLabelled
from heritage_retrieval.search.partners import Partners
from tests.samples import heritage, save_photo


def test_audit_finds_a_wrong_label_a_copy_and_a_new_style(collection, photos, tmp_path):
    assert collection.audit().labels == []
    collection.relabel(photos / "Blue/0.png", to="Green")
    [doubt] = collection.audit().labels
    assert (doubt.photo.path, doubt.suggested) == (str(photos / "Blue/0.png"), "Blue")
    collection.undo()

    Image.open(photos / "Amber/1.png").resize((128, 96)).save(copy := tmp_path / "copy.bmp")
    for seed in range(30, 50):
        save_photo(photos / f"Red/{seed}.png", "Red", seed)
    collection.add([copy, photos / "Red"])
    found = collection.audit()
    pair = found.near_copies[0]
    assert {pair.photo.path, pair.other.path} == {str(copy), str(photos / "Amber/1.png")}
    assert [(s.photo.path, s.suggested) for s in found.unlabelled] == [(str(copy), "Amber")]
    assert all("Red" in photo.path for photo in found.groups[0])


def test_audit_needs_no_style(photos, tiny_encoder, tmp_path):
    collection = Collection(tmp_path / "collection")
    collection.add(photos / "Red", encoder=tiny_encoder)
    assert [len(group) for group in collection.audit().groups] == [6]


def test_a_group_is_listed_whole_and_named_in_one_step(collection, photos):
    for seed in range(30, 50):
        save_photo(photos / f"Red/{seed}.png", "Red", seed)
    collection.add(photos / "Red")
    found = collection.audit()
    key = found.to_json()["group_keys"][0]
    assert collection.group(key) == found.groups[0]
    assert unlabelled_groups(collection._gallery(), collection.progress) == found.groups
    listed = heritage("group", key[:8], "-c", collection.location).stdout
    assert listed.count(str(photos / "Red")) == len(found.groups[0]) > 5
    collection.name_group(key[:8], "Red")
    assert collection.status().styles["Red"] == len(found.groups[0])
    with pytest.raises(HeritageError, match="run `heritage audit` again"):
        collection.name_group(key, "Blue")


@pytest.mark.parametrize("seed", range(3))
def test_an_audit_that_goes_on_from_the_last_equals_a_fresh_one(seed, photos, tmp_path):
    rng, collection = random.Random(seed), Collection(tmp_path / "collection")
    files = sorted(photos.glob("*/*"))
    for number in range(8):  # Two bursts of near copies.
        copy = files[number % 2].with_name(f"copy {number}.png")
        Image.open(files[number % 2]).resize((70 + 3 * number, 60)).save(copy)
        files.append(copy)
    collection.add(rng.sample(files, 22), encoder="colour-texture")
    for _ in range(8):
        collection.audit()
        held = [entry.path for entry in collection._gallery().all_entries()]
        match rng.randrange(4):
            case 0:
                collection.add(rng.sample(files, 8))
            case 1:
                collection.remove(rng.sample(held, 2))
            case 2:
                collection.relabel(rng.sample(held, 4), to=rng.choice(["One", "Two"]))
            case 3:
                collection.relabel(chosen := rng.sample(held, 4), to="Three")
                collection.audit()
                collection.relabel(chosen, clear=True)
        kept = findings(collection)
        shutil.copytree(collection.path, fresh := tmp_path / "fresh", dirs_exist_ok=True)
        for notes in (*fresh.rglob("*.copies.npz"), *fresh.rglob("*.nearest.npz")):
            notes.unlink()
        pairs, nearest = findings(Collection(fresh))
        assert kept[0] == pairs and kept[1] == pytest.approx(nearest, abs=1e-5)


def findings(collection):
    gallery = collection._gallery()
    partners = Partners(gallery, silent)
    pairs = {pair[1:] for pair in copy_pairs(gallery, partners, silent)}
    return pairs, NearestLabelled(gallery, partners, silent).cosines


def test_a_second_audit_compares_only_what_changed(collection, photos, monkeypatch):
    collection.audit()
    collection.add(photos / "Red/0.png")
    asked, scan = [], NearestLabelled._scan
    monkeypatch.setattr(
        "heritage_retrieval.search.copy_pairs.neighbours",
        lambda gallery, block, *rest: asked.append(len(block)) or neighbours(gallery, block, *rest),
    )
    monkeypatch.setattr(
        NearestLabelled,
        "_scan",
        lambda it, block, few: asked.append(len(block)) or scan(it, block, few),
    )
    collection.audit()
    assert [count for count in asked if count] == [1, 1]


def test_an_audit_forgets_what_it_found_in_vectors_that_were_replaced(collection):
    gallery = collection._gallery()
    model, last = gallery.revision.model, int(gallery.photos[-1])
    true = findings(collection)
    collection.storage.vectors.put(model, {last: gallery.file[gallery.photos[:1]][0]})
    for notes in collection.storage.vectors.folder.glob("*.npz"):
        notes.unlink()
    assert findings(Collection(collection.location))[0] > true[0]
    collection.storage.vectors.forget(model, [last])
    assert collection.check(repair=True).repaired
    pairs, nearest = findings(Collection(collection.location))
    assert pairs == true[0] and nearest == pytest.approx(true[1], abs=0.01)


def test_audits_and_details_need_no_second_photo(collection, photos):
    collection.audit()
    collection.remove([entry.path for entry in collection._gallery().all_entries()][1:])
    found = collection.audit()
    assert not (found.labels or found.unlabelled or found.near_copies or found.groups)
    assert len(collection.query(photos / "Red/0.png", crop=(0, 0, 1, 1))[0].matches) == 1
