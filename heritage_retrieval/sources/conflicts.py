"""What to do when the copies of one photo disagree."""

from heritage_retrieval.names import name_key
from heritage_retrieval.sources.listing import Item, Skipped


def agreeing_on_style(items: list[Item], skipped: list[Skipped]) -> list[Item]:
    """Return the files of one photo, or skip them all if they give it several styles."""
    styles = {name_key(item.style): item for item in items if item.style}
    if len(styles) <= 1:
        return items
    places = " and ".join(f"'{item.style}' ({item.path})" for item in styles.values())
    reason = f"the same photo is listed under different styles: {places}; keep one"
    skipped.extend(Skipped(item.path, reason) for item in items)
    return []
