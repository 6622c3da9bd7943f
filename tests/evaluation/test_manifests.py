import csv
import hashlib
import subprocess
import sys
from pathlib import Path

from heritage_retrieval.demo.drawings import STYLES

ROOT = Path(__file__).parents[2]
SETS = ("nepal-temples", "indian-styles", "arch-styles25")


def write_manifests(data, out):
    command = [sys.executable, ROOT / "benchmarks" / "write_manifests.py", data, "--out", out]
    return subprocess.run(command, capture_output=True, text=True)


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_manifests_are_written_only_from_a_complete_folder(tmp_path):
    for name in SETS:
        assert name in write_manifests(tmp_path, tmp_path / "out").stderr.splitlines()[-1]
        assert not (tmp_path / "out").exists()
        (tmp_path / name / "test" / "Prang").mkdir(parents=True)
        for file in ("a.jpg", ".DS_Store"):
            (tmp_path / name / "test" / "Prang" / file).write_bytes(b"photo")
    assert write_manifests(tmp_path, tmp_path / "out").returncode == 0
    (row,) = rows(tmp_path / "out" / "indian-styles.csv")
    digest = hashlib.sha256(b"photo").hexdigest()
    assert list(row.values())[:4] == ["test/Prang/a.jpg", "Prang", "test", digest]


def test_shipped_manifests_describe_the_real_photos(real_data, tmp_path):
    assert write_manifests(real_data, tmp_path).returncode == 0
    for name in SETS:
        assert rows(tmp_path / f"{name}.csv") == rows(ROOT / "data_manifests" / f"{name}.csv")


def test_the_drawn_styles_are_the_five_thai_styles():
    listed = rows(ROOT / "data_manifests" / "thai-styles.csv")
    assert tuple(row["style"] for row in listed) == STYLES
