"""Results as the routes give them: all text is valid, and no file of the server is named."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import StringConstraints

from heritage_retrieval.curation.review import Kind, Question
from heritage_retrieval.images.regions import Box
from heritage_retrieval.names import valid_text
from heritage_retrieval.results.answers import Answer, Guess, Match, Page, Photo

Hash = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class ShownPhoto:
    sha256: str
    style: str | None
    path: str | None
    """Where the original was last seen. Visitors get None."""
    fields: dict[str, str]
    metadata: dict[str, str]
    similarity: float | None = None
    score: float | None = None
    region: Box | None = None
    distance: float | None = None

    @classmethod
    def of(cls, photo: Photo) -> Self:
        path = valid_text(photo.path) or None
        record = (photo.sha256, photo.style, path, photo.fields, dict(photo.metadata))
        if isinstance(photo, Match):
            return cls(*record, photo.similarity, photo.score, photo.region, photo.distance)
        return cls(*record)


@dataclass(frozen=True)
class ShownAnswer:
    revision: int
    style: str | None
    styles: list[Guess]
    matches: list[ShownPhoto]

    @classmethod
    def of(cls, answer: Answer) -> Self:
        matches = [ShownPhoto.of(match) for match in answer.matches]
        return cls(answer.revision, answer.style, answer.styles, matches)


@dataclass(frozen=True)
class ShownPage:
    total: int
    photos: list[ShownPhoto]

    @classmethod
    def of(cls, page: Page) -> Self:
        return cls(page.total, [ShownPhoto.of(photo) for photo in page.photos])


@dataclass(frozen=True)
class ShownQuestion:
    key: str
    kind: Kind
    photo: ShownPhoto
    suggested: str | None
    probability: float | None
    other: ShownPhoto | None

    @classmethod
    def of(cls, asked: Question) -> Self:
        photo = ShownPhoto.of(asked.photo)
        other = ShownPhoto.of(asked.other) if asked.other else None
        return cls(asked.key, asked.kind, photo, asked.suggested, asked.probability, other)


def shown_outcome(outcome: dict[str, Any]) -> dict[str, Any]:
    """Take the JSON of an `Added`, whose file names may hold bytes that are not UTF-8."""
    skipped = [{key: valid_text(text) for key, text in file.items()} for file in outcome["skipped"]]
    return outcome | {"skipped": skipped, "notes": list(map(valid_text, outcome["notes"]))}
