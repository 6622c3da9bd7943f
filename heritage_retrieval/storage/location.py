"""Open what --collection names: a folder, or the address of a database."""

import os
import re

from heritage_retrieval.extras import missing_extra
from heritage_retrieval.files import typed_path
from heritage_retrieval.storage.storage import Storage

# Mistyped addresses count too. Taken for a folder, one would show its password in every message.
_ADDRESS = re.compile(r"\s*(postgres(ql)?:|[a-z][\w+:.-]+://)|.*\bpassword=", re.I)


def is_address(location: str) -> bool:
    return bool(_ADDRESS.match(location))


def open_storage(location: str | os.PathLike[str]) -> Storage:
    """Neither connects nor creates anything yet."""
    if not is_address(os.fspath(location)):
        return Storage(typed_path(location))
    try:
        from heritage_retrieval.storage.postgres.storage import SharedStorage
    except ImportError as error:
        raise missing_extra("postgres", "A collection in PostgreSQL") from error
    return SharedStorage(os.fspath(location))
