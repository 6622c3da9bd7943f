"""What works without the extras, and what the rest says. `.ci/plain` uses a real such install."""

import json
import shutil
import tomllib
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

from heritage_retrieval import Collection, extras, machine
from tests.samples import NO_EXTRAS, TINY_ADLFIG, heritage


def plain(*arguments):
    return heritage(*arguments, before=NO_EXTRAS)


def assert_asks_for(extra, done):
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"[{extra}]" in done.stderr.splitlines()[-1] and "-m pip install" in done.stderr


def test_a_network_is_built_and_used(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("HERITAGE_CACHE", str(tmp_path / "cache"))
    done = plain("demo", "--out", tmp_path / "demo", "--encoder", tiny_encoder, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["query"][0]["matches"]


def test_what_needs_an_extra_says_so_and_leaves_nothing(archive, tmp_path):
    out, other = tmp_path / "out", tmp_path / "vit"
    other.mkdir()
    (other / "config.json").write_text('{"model_type": "vit"}')
    assert_asks_for("train", plain("add", archive, "--method", "adlfig", "-c", out))
    assert_asks_for("train", plain("add", archive, "--encoder", other, "-c", out))
    assert_asks_for("experiments", plain("experiment", "run", "colour", "--data", archive))
    assert_asks_for("postgres", plain("status", "-c", "postgresql://127.0.0.1/none"))
    assert not list(out.glob("*/*"))


def test_an_adlfig_collection_answers_and_takes_corrections(photos, probes, tmp_path):
    red, home = shutil.move(photos / "Red", tmp_path / "Red"), tmp_path / "c"
    Collection(home).add(photos, method="adlfig", settings=TINY_ADLFIG)
    before = sorted(home.glob("*/**/*"))
    assert_asks_for("train", plain("register", "Red", red, "-c", home))
    assert_asks_for("train", plain("rebuild", "-c", home))
    assert sorted(home.glob("*/**/*")) == before
    shutil.copy(probes / "Blue/100.png", photos / "Blue")
    for command in (
        ("query", probes),
        ("add", photos),
        ("relabel", photos / "Blue/0.png", "--to", "Violet"),
        ("remove", photos / "Green/0.png"),
        ("undo",),
        ("check",),
    ):
        done = plain(*command, "-c", home)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("origin", "requirement"),
    [
        ({"url": "file:///a%20b", "dir_info": {}}, '"heritage-retrieval[train] @ file:///a%20b"'),
        ({"url": "file:///a", "dir_info": {"editable": True}}, '-e "file:///a[train]"'),
        (
            {"url": "https://example.org/a", "vcs_info": {"vcs": "git", "commit_id": "12"}},
            '"heritage-retrieval[train] @ git+https://example.org/a@12"',
        ),
        (
            {"url": "file:///a", "vcs_info": {"vcs": "git", "commit_id": "12"}},
            '"heritage-retrieval[train] @ git+file://localhost/a@12"',
        ),
        (None, '".[train]"'),
    ],
)
def test_the_pip_command_names_where_the_package_came_from(
    origin, requirement, tmp_path, monkeypatch
):
    if origin:
        (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(
        "importlib.metadata.distributions", lambda **_: [PathDistribution(tmp_path)]
    )
    assert extras.pip_command("train").endswith(f" -m pip install {requirement}")


@pytest.mark.parametrize(
    ("system", "installed", "indexed"),
    [
        ("Darwin", {"faiss", "torch"}, False),
        ("Darwin", {"faiss"}, True),
        ("Darwin", set(), False),
        ("Linux", {"faiss", "torch"}, True),
    ],
)
def test_faiss_never_meets_torch_on_a_mac(
    system, installed, indexed, collection, probes, monkeypatch
):
    monkeypatch.setattr("heritage_retrieval.search.gallery.INDEXED_FROM", 1)
    monkeypatch.setattr(machine.platform, "system", lambda: system)
    monkeypatch.setattr(machine, "find_spec", installed.__contains__)
    collection.add(probes)
    assert collection.check().ok
    [answer] = collection.query(probes / "Red/100.png")
    assert answer.matches[0].similarity > 0.99
    assert bool(list(collection.path.rglob("*.index.npz"))) == indexed


def test_every_package_is_installed():
    """setuptools cannot find them itself, because `configs` lies outside the package."""
    root = Path(__file__).parents[1]
    listed = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folders = {path.parent.relative_to(root) for path in root.glob("heritage_retrieval/**/*.py")}
    found = {".".join(folder.parts) for folder in folders}
    assert set(listed["packages"]) == found | {"heritage_retrieval.configs"}
