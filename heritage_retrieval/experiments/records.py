"""The JSON files that hold finished work."""

import json
from pathlib import Path
from typing import Any

from heritage_retrieval.files import replacing

Json = dict[str, Any]


def write_json(path: Path, document: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(document, ensure_ascii=False, indent=1, allow_nan=False).encode())


def read_json(path: Path) -> Any:
    """Return None for a file that is absent or damaged, so that its work is done again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
