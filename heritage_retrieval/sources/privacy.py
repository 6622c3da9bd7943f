"""What a catalogue's cells say about whether a photo may be shown to the public."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from heritage_retrieval.names import name_key
from heritage_retrieval.sources.fields import term, terms

Kind = Literal["public", "private", "access"]

_COLUMNS: dict[Kind, tuple[str, ...]] = {
    "public": terms("public, is public, o:is_public, publish, published, visibility, เผยแพร่"),
    "private": terms("private, is private, restricted, confidential, sensitive"),
    "access": terms("access, access rights, status"),
}
_YES = {"1", "1.0", "true", "yes", "y", "x", "public", "published", "ใช่"}
_NO = {"0", "0.0", "false", "no", "n", "public", "ไม่", "ไม่ใช่"}
_CLOSED = re.compile("private|(?<!un)restricted|confidential|embargo|internal|no[tn]-?public")


@lru_cache(maxsize=4096)
def kind_of(header: str) -> Kind | None:
    """Tell what a column such as `Public? (Y/N)` asks, if it is about privacy."""
    name = term(re.sub(r"\?|\(.*\)", "", header))
    return next((kind for kind, names in _COLUMNS.items() if name in names), None)


def is_consent(header: str, cell: str) -> bool:
    return kind_of(header) == "public" and name_key(cell) in _YES


def denials(metadata: Mapping[str, str]) -> dict[str, str]:
    """Return the cells that keep a photo private. A mark that is not understood is one."""
    return {header: cell for header, cell in metadata.items() if _denies(header, cell)}


def _denies(header: str, cell: str) -> bool:
    match kind_of(header):
        case "public":
            return name_key(cell) not in _YES
        case "private":
            return name_key(cell) not in _NO
        case "access":
            return bool(_CLOSED.search(name_key(cell)))
    return False
