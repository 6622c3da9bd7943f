"""Put the routes together, and turn errors into messages and HTTP statuses."""

import logging
from importlib.metadata import version
from mimetypes import add_type
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from heritage_retrieval.api import Location
from heritage_retrieval.api.workbench import Workbench
from heritage_retrieval.errors import HeritageError, InputError, PhotoError, StaleError
from heritage_retrieval.names import valid_text
from heritage_retrieval.viewer import NoSuchPhoto, Viewer
from heritage_retrieval.web.answering import answering_routes
from heritage_retrieval.web.changing import changing_routes
from heritage_retrieval.web.curating import curating_routes
from heritage_retrieval.web.guard import Access, Guard
from heritage_retrieval.web.history import history_routes
from heritage_retrieval.web.jobs import Jobs, report_progress, report_share
from heritage_retrieval.web.learning import learning_routes
from heritage_retrieval.web.limit import BodyLimit
from heritage_retrieval.web.mapping import mapping_routes
from heritage_retrieval.web.publishing import publishing_routes
from heritage_retrieval.web.refusals import Refusal, refusal
from heritage_retrieval.web.searching import searching_routes
from heritage_retrieval.web.surveying import surveying_routes

_STATIC = Path(__file__).parent / "static"
_LOCAL = Access()
_FAULTS = 10


def create_app(
    path: Location | None,
    *,
    access: Access = _LOCAL,
    read_only: bool = False,
    max_upload_mb: int = 200,
) -> FastAPI:
    if access.origins and not read_only:
        raise InputError("Other sites may use only a server for visitors. Add --read-only.")
    collection = Workbench(path, progress=report_share if read_only else report_progress)
    if read_only:
        collection.status()  # Visitors could do nothing about a missing collection.
    app = _app(collection, read_only, max_upload_mb)
    if not read_only:
        app.mount("/visitor", _app(Workbench(path, progress=report_share), True, max_upload_mb))
    app.add_middleware(BodyLimit, megabytes=max_upload_mb)
    app.add_middleware(Guard, access=access)
    if access.origins:
        app.add_middleware(CORSMiddleware, access.origins, ["GET", "POST"], ["Authorization"])
    return app


def _app(collection: Workbench, read_only: bool, max_upload_mb: int) -> FastAPI:
    """A curator's server holds a visitor's too, so that a preview is the very thing."""
    viewer = Viewer(collection, public=read_only)

    def describe(error: Exception) -> str:
        if isinstance(error, PhotoError):
            return f"This photo cannot be used: {error}."
        message = valid_text(str(error))
        if not isinstance(error, HeritageError):
            return "Something went wrong. Whoever runs the server can see what."
        location = valid_text(collection.location)
        if isinstance(error, InputError | StaleError) and location not in message:
            return message
        logging.getLogger(__name__).error(message)  # Its remedy may need a terminal.
        return "The collection cannot be searched just now." if read_only else message

    def failed(request: Request, error: Exception) -> Response:
        statuses = {NoSuchPhoto: 404, InputError: 400, HeritageError: 409, Exception: 500}
        status = next(status for kind, status in statuses.items() if isinstance(error, kind))
        return refusal(request, status, describe(error))

    app = FastAPI(
        title="Heritage retrieval",
        version=version("heritage-retrieval"),
        docs_url=None,  # FastAPI's documentation pages load from a CDN.
        redoc_url=None,
        responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.exception_handler(HeritageError)(failed)
    app.exception_handler(500)(failed)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_unserved)
    jobs = Jobs(describe)
    app.include_router(searching_routes(viewer, jobs, max_upload_mb))
    if not read_only:
        app.include_router(curating_routes(viewer, jobs))
        app.include_router(history_routes(viewer))
        app.include_router(mapping_routes(viewer))
        app.include_router(changing_routes(collection, viewer))
        app.include_router(learning_routes(collection, jobs))
        app.include_router(surveying_routes(viewer, jobs))
        app.include_router(answering_routes(viewer, jobs))
        app.include_router(publishing_routes(collection, viewer))

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    add_type("text/javascript", ".js")  # The Windows registry may say otherwise.
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def _invalid(request: Request, error: RequestValidationError) -> Response:
    faults = (f"{fault['loc'][-1]}: {_plain(fault)}." for fault in error.errors()[:_FAULTS])
    return refusal(request, 422, valid_text("\n".join(faults)))


def _plain(fault: dict[str, Any]) -> str:
    is_hash = fault["type"] == "string_pattern_mismatch"
    return "This names no photo, and may have been cut off" if is_hash else str(fault["msg"])


def _unserved(request: Request, error: HTTPException) -> Response:
    unknown = "There is nothing at this address. It may have been cut off when it was copied."
    message = unknown if error.detail == "Not Found" else error.detail
    response = refusal(request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response
