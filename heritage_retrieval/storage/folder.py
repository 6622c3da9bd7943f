"""Where each of a collection's files lies."""

from pathlib import Path
from typing import NamedTuple

from heritage_retrieval.sources.remote import copies


class Folder(NamedTuple):
    """A collection's own folder, or the one that the users of a database share."""

    root: Path

    @property
    def previews(self) -> Path:
        return self.root / "previews"

    @property
    def miniatures(self) -> Path:
        return self.root / "miniatures.bin"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def heads(self) -> Path:
        return self.root / "heads"

    @property
    def training(self) -> Path:
        return self.root / "training"

    @property
    def vectors(self) -> Path:
        return self.root / "vectors"

    @property
    def uploads(self) -> Path:
        return self.root / "originals"

    @property
    def downloads(self) -> Path:
        return self.root / copies.FOLDER

    def preview(self, sha256: str) -> Path:
        return self.root.joinpath("previews", sha256[:2], f"{sha256}.jpg")

    def head_file(self, head: int) -> Path:
        return self.heads / f"{head}.npz"
