"""Put the routes together, and turn errors into messages and HTTP statuses."""

import logging
from importlib.metadata import version
from mimetypes import add_type
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from heritage_retrieval.api import Collection, Location
from heritage_retrieval.errors import HeritageError, InputError, PhotoError
from heritage_retrieval.names import valid_text
from heritage_retrieval.viewer import NoSuchPhoto, Viewer
from heritage_retrieval.web.curating import curating_routes
from heritage_retrieval.web.guard import Access, Guard, refusal
from heritage_retrieval.web.jobs import Jobs, report_progress, report_share
from heritage_retrieval.web.limit import BodyLimit
from heritage_retrieval.web.searching import searching_routes

_STATIC = Path(__file__).parent / "static"
_LOCAL = Access()


def create_app(
    path: Location | None,
    *,
    access: Access = _LOCAL,
    read_only: bool = False,
    max_upload_mb: int = 200,
) -> FastAPI:
    collection = Collection(path, progress=report_share if read_only else report_progress)
    viewer = Viewer(collection, public=read_only)
    if read_only:
        collection.status()  # Visitors could do nothing about a missing collection.

    def describe(error: Exception) -> str:
        if isinstance(error, PhotoError):
            return f"This photo cannot be used: {error}."
        message = valid_text(str(error))
        if not isinstance(error, HeritageError):
            return "Something went wrong. The terminal of `heritage serve` shows what."
        if read_only and (
            not isinstance(error, InputError) or valid_text(collection.location) in message
        ):
            logging.getLogger(__name__).error(message)
            return "The collection cannot be searched just now."
        return message

    def failed(_: Request, error: Exception) -> Response:
        statuses = {NoSuchPhoto: 404, InputError: 400, HeritageError: 409, Exception: 500}
        return refusal(
            next(s for k, s in statuses.items() if isinstance(error, k)), describe(error)
        )

    def invalid(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, " ".join(f"{e['loc'][-1]}: {e['msg']}." for e in error.errors()))

    app = FastAPI(
        title="Heritage retrieval",
        version=version("heritage-retrieval"),
        docs_url=None,  # FastAPI's documentation pages load from a CDN.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.exception_handler(HeritageError)(failed)
    app.exception_handler(500)(failed)
    app.exception_handler(RequestValidationError)(invalid)
    jobs = Jobs(describe)
    app.include_router(searching_routes(viewer, jobs, max_upload_mb))
    if not read_only:
        app.include_router(curating_routes(viewer, jobs))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    add_type("text/javascript", ".js")  # The Windows registry may say otherwise.
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(BodyLimit, megabytes=max_upload_mb)
    app.add_middleware(Guard, access=access)
    return app
