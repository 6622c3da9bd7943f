"""The routes that show curators the whole collection."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query

from heritage_retrieval.curation.tsne_map import Point
from heritage_retrieval.results import Change
from heritage_retrieval.results.answers import Original
from heritage_retrieval.viewer import Viewer
from heritage_retrieval.web.records import Hash, ShownPage, ShownQuestion, shown_outcome

_Start = Annotated[int, Query(ge=0)]
_Count = Annotated[int, Query(ge=1, le=1000)]


def curating_routes(viewer: Viewer) -> APIRouter:
    routes, collection = APIRouter(prefix="/api", tags=["curate"]), viewer.collection

    @routes.get("/history")
    def history() -> list[Change]:
        return collection.history()

    @routes.get("/history/{revision}")
    def outcome(revision: Annotated[int, Path(ge=0, lt=2**31)]) -> dict[str, Any]:
        """The result of the `add` or `register` that made a revision, with its receipt."""
        stored = collection.outcome(revision)
        if stored is None:
            raise HTTPException(404, "No receipt was kept for this change.")
        return shown_outcome(stored)

    @routes.get("/photos")
    def photos(style: str | None = None, start: _Start = 0, count: _Count = 60) -> ShownPage:
        """The photos of a style, or those without one."""
        return ShownPage.of(viewer.photos(style, start, count))

    @routes.get("/photos/{sha256}/original")
    def original(sha256: Hash) -> Original | None:
        """The size of a photo's file, or null if that is offline."""
        return viewer.original(sha256)

    @routes.get("/map", name="map")
    def points() -> list[Point]:
        return viewer.map()

    @routes.get("/report")
    def report() -> dict[str, Any]:
        """What `heritage report --json` prints."""
        return viewer.report().to_json()

    @routes.get("/report/cell")
    def cell(true: str, predicted: str, start: _Start = 0, count: _Count = 60) -> ShownPage:
        """The photos of one style that were named as another."""
        return ShownPage.of(viewer.confused(true, predicted, start, count))

    @routes.get("/review")
    def questions() -> list[ShownQuestion]:
        return [ShownQuestion.of(question) for question in viewer.questions()]

    return routes
