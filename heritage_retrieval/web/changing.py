"""The routes that correct a collection."""

from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Body
from pydantic import Field

from heritage_retrieval.api.workbench import Workbench
from heritage_retrieval.results import Change
from heritage_retrieval.viewer import Viewer
from heritage_retrieval.web.asking import Asked, Name, Revision
from heritage_retrieval.web.records import Hash, shown_change
from heritage_retrieval.web.wording import Words


class Selection(Asked):
    photos: list[Hash] = Field([])
    styles: list[Name] = Field([], description="Every photo of these styles")


class Relabelling(Selection):
    style: Name | None = Field(description="Null takes the style off")


class Removing(Selection):
    heir: Hash | None = Field(None, description="A copy that takes the style over if it has none")


class Renaming(Asked):
    old: Name
    new: Name


class Siting(Asked):
    photos: list[Hash] = Field(min_length=1)
    site: Name | None = Field(description="Null takes the site off")


class Dismissing(Asked):
    dismissed: bool = True


def changing_routes(collection: Workbench, viewer: Viewer) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["change"])

    @routes.post("/undo")
    def undo(words: Words, revision: Annotated[Revision | None, Body(embed=True)] = None) -> Change:
        """Take back the last change. With `revision`, only if it is that one."""
        return shown_change(collection.undo(revision), words)

    @routes.post("/relabel")
    def relabel(asked: Relabelling, words: Words, afterwards: BackgroundTasks) -> Change:
        """Give photos a style, merge whole styles into one, or take the style off."""
        change = collection.relabel(
            asked.photos,
            styles=asked.styles,
            to=asked.style,
            clear=asked.style is None,
            expect=asked.expected,
        )
        afterwards.add_task(viewer.fit_head)
        return shown_change(change, words)

    @routes.post("/resite")
    def set_site(asked: Siting, words: Words, afterwards: BackgroundTasks) -> Change:
        """Say which monument photos show."""
        change = collection.set_site(asked.photos, asked.site, expect=asked.expected)
        afterwards.add_task(viewer.fit_head)
        return shown_change(change, words)

    @routes.post("/remove")
    def remove(asked: Removing, words: Words) -> Change:
        change = collection.remove(
            asked.photos, styles=asked.styles, heir=asked.heir, expect=asked.expected
        )
        return shown_change(change, words)

    @routes.post("/rename")
    def rename(asked: Renaming, words: Words) -> Change:
        return shown_change(collection.rename(asked.old, asked.new, expect=asked.expected), words)

    @routes.post("/review/{key}")
    def dismiss(key: str, words: Words, asked: Dismissing | None = None) -> Change:
        """Record that a question needs no change, or open it again."""
        asked = asked or Dismissing()
        return shown_change(collection.dismiss(key, asked.dismissed, expect=asked.expected), words)

    return routes
