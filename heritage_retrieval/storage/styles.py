"""Look styles up by the names that people type."""

from collections.abc import Mapping

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import name_key, printable, suggestion, tidy
from heritage_retrieval.storage.store import Store

_LISTED = 30


def by_key(styles: Mapping[int, str]) -> dict[str, int]:
    """Of names from format 1 that differ only invisibly, the one without such signs has the key."""
    tidy_last = sorted(styles.items(), key=lambda pair: tidy(pair[1]) == pair[1])
    return {name_key(name): style for style, name in tidy_last}


def former_names(store: Store, at: int) -> dict[str, int]:
    """Map the keys of names that no style has now to the styles that those have become."""
    return renamed_styles(store, at) | merged_names(store, at)


def renamed_styles(store: Store, at: int) -> dict[str, int]:
    """Return the part of `former_names` that comes from renames."""
    styles = store.styles(at)
    ever = {name_key(name): style for style, name in store.names_ever(at) if style in styles}
    taken = by_key(styles)
    return {key: style for key, style in ever.items() if key not in taken}


def merged_names(store: Store, at: int) -> dict[str, int]:
    """Return the part of `former_names` that comes from merges."""
    styles, marks = store.styles(at), store.marks(at, "merged")
    taken = by_key(styles)
    return {key: int(to) for key, to in marks.items() if int(to) in styles and key not in taken}


def find_style(styles: Mapping[int, str], name: str) -> int:
    """Return the style's id, whatever the case or spacing, or raise `InputError`."""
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
