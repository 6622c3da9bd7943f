"""Where uploaded originals lie inside a collection."""

from pathlib import Path, PureWindowsPath

FOLDER = "originals"
KEY_LENGTH = 16


def located(root: Path, sha256: str, path: str) -> str:
    """Return where an original lies now, which for an upload is wherever its collection is."""
    if FOLDER not in path:
        return path
    tail = PureWindowsPath(path).parts[-3:]  # Splits at the slashes of every system.
    return str(root.joinpath(*tail)) if tail[:2] == (FOLDER, sha256[:KEY_LENGTH]) else path
