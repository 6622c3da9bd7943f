import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from torchvision.datasets import CIFAR10

from heritage_retrieval.errors import InputError
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.download import fetch_cifar
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.progress import silent


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A stand-in for CIFAR-10's archive, on a local server."""
    served = tmp_path / "served"
    (served / CIFAR10.base_folder).mkdir(parents=True)
    (served / CIFAR10.base_folder / "batches.meta").write_bytes(b"names")
    shutil.make_archive(served / "cifar", "gztar", served, CIFAR10.base_folder)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    path = served / "cifar.tar.gz"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(CIFAR10, "url", f"http://127.0.0.1:{server.server_port}/{path.name}")
    monkeypatch.setattr(CIFAR10, "tgz_md5", hashlib.md5(path.read_bytes()).hexdigest())
    yield path
    server.shutdown()
    server.server_close()


def test_an_archive_is_fetched_and_unpacked(archive, tmp_path, capfd):
    assert (fetch_cifar("cifar10", tmp_path / "data") / "batches.meta").read_bytes() == b"names"
    assert not capfd.readouterr().out


def test_a_failed_download_says_where_to_put_the_archive_which_then_serves(archive, tmp_path):
    content, place = archive.read_bytes(), tmp_path / "data" / CIFAR10.filename
    archive.write_bytes(content[:-9])
    with pytest.raises(InputError, match="corrupted"):
        fetch_cifar("cifar10", place.parent)
    archive.unlink()
    with pytest.raises(InputError) as error:
        fetch_cifar("cifar10", place.parent)
    assert CIFAR10.url in str(error.value) and str(place) in str(error.value)
    place.write_bytes(content)
    assert (fetch_cifar("cifar10", place.parent) / "batches.meta").exists()


@pytest.mark.parametrize("name", ["absent", "."])
def test_missing_data_say_what_goes_where(name, tmp_path):
    with pytest.raises(InputError, match=r"CINIC-10.*--download cifar10"):
        load_dataset(tmp_path / name, load_study("transfer").protocol, silent)
