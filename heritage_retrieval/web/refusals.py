"""The one shape of an error: JSON for programs, and a plain page for a person at a browser."""

from dataclasses import dataclass
from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Heritage retrieval</title>
<main><h1>This page cannot be shown</h1><p>{message}</p></main>
</html>
"""


@dataclass(frozen=True)
class Refusal:
    detail: str
    """The cause and the remedy."""


def refusal(request: Request, status: int, message: str) -> Response:
    for_program = request.scope["path"].startswith("/api/")
    if not for_program and "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(_PAGE.format(message=escape(message)), status)
    return JSONResponse({"detail": message}, status)
