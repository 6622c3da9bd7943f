"""Find the local file that a catalogue cell refers to. Nothing is ever downloaded."""

# A Path object for each row would cost more than the look-up.
# ruff: noqa: PTH100, PTH111, PTH118

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from heritage_retrieval.errors import InputError, PhotoError
from heritage_retrieval.sources.columns import names_photo
from heritage_retrieval.sources.folders import Walk
from heritage_retrieval.sources.locate import Spellings, existing, file_key

_URL = re.compile(r"([a-z][a-z0-9+.-]+)://[^/]*([^?#]*)", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\]|[a-zA-Z]:[/\\]")
_SPELT_BYTES = re.compile(r"\\x([89a-f][0-9a-f])")  # as `valid_text` writes them


class References:
    def __init__(self, folder: Path, photos: Path | None, exclude: Path | None) -> None:
        """Paths start from the catalogue's `folder` or from `photos`, where names are sought."""
        self._photos = existing(photos) if photos else None
        if self._photos and not Path(self._photos).is_dir():
            raise InputError(f"--photos names the file {photos}. Give the folder of the photos.")
        self._bases = [base for base in (self._photos, str(folder)) if base]
        self._exclude = exclude
        self._spellings = Spellings()

    def direct(self, cell: str) -> str | None:
        """Return the file that the cell leads to as a path."""
        typed = cell.strip().strip('"')  # Explorer's "Copy as path" adds the quotes
        raw_bytes = _SPELT_BYTES.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), cell)
        for spelling in dict.fromkeys([cell, raw_bytes, typed, typed.replace("\\", "/")]):
            for base in self._bases:
                path = os.path.abspath(os.path.join(base, os.path.expanduser(spelling)))
                if found := self._spellings.on_disk(path):
                    return found
        return None

    def expected(self, cell: str) -> str:
        """Return the absolute path that the cell would lead to, whether or not a file is there."""
        return os.path.abspath(os.path.join(self._bases[0], cell))

    def find(self, cell: str) -> str:
        """Return the file that a path, URL or file name means, or raise PhotoError."""
        url = _URL.match(cell)
        remote = url is not None and url[1].lower() != "file"
        path = unquote(url[2], errors="surrogateescape") if url else cell
        if not remote and (found := self.direct(re.sub("^/(?=[a-zA-Z]:)", "", path))):
            return found
        fits = self._by_name(path, remote) if names_photo(path) or not remote else []
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise PhotoError(
                f"{len(fits)} files have this name, such as {fits[0]} and {fits[1]}; "
                "give the path with its folder"
            )
        if remote:
            raise PhotoError(
                "a web address, not a local file, and nothing is downloaded; "
                "name the folder that holds the file with --photos"
            )
        raise PhotoError(
            f"no such file, starting from {self._bases[0]}; "
            "correct the path, or name the photos' folder with --photos"
        )

    def _by_name(self, path: str, remote: bool) -> list[str]:
        """Return files of that name, except where the folders on both sides disagree."""
        parts = _parts(path)
        name = parts[-1]
        if len(parts) > 1 and not (self._photos or _ABSOLUTE.match(path)):
            return []
        if remote and name not in self._files:  # a thumbnail is a JPEG whatever its original is
            name = name.rpartition(".")[0]
        by_folder = self._files.get(name, {})
        # Scans are often all called 001.jpg, so only those in a folder of that name are compared.
        folders = {"", parts[-2]} if len(parts) > 1 else by_folder
        files = [file for folder in sorted(folders) for file in by_folder.get(folder, ())]
        # Unless the user pointed here, a name alone does not tie a file to a path on another drive.
        least = 1 if self._photos or remote or len(parts) == 1 else 2
        fits = [
            file
            for file, own in files
            if len(own) >= least and all(map(str.__eq__, own[-2::-1], parts[-2::-1]))
        ]
        return fits or [file for some in by_folder.values() for file, _ in some] if remote else fits

    @cached_property
    def _files(self) -> dict[str, dict[str, list[tuple[str, list[str]]]]]:
        """Each file and its path in the photo folder, by name (also without ending) and folder."""
        walk = Walk(self._exclude)
        walk.add(self._bases[0])
        files: dict[str, dict[str, list[tuple[str, list[str]]]]] = defaultdict(dict)
        for item in walk.listing.items:
            parts = _parts(item.path.removeprefix(self._bases[0]))
            for name in {parts[-1], parts[-1].rpartition(".")[0]}:
                files[name].setdefault("".join(parts[-2:-1]), []).append((item.path, parts))
        return files


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]+", file_key(path).strip('"/\\'))
