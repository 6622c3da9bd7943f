"""The routes that change a collection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, UploadFile
from pydantic import BaseModel, Field

from heritage_retrieval.api import Collection
from heritage_retrieval.changes.batches import Batch, Upload
from heritage_retrieval.changes.expectations import Expected
from heritage_retrieval.results import Added, Change
from heritage_retrieval.sources.listing import Skipped
from heritage_retrieval.web.jobs import Job, Jobs
from heritage_retrieval.web.records import Hash, shown_outcome

_Name = Annotated[str, Field(max_length=200)]
_Key = Annotated[str, Field(max_length=64)]
_Text = Annotated[str, Field(max_length=2000)]


class Expectation(BaseModel, extra="forbid"):
    """What the sender has seen. If the collection is no longer so, the change is refused."""

    photos: dict[Hash, str | None] = Field({}, description="Each photo's style, or null for none")
    styles: list[str] = Field([], description="Styles that exist")
    new_styles: list[str] = Field([], description="Names that no style has")
    sizes: dict[str, int] = Field({}, description="The number of photos in each of these styles")
    questions: list[_Key] = Field([], description="The keys of review questions that are open")
    revision: int | None = Field(None, ge=0, lt=2**31, description="When the styles were seen")


class Asked(BaseModel):
    expect: Expectation | None = None

    @property
    def expected(self) -> Expected:
        return Expected(**dict(self.expect or {}))


class SentFile(BaseModel):
    key: _Key
    name: _Text = Field("", description="What the receipt calls it")
    style: _Name = Field("", description="Its own style, if the request gives none")
    site: _Name = ""


class RefusedFile(BaseModel):
    path: _Text
    reason: _Text


class Adding(Asked):
    uploads: list[_Key | SentFile] = Field(min_length=1)
    style: _Name = ""
    refused: list[RefusedFile] = Field([], description="Files for the receipt to list as skipped")

    @property
    def batch(self) -> Batch:
        uploads = [Upload(f) if isinstance(f, str) else Upload(**dict(f)) for f in self.uploads]
        return Batch(uploads, [Skipped(file.path, file.reason) for file in self.refused])


class Registering(Adding):
    style: _Name


class Selection(Asked):
    photos: list[Hash] = []
    styles: list[_Name] = Field([], description="Every photo of these styles")


class Relabelling(Selection):
    style: _Name | None = Field(description="Null takes the style off")


class Removing(Selection):
    heir: Hash | None = Field(None, description="A copy that takes the style over if it has none")


class Renaming(Asked):
    old: _Name
    new: _Name


class Dismissing(Asked):
    dismissed: bool = True


@dataclass(frozen=True)
class Kept:
    key: str


def changing_routes(collection: Collection, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["change"])

    def learn(title: str, asked: Adding, method: Callable[..., Added]) -> Job:
        for file in asked.batch.uploads:
            collection.kept(file.key)  # A wrong key is refused at once, and not by a job.

        def work() -> dict[str, object]:
            return shown_outcome(method(asked.style, asked.batch, expect=asked.expected).to_json())

        return jobs.start("learn", title, work)

    @routes.post("/uploads")
    def upload(photo: UploadFile) -> Kept:
        """Keep an original inside the collection. Its key goes to `register` or `add`."""
        return Kept(collection.keep(photo.filename or "", photo.file.read()))

    @routes.post("/register", status_code=202)
    def register(asked: Registering) -> Job:
        """Learn a new style. The job's result has the receipt, and the revision to undo."""
        return learn(f"Registering {asked.style}", asked, collection.register)

    @routes.post("/add", status_code=202)
    def add(asked: Adding) -> Job:
        """Add photos to one style, to each one's own, or with no style."""
        title = f"Adding to {asked.style}" if asked.style else "Adding photos"
        return learn(title, asked, collection.extend)

    @routes.post("/undo")
    def undo(revision: Annotated[int | None, Body(embed=True)] = None) -> Change:
        """Take back the last change. With `revision`, only if it is that one."""
        return collection.undo(revision)

    @routes.post("/relabel")
    def relabel(asked: Relabelling) -> Change:
        """Give photos a style, merge whole styles into one, or take the style off."""
        return collection.relabel(
            asked.photos,
            styles=asked.styles,
            to=asked.style,
            clear=asked.style is None,
            expect=asked.expected,
        )

    @routes.post("/remove")
    def remove(asked: Removing) -> Change:
        return collection.remove(
            asked.photos, styles=asked.styles, heir=asked.heir, expect=asked.expected
        )

    @routes.post("/rename")
    def rename(asked: Renaming) -> Change:
        return collection.rename(asked.old, asked.new, expect=asked.expected)

    @routes.post("/review/{key}")
    def dismiss(key: str, asked: Dismissing | None = None) -> Change:
        """Record that a question needs no change, or open it again."""
        asked = asked or Dismissing()
        return collection.dismiss(key, asked.dismissed, expect=asked.expected)

    return routes
