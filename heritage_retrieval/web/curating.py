"""The routes that show curators the whole collection."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Query, Response

from heritage_retrieval.curation.review import first_questions
from heritage_retrieval.results.answers import Original
from heritage_retrieval.viewer import Viewer
from heritage_retrieval.web.jobs import Job, Jobs
from heritage_retrieval.web.records import (
    FILE,
    Count,
    Hash,
    ShownPage,
    ShownPhoto,
    ShownQuestion,
    Start,
    download,
    shown_job,
)
from heritage_retrieval.web.wording import Words


@dataclass(frozen=True)
class LastReport:
    current: bool
    """Whether no change has come since."""
    report: dict[str, Any]


def curating_routes(viewer: Viewer, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["curate"])

    @routes.get("/photos")
    def photos(
        style: str | None = None,
        start: Start = 0,
        count: Count = 60,
        every: bool = False,
        where: Annotated[Sequence[str], Query(max_length=20)] = (),
    ) -> ShownPage:
        """The photos of a style, those without one, or `every` one. `where` is as in a search."""
        return ShownPage.of(viewer.photos(style, start, count, every=every, where=where))

    @routes.post("/photos")
    def listed(
        hashes: Annotated[list[Hash], Body(embed=True, max_length=1000)],
    ) -> list[ShownPhoto]:
        """The photos with these hashes, in that order, less those that have been removed."""
        gallery = viewer.curated()
        held = gallery.position_of(hashes)
        positions = np.array([held[sha256] for sha256 in hashes if sha256 in held], int)
        return [ShownPhoto.of(photo) for photo in gallery.photos_at(positions)]

    @routes.get("/photos/{sha256}/original")
    def original(sha256: Hash) -> Original | None:
        """The size of a photo's file, or null if that is offline."""
        return viewer.original(sha256)

    @routes.get("/photos/{sha256}/published")
    def published(sha256: Hash) -> bool:
        """Whether visitors see a photo."""
        return viewer.is_published(sha256)

    @routes.get("/report")
    def report(words: Words) -> dict[str, Any]:
        """What `heritage report --json` prints."""
        return words.document(viewer.report().to_json())

    @routes.get("/report/last")
    def last_report(words: Words) -> LastReport | None:
        """The report that this server last worked out, without waiting for a newer one."""
        if not (last := viewer.last_report):
            return None
        return LastReport(
            last[0] == viewer.curated().revision.id, words.document(last[1].to_json())
        )

    @routes.post("/report/job", status_code=202)
    def score(words: Words) -> Job:
        """Work the report out, for which `report` would keep you waiting."""

        def work() -> None:
            viewer.report()

        return shown_job(jobs.join("report", "Scoring photos", work), words)

    @routes.get("/report/cell")
    def cell(true: str, predicted: str, start: Start = 0, count: Count = 60) -> ShownPage:
        """The photos of one style that were named as another."""
        return ShownPage.of(viewer.confused(true, predicted, start, count))

    @routes.get("/report/download", response_class=Response, responses=FILE)
    def report_files(format: Literal["html", "zip"] = "html") -> Response:
        """The report as one page, or all the files of `heritage report --out`."""
        with TemporaryDirectory() as scratch:
            page, *others = viewer.report().write(Path(scratch, "report"))
            if format == "html":
                return download(page.name, page.read_bytes())
            with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for file in (page, *others):
                    archive.write(file, file.name)
        return download("report.zip", packed.getvalue())

    @routes.get("/review")
    def questions(first: bool = False) -> list[ShownQuestion]:
        """The open questions. With `first`, some that are found without the whole audit."""
        asked = viewer.once(first_questions) if first else viewer.questions()
        return [ShownQuestion.of(question) for question in asked]

    return routes
