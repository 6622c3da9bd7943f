import hashlib
import pickle
import shutil

import numpy as np
import pytest
from torchvision.datasets import CIFAR10, CIFAR100

from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.progress import silent

PIXELS = np.random.default_rng(0).integers(256, size=(2, 32, 32, 3), dtype=np.uint8)
PLANES = PIXELS.transpose(0, 3, 1, 2).reshape(2, -1)


def load(path, *overrides):
    return load_dataset(path, load_study("compare", overrides).protocol, silent)


def queries(dataset):
    return {photo for photo, asks in zip(dataset.photos, dataset.is_query, strict=True) if asks}


@pytest.fixture
def styles(tmp_path, paint):
    for style, name in enumerate(("Prang", "bell", "ล้านนา")):
        for seed in range(10):
            paint(tmp_path / "photos" / name / f"{seed}.png", style, seed)
    return tmp_path / "photos"


def test_a_folder_is_split_by_the_split_seed_alone(styles):
    dataset = load(styles)
    assert dataset.styles == ["bell", "Prang", "ล้านนา"]
    assert np.bincount(dataset.labels[dataset.is_query, 0]).tolist() == [3, 3, 3]
    assert load(styles, "seeds=[5]").hash == dataset.hash != load(styles, "split_seed=1").hash
    assert load(styles, "class_order=[ล้านนา, prang]").styles == ["ล้านนา", "Prang", "bell"]


def test_validation_never_touches_a_test_photo(styles):
    tuning = load(styles, "queries=validation")
    assert (len(tuning.photos), len(queries(tuning))) == (21, 6)
    assert not queries(load(styles)) & set(tuning.photos)


def test_given_parts_are_kept_and_bad_files_are_named(styles, paint, tmp_path):
    root = tmp_path / "set"
    shutil.copytree(styles, root / "Train")
    asked = paint(root / "test" / "PRANG" / "new.png", 0, 99)
    tuned = paint(root / "valid" / "bell" / "new.png", 1, 99)
    shutil.copy(root / "Train" / "Prang" / "0.png", root / "test" / "PRANG" / "copy.png")
    (root / "test" / "PRANG" / "broken.png").write_bytes(asked.read_bytes()[:40])
    dataset = load(root)
    assert queries(dataset) == {asked}
    assert (len(dataset.photos), dataset.styles) == (31, ["bell", "Prang", "ล้านนา"])
    assert sorted(file.path[-8:] for file in dataset.skipped) == ["copy.png", "oken.png"]
    assert queries(load(root, "queries=validation")) == {tuned}
    paint(root / "test" / "Prangs" / "0.png", 3, 0)
    with pytest.raises(InputError, match=r"'Prangs' has no training photo.*'Prang'"):
        load(root)


@pytest.mark.parametrize("config", ["compare", "transfer"])
def test_without_a_test_folder_val_is_scored_and_never_tuned_on(styles, paint, tmp_path, config):
    shutil.copytree(styles, tmp_path / "set/train")
    asked = paint(tmp_path / "set/val/bell/new.png", 1, 99)
    scored, tuning = (
        load_dataset(tmp_path / "set", load_study(config, [f"queries={part}"]).protocol, silent)
        for part in ("test", "validation")
    )
    assert (queries(scored), len(scored.photos)) == ({asked}, 31)
    assert asked not in tuning.photos and queries(tuning)
    assert scored.validation_is_test and not load(styles).validation_is_test


