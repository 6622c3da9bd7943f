"""Results as the routes give them: all text is valid, and messages are worded for the reader."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from fastapi import Query, Response
from fastapi.responses import FileResponse
from pydantic import StringConstraints

from heritage_retrieval.curation.review import Kind, Question
from heritage_retrieval.images.regions import Box
from heritage_retrieval.names import valid_text
from heritage_retrieval.results import Change
from heritage_retrieval.results.answers import Answer, Guess, Match, Page, Photo
from heritage_retrieval.storage.originals import sent_from
from heritage_retrieval.viewer import NoSuchPhoto
from heritage_retrieval.web.jobs import Job
from heritage_retrieval.web.wording import Wording

Hash = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Start = Annotated[int, Query(ge=0, lt=2**31)]
Count = Annotated[int, Query(ge=1, le=1000)]
JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"application/octet-stream": {}}}}


@dataclass(frozen=True)
class ShownPhoto:
    sha256: str
    style: str | None
    path: str | None
    """Where the original was last seen. Visitors get None."""
    sent_from: str | None
    """The folder from which it was uploaded."""
    fields: dict[str, str]
    metadata: dict[str, str]
    by_model: bool
    """Whether the style is the model's label and no curator's."""
    similarity: float | None = None
    score: float | None = None
    region: Box | None = None
    distance: float | None = None

    @classmethod
    def of(cls, photo: Photo) -> Self:
        path = valid_text(photo.path) or None
        record = (
            photo.sha256,
            photo.style,
            path,
            sent_from(photo.path),
            photo.fields,
            dict(photo.metadata),
            photo.by_model,
        )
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


def shown_change(change: Change, words: Wording) -> Change:
    notes = tuple(words.say(valid_text(note)) for note in change.notes)
    return replace(change, summary=words.say(valid_text(change.summary)), notes=notes)


def shown_outcome(outcome: dict[str, Any], words: Wording) -> dict[str, Any]:
    """Take the JSON of an `Added`, whose file names may hold bytes that are not UTF-8."""
    skipped = [{key: valid_text(text) for key, text in file.items()} for file in outcome["skipped"]]
    notes = list(map(valid_text, outcome["notes"]))
    return words.document(outcome | {"skipped": skipped, "notes": notes})


def shown_outline(outline: dict[str, Any], words: Wording) -> dict[str, Any]:
    return shown_outcome(outline | {"skipped": [f._asdict() for f in outline["skipped"]]}, words)


def shown_job(job: Job, words: Wording) -> Job:
    worded = words.document({"title": job.title, "stage": job.stage, "error": job.error})
    return replace(job, **worded, result=job.result and shown_outcome(job.result, words))


def shown_preview(path: Path) -> FileResponse:
    if not path.is_file():
        raise NoSuchPhoto("This preview is missing.")
    return FileResponse(path, headers={"Cache-Control": "private, max-age=3600"})


def download(name: str, content: bytes) -> Response:
    saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=saved_as, media_type="application/octet-stream")
