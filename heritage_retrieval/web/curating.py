"""The routes for curators: everything that lists or changes the collection."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, UploadFile
from pydantic import Field

from heritage_retrieval.curation.review import Question
from heritage_retrieval.curation.tsne_map import Point
from heritage_retrieval.names import valid_text
from heritage_retrieval.results import Added, Change
from heritage_retrieval.search.cards import Page
from heritage_retrieval.viewer import Viewer
from heritage_retrieval.web.jobs import Job, Jobs
from heritage_retrieval.web.searching import HASH

_Name = Annotated[str, Body(embed=True, max_length=200)]
_Hashes = Annotated[list[Annotated[str, Field(pattern=HASH)]], Body(embed=True, min_length=1)]
_Keys = Annotated[list[Annotated[str, Field(max_length=64)]], Body(embed=True, min_length=1)]
_Start = Annotated[int, Query(ge=0)]


@dataclass(frozen=True)
class Upload:
    key: str


def curating_routes(viewer: Viewer, jobs: Jobs) -> APIRouter:
    routes, collection = APIRouter(prefix="/api", tags=["curate"]), viewer.collection

    def learn(title: str, keys: list[str], work: Callable[[list[Path]], Added]) -> Job:
        paths = [collection.kept(key) for key in keys]

        def run() -> dict[str, Any]:
            added = work(paths)
            skipped = [
                {"path": valid_text(file.path), "reason": valid_text(file.reason)}
                for file in added.skipped
            ]
            revision = collection.status().revision if added.added else None
            return added.to_json() | {"skipped": skipped, "revision": revision}

        return jobs.start("learn", title, run)

    @routes.post("/uploads")
    def upload(photo: UploadFile) -> Upload:
        """Keep an original inside the collection. Its key goes to `register` or `add`."""
        return Upload(collection.keep(photo.filename or "", photo.file.read()))

    @routes.post("/register", status_code=202)
    def register(style: _Name, uploads: _Keys) -> Job:
        """Learn a new style. The job's result has the receipt, and the revision to undo."""
        return learn(f"Registering {style}", uploads, lambda p: collection.register(style, p))

    @routes.post("/add", status_code=202)
    def add(uploads: _Keys, style: _Name = "") -> Job:
        """Add photos to a style, or with no style."""
        title = f"Adding to {style}" if style else "Adding photos"
        return learn(title, uploads, lambda paths: collection.extend(style, paths))

    @routes.post("/undo")
    def undo(revision: Annotated[int | None, Body(embed=True)] = None) -> Change:
        """Take back the last change. With `revision`, only if it is that one."""
        return collection.undo(revision)

    @routes.post("/relabel")
    def relabel(photos: _Hashes, style: _Name) -> Change:
        return collection.relabel(photos, to=style)

    @routes.post("/remove")
    def remove(photos: _Hashes) -> Change:
        return collection.remove(photos)

    @routes.post("/rename")
    def rename(old: _Name, new: _Name) -> Change:
        return collection.rename(old, new)

    @routes.get("/history")
    def history() -> list[Change]:
        return collection.history()

    @routes.get("/photos")
    def photos(style: str | None = None, start: _Start = 0) -> Page:
        """Sixty photos of a style, or of those without one."""
        return viewer.photos(style, start)

    @routes.get("/map", name="map")
    def plane() -> list[Point]:
        return viewer.map()

    @routes.get("/report")
    def report() -> dict[str, Any]:
        """What `heritage report --json` prints."""
        return viewer.report().to_json()

    @routes.get("/report/cell")
    def cell(true: str, predicted: str, start: _Start = 0) -> Page:
        """Sixty photos of one style that were named as another."""
        return viewer.confused(true, predicted, start)

    @routes.get("/review")
    def questions() -> list[Question]:
        return viewer.questions()

    @routes.post("/review/{key}", status_code=204)
    def dismiss(key: str, dismissed: Annotated[bool, Body(embed=True)] = True) -> None:
        """Record that a question needs no change, or open it again."""
        viewer.dismiss(key, dismissed)

    return routes
