"""Fetch CIFAR's archives through torchvision, when the user asks for it."""

import socket
from http.client import HTTPException
from pathlib import Path

from torchvision.datasets import CIFAR10, CIFAR100
from torchvision.datasets.utils import check_integrity, download_and_extract_archive

from heritage_retrieval.errors import InputError

_SETS = {"cifar10": CIFAR10, "cifar100": CIFAR100}
_SILENT_SECONDS = 30


def fetch_cifar(name: str, folder: Path) -> Path:
    """Return the unpacked set in `folder`. An intact archive lying there saves the download."""
    kind, folder = _SETS[name], folder.expanduser()
    unpacked = folder / kind.base_folder
    files = [*kind.train_list, *kind.test_list, (kind.meta["filename"], kind.meta["md5"])]
    if all(check_integrity(unpacked / file, md5) for file, md5 in files):
        return unpacked
    usual = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_SILENT_SECONDS)  # torchvision would wait for ever.
    try:
        download_and_extract_archive(kind.url, folder, filename=kind.filename, md5=kind.tgz_md5)
    except (OSError, HTTPException, RuntimeError) as error:
        raise InputError(
            f"Could not download {name} ({error}). Fetch {kind.url} some other way, "
            f"save it as {folder / kind.filename}, and run this command again."
        ) from error
    finally:
        socket.setdefaulttimeout(usual)
    return unpacked
