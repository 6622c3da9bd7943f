"""The routes that prepare a survey: what to label, and which photos show one monument."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Query
from pydantic import BaseModel, Field

from heritage_retrieval.curation.audit import unlabelled_groups
from heritage_retrieval.curation.suggest import suggest
from heritage_retrieval.errors import StaleError
from heritage_retrieval.results import Change
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.viewer import Viewer
from heritage_retrieval.web.answering import CHANGED
from heritage_retrieval.web.asking import Key, Name
from heritage_retrieval.web.jobs import Job, Jobs, report_progress
from heritage_retrieval.web.proposing import Proposer
from heritage_retrieval.web.records import Hash, ShownPhoto, shown_change, shown_job
from heritage_retrieval.web.wording import Words

_SITES_AT_ONCE = 20


@dataclass(frozen=True)
class Suggested:
    photo: ShownPhoto
    guess: str | None


@dataclass(frozen=True)
class ProposedSite:
    key: str
    hashes: list[str]
    """The most typical first."""
    basis: list[str]
    joins: str | None


@dataclass(frozen=True)
class ProposedSites:
    keys: list[str]
    """Those of all proposals so far."""
    complete: bool
    """If not, the job will find more."""
    sites: list[ProposedSite]
    """The first twenty."""


class AcceptingSites(BaseModel):
    keys: list[Key] = Field(min_length=1)
    name: Name | None = Field(None, description="One site for them all. Else each is its own.")


def _groups(gallery: Gallery, most: int = 1000) -> list[list[str]]:
    found = unlabelled_groups(gallery, report_progress, most)
    return [[photo.sha256 for photo in group] for group in found]


def _more_groups(gallery: Gallery) -> list[list[str]]:
    return _groups(gallery, 5000)


def surveying_routes(viewer: Viewer, jobs: Jobs) -> APIRouter:
    routes, proposer = APIRouter(prefix="/api/survey", tags=["survey"]), Proposer()

    @routes.get("/suggestions")
    def suggestions(count: Annotated[int, Query(ge=1, le=500)] = 12) -> list[Suggested]:
        """The unlabelled photos whose labels would teach most."""
        prompts = suggest(viewer.curated(), count)
        return [Suggested(ShownPhoto.of(prompt.photo), prompt.guess) for prompt in prompts]

    @routes.get("/groups")
    def groups(more: bool = False) -> list[list[str]]:
        """The hashes of unlabelled photos that look alike, and unlike the known styles.

        They are sought among 1,000 photos, or with `more` among 5,000.
        """
        return viewer.once(_more_groups if more else _groups)

    @routes.post("/jobs/sites", status_code=202)
    def propose(words: Words) -> Job:
        """Work all proposals out."""

        def work() -> None:
            proposer.work_out(viewer.curated(), report_progress)

        return shown_job(jobs.join("sites", "Surveying", work), words)

    @routes.get("/sites")
    def proposed_sites(
        first: Annotated[Sequence[Key], Query(max_length=200)] = (), photo: Hash | None = None
    ) -> ProposedSites:
        """Photos without a site that seem to show one monument, as far as they are known.

        The proposals with the keys `first` lead, if they are still open. With `photo`, `sites` has
        only the one that holds it.
        """
        by_key, is_complete = proposer.listed(viewer.curated(), first)
        sites = (
            ProposedSite(
                key, [one.sha256 for one in proposal.photos], proposal.basis, proposal.joins
            )
            for key, proposal in by_key.items()
        )
        wanted = (site for site in sites if not photo or photo in site.hashes)
        return ProposedSites(list(by_key), is_complete, list(islice(wanted, _SITES_AT_ONCE)))

    @routes.post("/sites")
    def accept_sites(asked: AcceptingSites, words: Words, afterwards: BackgroundTasks) -> Change:
        if not (proposals := proposer.chosen(viewer.curated(), asked.keys)):
            raise StaleError(CHANGED)
        afterwards.add_task(viewer.fit_head)
        return shown_change(viewer.collection.accept_sites(proposals, asked.name), words)

    return routes
