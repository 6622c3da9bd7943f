"""Where uploaded and fetched originals lie inside a collection."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath

from heritage_retrieval.images.addresses import file_and_page
from heritage_retrieval.sources.remote import copies

FOLDER = "originals"
KEY_LENGTH = 16
SENT_FROM = ".folders"
"""In `FOLDER`, this has a text file for each upload that was sent from a folder."""


def located(root: Path, sha256: str, path: str) -> str:
    """Return where an original lies now, which for an upload or a download is in its collection."""
    if copies.FOLDER in path and copies.is_copy(parts := PureWindowsPath(path).parts[-4:]):
        here = str(root.joinpath(*parts))  # It may be another collection's, added from its export.
        return here if here == path or Path(here).exists() else path
    if FOLDER not in path:
        return path
    tail = PureWindowsPath(path).parts[-3:]  # Splits at the slashes of every system.
    here = str(root.joinpath(*tail))
    if tail[:2] == (FOLDER, sha256[:KEY_LENGTH]):
        return here
    # A later page has a hash of its own, so its file is known by lying here.
    file, page = file_and_page(here)
    return here if page and tail[0] == FOLDER and Path(file).exists() else path


def sent_from(path: str) -> str | None:
    """Return the sender's folders for an upload, with a "/" between them, if they are known."""
    place = Path(path).parent
    if place.parent.name == FOLDER:
        with suppress(OSError):
            return (place.parent / SENT_FROM / place.name).read_text("utf-8", "ignore")
    return None
