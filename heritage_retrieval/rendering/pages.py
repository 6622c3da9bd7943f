"""Self-contained HTML pages: no script, no link to another file, users' text always escaped."""

from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import jinja2
from markupsafe import Markup

from heritage_retrieval.images.preview import thumbnail_uri
from heritage_retrieval.names import percent_number, printable
from heritage_retrieval.outputs import writing

THUMBNAIL_SIDE = 360


def render(template: str, /, **context: Any) -> Markup:
    """Fill a file from `templates/`. A whole page extends `base.html`."""
    return Markup(TEMPLATES.get_template(template).render(context))


def write_text(path: Path, text: str) -> Path:
    """Write UTF-8, creating the folder if needed, and return `path`."""
    return write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> Path:
    """Write a file, creating the folder if needed, and return `path`."""
    with writing(path) as file:
        file.write(content)
    return path


def percent(fraction: float | None) -> str:
    """Return 0.925 as "92.5", and a dash for what cannot be measured."""
    return "\N{EN DASH}" if fraction is None else percent_number(fraction)


def _file_name(path: str) -> str:
    # Windows paths split at both kinds of slash, and a collection may come from either system.
    return PureWindowsPath(path).name


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("heritage_retrieval.rendering"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    percent=percent,
    thumbnail=partial(thumbnail_uri, side=THUMBNAIL_SIDE),
    file_name=_file_name,
    thousands="{:,}".format,
)
