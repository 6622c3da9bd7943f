"""The routes for curators: everything that lists or changes the collection."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, UploadFile
from pydantic import BaseModel, Field

from heritage_retrieval.changes.expectations import Expected
from heritage_retrieval.curation.tsne_map import Point
from heritage_retrieval.names import valid_text
from heritage_retrieval.results import Added, Change
from heritage_retrieval.results.answers import Original
from heritage_retrieval.viewer import Viewer
from heritage_retrieval.web.jobs import Job, Jobs
from heritage_retrieval.web.records import ShownPage, ShownQuestion
from heritage_retrieval.web.searching import HASH

_Name = Annotated[str, Body(embed=True, max_length=200)]
_Revision = Annotated[int, Field(ge=0, lt=2**31)]
_Hash = Annotated[str, Field(pattern=HASH)]
_Hashes = Annotated[list[_Hash], Body(embed=True, min_length=1)]
_Keys = Annotated[list[Annotated[str, Field(max_length=64)]], Body(embed=True, min_length=1)]
_Start = Annotated[int, Query(ge=0)]


class Expectation(BaseModel, extra="forbid"):
    """What the sender has seen. If the collection is no longer so, the change is refused."""

    photos: dict[_Hash, str | None] = Field({}, description="Each photo's style, or null for none")
    styles: list[str] = Field([], description="Styles that exist")
    new_styles: list[str] = Field([], description="Names that no style has")

    def record(self) -> Expected:
        return Expected(**dict(self))


_Expect = Annotated[Expectation, Body(embed=True)]
_ANYTHING = Expectation.model_validate({})


@dataclass(frozen=True)
class Upload:
    key: str


def curating_routes(viewer: Viewer, jobs: Jobs) -> APIRouter:
    routes, collection = APIRouter(prefix="/api", tags=["curate"]), viewer.collection

    def learn(title: str, keys: list[str], work: Callable[[list[Path]], Added]) -> Job:
        paths = [collection.kept(key) for key in keys]
        return jobs.start("learn", title, lambda: _valid_outcome(work(paths).to_json()))

    @routes.post("/uploads")
    def upload(photo: UploadFile) -> Upload:
        """Keep an original inside the collection. Its key goes to `register` or `add`."""
        return Upload(collection.keep(photo.filename or "", photo.file.read()))

    @routes.post("/register", status_code=202)
    def register(style: _Name, uploads: _Keys, expect: _Expect = _ANYTHING) -> Job:
        """Learn a new style. The job's result has the receipt, and the revision to undo."""
        work = partial(collection.register, style, expect=expect.record())
        return learn(f"Registering {style}", uploads, work)

    @routes.post("/add", status_code=202)
    def add(uploads: _Keys, style: _Name = "", expect: _Expect = _ANYTHING) -> Job:
        """Add photos to a style, or with no style."""
        title = f"Adding to {style}" if style else "Adding photos"
        return learn(title, uploads, partial(collection.extend, style, expect=expect.record()))

    @routes.post("/undo")
    def undo(revision: Annotated[int | None, Body(embed=True)] = None) -> Change:
        """Take back the last change. With `revision`, only if it is that one."""
        return collection.undo(revision)

    @routes.post("/relabel")
    def relabel(photos: _Hashes, style: _Name, expect: _Expect = _ANYTHING) -> Change:
        return collection.relabel(photos, to=style, expect=expect.record())

    @routes.post("/remove")
    def remove(photos: _Hashes, expect: _Expect = _ANYTHING) -> Change:
        return collection.remove(photos, expect=expect.record())

    @routes.post("/rename")
    def rename(old: _Name, new: _Name, expect: _Expect = _ANYTHING) -> Change:
        return collection.rename(old, new, expect=expect.record())

    @routes.get("/history")
    def history() -> list[Change]:
        return collection.history()

    @routes.get("/history/{revision}")
    def outcome(revision: _Revision) -> dict[str, Any]:
        """The result of the `add` or `register` that made a revision, with its receipt."""
        stored = collection.outcome(revision)
        if stored is None:
            raise HTTPException(404, "No receipt was kept for this change.")
        return _valid_outcome(stored)

    @routes.get("/photos")
    def photos(style: str | None = None, start: _Start = 0) -> ShownPage:
        """Sixty photos of a style, or of those without one."""
        return ShownPage.of(viewer.photos(style, start))

    @routes.get("/photos/{sha256}/original")
    def original(sha256: _Hash) -> Original | None:
        """The size of a photo's file, or null if that is offline."""
        return viewer.original(sha256)

    @routes.get("/map", name="map")
    def plane() -> list[Point]:
        return viewer.map()

    @routes.get("/report")
    def report() -> dict[str, Any]:
        """What `heritage report --json` prints."""
        return viewer.report().to_json()

    @routes.get("/report/cell")
    def cell(true: str, predicted: str, start: _Start = 0) -> ShownPage:
        """Sixty photos of one style that were named as another."""
        return ShownPage.of(viewer.confused(true, predicted, start))

    @routes.get("/review")
    def questions() -> list[ShownQuestion]:
        return [ShownQuestion.of(question) for question in viewer.questions()]

    @routes.post("/review/{key}")
    def dismiss(
        key: str, dismissed: Annotated[bool, Body(embed=True)] = True, expect: _Expect = _ANYTHING
    ) -> Change:
        """Record that a question needs no change, or open it again."""
        return collection.dismiss(key, dismissed, expect=expect.record())

    return routes


def _valid_outcome(outcome: dict[str, Any]) -> dict[str, Any]:
    """A file's name may hold bytes that are not UTF-8."""
    skipped = [{key: valid_text(text) for key, text in file.items()} for file in outcome["skipped"]]
    return outcome | {"skipped": skipped, "notes": list(map(valid_text, outcome["notes"]))}
