"""The optional parts of the install, and the pip command that adds each."""

import json
import sys
from importlib.util import find_spec
from typing import Literal

from heritage_retrieval.errors import InputError

Extra = Literal["train", "experiments", "notebook", "postgres", "cluster"]

_PACKAGE = "heritage-retrieval"
_TRAINING = ("torch", "pytorch_lightning", "pytorch_metric_learning", "timm", "transformers")
_MODULES: dict[Extra, tuple[str, ...]] = {
    "train": _TRAINING,
    "experiments": (*_TRAINING, "avalanche", "kornia", "pandas", "sklearn", "tabulate"),
    "notebook": ("pandas",),
    "postgres": ("psycopg", "pgvector"),
    "cluster": ("ray", "pyarrow"),
}


def has_extra(extra: Extra) -> bool:
    """Tell whether the extra is installed, without importing any of it."""
    return all(find_spec(module) for module in _MODULES[extra])


def require_extra(extra: Extra, purpose: str) -> None:
    """Raise `InputError` with the pip command, unless the extra is installed.

    `purpose` opens the message, as in "Training with adlfig".
    """
    if not has_extra(extra):
        raise missing_extra(extra, purpose)


def missing_extra(extra: Extra, purpose: str) -> InputError:
    """Return the error of `require_extra`, for an import that has already failed."""
    return InputError(
        f"{purpose} needs the `{extra}` extra. Install it with:\n{pip_command(extra)}"
    )


def pip_command(extra: Extra) -> str:
    """Return the command that adds the extra to this Python, from where the package came."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {_requirement(extra)}"


def _requirement(extra: Extra) -> str:
    """The package is on no index, so its name alone would not do. Installers record its origin."""
    from importlib.metadata import distributions

    records = (found.read_text("direct_url.json") for found in distributions(name=_PACKAGE))
    record = next(filter(None, records), None)
    if record is None:
        return f'".[{extra}]"'
    origin = json.loads(record)
    url = origin["url"]
    if origin.get("dir_info", {}).get("editable"):
        return f'-e "{url}[{extra}]"'
    if repository := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # Older pips want a host after git+.
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    return f'"{_PACKAGE}[{extra}] @ {url}"'
