"""Look styles up by the names that people type."""

from collections.abc import Mapping

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import name_key, printable, suggestion, tidy
from heritage_retrieval.storage.store import Store

_LISTED = 30


def by_key(styles: Mapping[int, str]) -> dict[str, int]:
    return {name_key(name): style for style, name in styles.items()}


def former_names(store: Store, at: int) -> dict[str, int]:
    """Map the keys of names that living styles had, and that none has now, to those styles."""
    styles = store.styles(at)
    ever = {name_key(name): style for style, name in store.names_ever(at) if style in styles}
    taken = by_key(styles)
    return {key: style for key, style in ever.items() if key not in taken}


def find_style(styles: Mapping[int, str], name: str) -> int:
    style = by_key(styles).get(name_key(name))
    if style is None:
        names = sorted(styles.values())
        listed = f"The styles are: {', '.join(names)}." if 0 < len(names) <= _LISTED else ""
        raise InputError(
            f"There is no style '{printable(name)}'.{suggestion(name, names)} "
            f"{listed or '`heritage status` lists the styles.'}"
        )
    return style


def valid_name(name: str) -> str:
    if not tidy(name):
        raise InputError("A style's name cannot be empty.")
    return tidy(name)
