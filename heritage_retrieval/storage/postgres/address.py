"""Read a postgresql:// address. No message repeats one, since it may hold a password."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from heritage_retrieval.errors import InputError
from heritage_retrieval.files import typed_path

# With a bare @, / or ? in a password, libpq would take part of it for a host or database name.
_FORM = re.compile(r"(postgres(?:ql)?://(?:[^@/?]*@)?[^@?]*)(?:\?([^@]*))?")
_FOLDER = "folder="


@dataclass(frozen=True)
class Address:
    shown: str
    """The user, host, port and database alone."""
    folder: Path | None
    parameters: dict[str, str] = field(repr=False)


def parse_address(text: str) -> Address:
    """Raises `InputError`, which never quotes the address, since it may hold a password."""
    if form := _FORM.fullmatch(text):
        options = (form[2] or "").split("&")
        folders = [unquote(o.removeprefix(_FOLDER)) for o in options if o.startswith(_FOLDER)]
        others = "&".join(option for option in options if not option.startswith(_FOLDER))
        with suppress(psycopg.Error, UnicodeError):  # These quote the address.
            given = {k: str(v) for k, v in conninfo_to_dict(f"{form[1]}?{others}").items()}
            if re.fullmatch("[0-9,]*", given.get("port", "")) and all(folders):
                return Address(_shown(given), typed_path(folders[-1]) if folders else None, given)
    raise InputError(
        "The collection's address cannot be read. Write it as postgresql://USER@HOST:PORT/DATABASE"
        "?folder=SHARED_FOLDER. Put a password in PGPASSWORD or ~/.pgpass, or else percent-encode "
        "every @ / ? & and % in it."
    )


def _shown(given: dict[str, str]) -> str:
    user, host, port, name = (
        quote(given.get(key, ""), safe=",") for key in ("user", "host", "port", "dbname")
    )
    return f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{name}"
