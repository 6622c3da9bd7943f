"""Originals that arrive as bytes. The collection holds the only copy, and never deletes it."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from heritage_retrieval.errors import CollectionError, InputError, PhotoError
from heritage_retrieval.files import UNFINISHED, replacing
from heritage_retrieval.images import formats
from heritage_retrieval.names import printable, tidy
from heritage_retrieval.storage.originals import FOLDER, KEY_LENGTH, SENT_FROM

_NAME_BYTES, _FOLDER_BYTES = 120, 1000
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
"""What some system refuses in a file name. The collection may be copied to any of them."""


class SentCatalogue(NamedTuple):
    name: str
    """The file's name as it was sent, after any folders with a "/" each."""
    content: bytes


def require_photo(content: bytes) -> None:
    """Raise `PhotoError` unless the first bytes are those of a known format."""
    if formats.format_of(content[: formats.HEAD_BYTES]) is None:
        raise PhotoError(formats.NOT_A_PHOTO if content else formats.EMPTY)


def keep(root: Path, name: str, content: bytes) -> str:
    """Store the bytes as they are, once, and return the key that `find` takes."""
    key = hashlib.sha256(content).hexdigest()[:KEY_LENGTH]
    if not _kept(root, key):
        try:
            if folder := "/".join(tidy(one) for one in re.split(r"[/\\]", name)[:-1]):
                with replacing(root / FOLDER / SENT_FROM / key) as file:
                    file.write(folder.encode()[-_FOLDER_BYTES:])
            with replacing(root / FOLDER / key / _file_name(name)) as file:
                file.write(content)
        except OSError as error:
            raise CollectionError(
                f"{root / FOLDER} could not be written ({error.strerror}). Make room or fix the "
                "permissions, then upload the photo again."
            ) from error
    return key


def find(root: Path, key: str) -> Path:
    """Return the file that was kept under `key`, or raise `InputError`."""
    found = re.fullmatch(f"[0-9a-f]{{{KEY_LENGTH}}}", key) and _kept(root, key)
    if not found:
        raise InputError(f"There is no upload '{printable(key)}'. Upload the photo again.")
    return found


def _kept(root: Path, key: str) -> Path | None:
    files = (root / FOLDER / key).glob("[!.]*")
    return min((path for path in files if path.suffix != UNFINISHED), default=None)


def _file_name(name: str) -> str:
    last = tidy(re.split(r"[/\\]", name)[-1]).encode()[-_NAME_BYTES:].decode(errors="ignore")
    return _FORBIDDEN.sub("_", last.replace(UNFINISHED, "_").strip(". ")) or "photo"
