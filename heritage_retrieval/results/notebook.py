"""Pictures for a notebook: self-contained HTML, in which users' text stays text."""

from collections.abc import Iterable

from markupsafe import Markup

from heritage_retrieval.images.decode import PhotoSource
from heritage_retrieval.images.preview import thumbnail_uri
from heritage_retrieval.names import printable

_SIDE = 200
_FIGURE = Markup(
    '<figure style="margin:0;width:{side}px;overflow-wrap:anywhere">{image}'
    "<figcaption><b>{title}</b><br>{caption}</figcaption></figure>"
)
_IMAGE = Markup('<img src="{}" alt="" style="width:{side}px;height:{side}px;object-fit:contain">')
# Notebooks would otherwise typeset what lies between two dollar signs.
_ROW = Markup(
    '<div class="tex2jax_ignore mathjax_ignore" '
    'style="display:flex;flex-wrap:wrap;gap:8px;margin-bottom:16px">{}</div>'
)


def figure(photo: PhotoSource | None, title: str, caption: str) -> Markup:
    """A photo that cannot be read leaves its words alone."""
    uri = thumbnail_uri(photo, _SIDE)
    image = _IMAGE.format(uri, side=_SIDE) if uri else ""
    return _FIGURE.format(
        side=_SIDE, image=image, title=printable(title), caption=printable(caption)
    )


def row(figures: Iterable[Markup]) -> str:
    return str(_ROW.format(Markup().join(figures)))
