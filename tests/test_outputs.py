import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from heritage_retrieval.errors import InputError
from heritage_retrieval.outputs import writing, writing_together
from heritage_retrieval.sources.spreadsheet import write_table

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and permission bits")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_table_that_fails_halfway_leaves_the_earlier_one(tmp_path):
    def rows():
        yield ["new"]
        raise OSError(errno.ENOSPC, "No space left")

    write_table(tmp_path / "t.csv", ["a"], [["old"]])
    with pytest.raises(InputError, match="No space left"):
        write_table(tmp_path / "t.csv", ["a"], rows())
    assert contents(tmp_path) == {"t.csv": b'\xef\xbb\xbf"a"\r\n"old"\r\n'}


@posix
def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with writing(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_folder_is_never_replaced_by_a_file(tmp_path):
    (tmp_path / "a/kept").mkdir(parents=True)
    with pytest.raises(InputError, match="is a folder"), writing_together(tmp_path) as staging:
        (staging / "a").touch()
    assert (tmp_path / "a/kept").exists()


def test_an_export_that_fails_or_is_killed_at_any_move(collection, tmp_path, monkeypatch):
    out, replace = tmp_path / "out", Path.replace
    collection.export(out)
    (out / "notes.txt").write_text("mine")
    earlier = contents(out)
    collection.remove(styles="Blue")
    collection.export(tmp_path / "new")
    new = contents(tmp_path / "new") | {"notes.txt": b"mine"}

    for failing in range(1, 8):
        moves, killed = [], tmp_path / f"killed at {failing}"

        def move(source, target, moves=moves, failing=failing, killed=killed):
            moves.append(source)
            if len(moves) == failing:
                shutil.copytree(out, killed)
                raise OSError(errno.EACCES, "Held open")
            return replace(source, target)

        with monkeypatch.context() as patch, pytest.raises(InputError, match="Held open"):
            patch.setattr(Path, "replace", move)
            collection.export(out)
        assert contents(out) == earlier and len(list(out.iterdir())) == 4

        seen = contents(killed)
        assert seen.items() <= earlier.items() or seen.items() <= new.items()
        assert "catalogue.csv" not in seen or seen == earlier
        collection.export(killed)
        assert contents(killed) == new and len(list(killed.iterdir())) == 4


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path):
    command = [sys.executable, "-m", "heritage_retrieval", "add", "ล้านนา", "-c", tmp_path / "c"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "ล้านนา" in subprocess.run(command, env=environment, capture_output=True).stderr.decode()
