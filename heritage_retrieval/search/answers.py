"""What a query returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heritage_retrieval.search.regions import Box
from heritage_retrieval.sources.fields import standard_fields

Heat = list[list[float]]
"""Rows of patches that cover a photo, from 0 to 1 for those that count most."""


@dataclass(frozen=True)
class Explanation:
    query: Heat
    match: Heat


@dataclass(frozen=True)
class Guess:
    style: str
    probability: float


@dataclass(frozen=True)
class Match:
    path: str
    """Where the original was last seen."""
    style: str | None
    similarity: float
    """The visual cosine, whatever the rank order."""
    sha256: str
    preview: Path
    metadata: Mapping[str, str]
    available: bool
    """Whether the original is still there; its drive may be offline."""
    score: float | None = None
    """How well the best part of the photo matches a crop."""
    region: Box | None = None
    """That part, in fractions of the photo."""
    explanation: Explanation | None = None
    distance: float | None = None
    """Between the two descriptors, if the query named a distance."""

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "style": self.style,
            "similarity": self.similarity,
            "sha256": self.sha256,
            "available": self.available,
            **standard_fields(self.metadata),
            "metadata": dict(self.metadata),
            **({"score": self.score, "region": list(self.region)} if self.region else {}),
            **({} if self.distance is None else {"distance": self.distance}),
            **({"explanation": vars(self.explanation)} if self.explanation else {}),
        }


@dataclass(frozen=True)
class Answer:
    query: str
    style: str | None
    """None when the photo is of no registered style."""
    styles: list[Guess]
    """Every style, the likeliest first."""
    matches: list[Match]
    crop: Box | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "style": self.style,
            "styles": [vars(guess) for guess in self.styles],
            "matches": [match.to_json() for match in self.matches],
        }
