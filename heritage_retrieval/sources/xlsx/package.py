"""Stream the XML parts of a workbook, and stop one that unfolds far beyond its size.

openpyxl makes an object for every cell in a merged or linked range, and its streaming mode
reports neither merges nor links.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.rows import MAX_BYTES, check_size

_CHUNK = 1 << 16
_MAX_DEPTH = 50


class Allowance:
    """How much of one thing a workbook may hold."""

    def __init__(self, limit: int, things: str) -> None:
        self._limit, self._things, self._spent = limit, things, 0

    def spend(self, amount: int) -> None:
        self._spent += amount
        if self._spent > self._limit:
            raise InputError(
                f"it unfolds past the limit of {self._limit:,} {self._things} for a workbook of "
                "its size. Copy the rows in use to a new workbook, or save it as CSV UTF-8."
            )


class Relation(NamedTuple):
    kind: str
    target: str
    """The name of a part, or for a hyperlink its address."""


class Package:
    def __init__(self, content: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._names = {name.lower(): name for name in self._archive.namelist()}
        self.characters = Allowance(min(MAX_BYTES, 5_000_000 + 200 * len(content)), "characters")
        self.cells = Allowance(1_000_000 + 10 * len(content), "cells")
        self._bytes = Allowance(min(MAX_BYTES, 30_000_000 + 200 * len(content)), "bytes")
        self._tags = Allowance(300_000 + 4 * len(content), "XML tags")

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._names

    def elements(self, part: str, *wanted: str) -> Iterator[Element]:
        """Yield each element of a `wanted` name as it ends. Names lose their prefixes."""
        member = self._archive.getinfo(self._names[part.lower()])
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("Excel does not compress so")  # zipfile unpacks these without limit.
        check_size(member.file_size)
        self._bytes.spend(member.file_size)
        picker = _Picker(wanted, self._tags)
        with self._archive.open(member) as file:
            # Growing chunks keep expat from scanning one huge tag over and over.
            while chunk := file.read(_CHUNK + file.tell() - max(0, picker.parser.CurrentByteIndex)):
                picker.parser.Parse(chunk)
                yield from picker.found
                picker.found.clear()
        picker.parser.Parse(b"", True)
        yield from picker.found

    def relations(self, part: str) -> dict[str, Relation]:
        """Return what a part refers to, by identifier. The package itself is the part ""."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        found = {}
        for element in self.elements(listing, "Relationship") if listing in self else ():
            kind, target = posixpath.basename(element.get("Type", "")), element.get("Target", "")
            if kind != "hyperlink":
                target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            found[element.get("Id", "")] = Relation(kind, target)
        return found


def related(element: Element) -> str:
    """Return the identifier in an element's `r:id`, whatever its prefix."""
    return next((value for name, value in element.items() if name.endswith(":id")), "")


class _Picker:
    """Builds the wanted elements and forgets the rest."""

    def __init__(self, wanted: tuple[str, ...], tags: Allowance) -> None:
        self.found: list[Element] = []
        self._wanted, self._tags = wanted, tags
        self._builder: TreeBuilder | None = None
        self._depth = self._picked_depth = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.StartDoctypeDeclHandler = self._refuse_entities

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._tags.spend(1)
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise ValueError(f"its XML nests past the limit of {_MAX_DEPTH} levels")
        name = name.rpartition(":")[2]
        if self._builder is None and name in self._wanted:
            self._builder, self._picked_depth = TreeBuilder(), self._depth
        if self._builder is not None:
            self._builder.start(name, attributes)

    def _end(self, name: str) -> None:
        if self._builder is not None:
            element = self._builder.end(name.rpartition(":")[2])
            if self._depth == self._picked_depth:
                self.found.append(element)
                self._builder = None
        self._depth -= 1

    def _text(self, text: str) -> None:
        if self._builder is not None:
            self._builder.data(text)

    def _refuse_entities(self, *_: object) -> None:
        raise ValueError("its XML declares a document type, which no spreadsheet writes")
