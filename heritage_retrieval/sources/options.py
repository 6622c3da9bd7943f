"""What a user can say about a catalogue that it does not say itself."""

from pathlib import Path
from typing import Literal, NamedTuple

NO_STYLE_COLUMN = "none"
Folders = Literal["style/site", "style", "site", "none"]
"""What the first and the second level of a folder's subfolders name."""


class CatalogueOptions(NamedTuple):
    """Messages name these as `--encoding`, `--path-column`, ... and `--column FIELD=HEADER`."""

    encoding: str | None = None
    path_column: str | None = None
    style_column: str | None = None
    """A header, or "none" to add the photos without styles, those in folders too."""
    photos: Path | None = None
    """Where to look for the file names in URLs and in paths that lead nowhere."""
    separator: str = "|"
    """What stands between several values in one cell."""
    columns: tuple[str, ...] = ()
    """Headers to read as standard fields, each as "FIELD=HEADER", such as "site=Temple"."""
    sheet: str | None = None
    """The sheet of a workbook that has several catalogues."""