def test_a_manifest_keeps_sites_together_and_offers_its_categories(styles):
    eras = ["Sukhothai", "sukhothai ", "Ayutthaya", "", "Sukhothai|Ayutthaya"]
    rows = [
        f"{name}/{n}.png,{name},{name}{n // 2},{eras[n % 5]},note {name}{n}"
        for name in ("Prang", "bell")
        for n in range(10)
    ]
    manifest = styles / "list.csv"
    manifest.write_text("\n".join(["path,style,site,era,remark", *rows]))
    dataset = load(manifest)
    assert dataset.attributes[1:] == [("era", ["Ayutthaya", "Sukhothai"])]
    assert dataset.labels[:5, 1].tolist() == [1, 1, 0, -1, -1]
    assert dataset.is_query.any() and (dataset.is_query[::2] == dataset.is_query[1::2]).all()
    with pytest.raises(InputError, match="Did you mean 'era'"):
        load(manifest, "attributes=[eras]")

    split = [f"{row},{'Test' if row[-1] == '0' else 'train'}" for row in rows]
    manifest.write_text("\n".join(["path,style,site,era,remark,split", *split]))
    assert queries(load(manifest)) == {styles / "Prang/0.png", styles / "bell/0.png"}


def test_cub(tmp_path, paint):
    root, names = tmp_path / "CUB_200_2011", ["001.Auk/a.png", "001.Auk/b.png", "002.Tern/c.png"]
    photos = [paint(root / "images" / name, 0, seed) for seed, name in enumerate(names)]
    tables = {
        "images": names,
        "classes": ["001.Auk", "002.Tern"],
        "image_class_labels": "112",
        "train_test_split": "101",
    }
    for name, cells in tables.items():
        (root / f"{name}.txt").write_text("".join(f"{n} {c}\n" for n, c in enumerate(cells, 1)))
    assert load(tmp_path).styles == ["001.Auk", "002.Tern"]
    assert queries(load(root)) == {photos[1]}
    assert load(tmp_path).name == load(root).name == "CUB_200_2011"
    (root / "classes.txt").unlink()
    with pytest.raises(InputError, match="incomplete"):
        load(root)


def assert_is_our_cifar(dataset, training_photos):
    assert dataset.styles == ["cat", "dog"]
    assert ((~dataset.is_query).sum(), dataset.is_query.sum()) == (training_photos, 2)
    assert np.array_equal(dataset.photos[-2:], PIXELS)
    assert dataset.labels[-2:, 0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("names", "files", "labels"),
    [
        ("batches.meta.txt", [*(f"data_batch_{n}" for n in "12345"), "test_batch"], [[0], [1]]),
        ("fine_label_names.txt", ["train", "test"], [[7, 0], [7, 1]]),
    ],
)
def test_binary_cifar(names, files, labels, tmp_path):
    (tmp_path / names).write_text("dog\ncat\n\n")
    for name in files:
        np.hstack([labels, PLANES]).astype(np.uint8).tofile(tmp_path / f"{name}.bin")
    assert_is_our_cifar(load(tmp_path), 2 * len(files) - 2)


@pytest.mark.parametrize(("kind", "key"), [(CIFAR10, "labels"), (CIFAR100, "fine_labels")])
def test_python_cifar_is_unpickled_only_with_the_published_checksums(
    kind, key, tmp_path, monkeypatch
):
    def write(name, content):
        (tmp_path / name).write_bytes(pickle.dumps(content))
        return hashlib.md5(pickle.dumps(content)).hexdigest()

    meta = {**kind.meta, "md5": write(kind.meta["filename"], {kind.meta["key"]: ["dog", "cat"]})}
    lists = {
        part: [
            [name, write(name, {"data": PLANES, key: [0, 1]})] for name, _ in getattr(kind, part)
        ]
        for part in ("train_list", "test_list")
    }
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path)
    for name, value in {"meta": meta, **lists}.items():
        monkeypatch.setattr(kind, name, value)
    assert_is_our_cifar(load(tmp_path), 2 * len(kind.train_list))


def test_too_little_data_is_refused(tmp_path, paint):
    paint(tmp_path / "a" / "0.png", 0, 0)
    with pytest.raises(InputError, match="fewer than two styles"):
        load(tmp_path)
    paint(tmp_path / "b" / "0.png", 1, 0)
    with pytest.raises(InputError, match="can be held out"):
        load(tmp_path)
