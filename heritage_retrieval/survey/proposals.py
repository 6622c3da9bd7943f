"""Propose sites for the photos that have none."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.errors import InputError
from heritage_retrieval.names import printable
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.results.sites import Proposal, Proposals
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.survey.geometry import Links
from heritage_retrieval.survey.grouping import CLUES, Group, groups_of
from heritage_retrieval.survey.recognise import SURE, site_odds
from heritage_retrieval.survey.site_scores import SiteScorer, by_site
from heritage_retrieval.workers import batches

_ASKED = 12
"""So many of a group's photos are compared with the recorded sites."""
_GROUPS_AT_ONCE = 64
_FIRST, _FIRST_AMONG, _FIRST_TRIED, _FIRST_SLICES = 3, 400, 12, 3
"""For the first proposals, so many groups are tried in each slice of so many photos."""
_UNRECORDED = 0.3
"""A group that scores less than this for every recorded site joins none. See `Scores`."""


class _Candidate(NamedTuple):
    group: Group
    positions: Ints
    """The most typical first."""
    asked: Floats
    """The vectors to compare with the recorded sites."""
    nearby: int
    """The site that was recorded at its place, or 0."""

    def proposal(self, scorer: SiteScorer, recognised: int = 0) -> Proposal:
        basis = self.group.basis | ({"position"} if self.nearby else set())
        return Proposal(
            photos=scorer.gallery.photos_at(self.positions),
            basis=[clue for clue in CLUES if clue in basis],
            joins=scorer.names[self.nearby or recognised] or None,
            by_looks=self.group.by_looks,
        )


def propose_sites(gallery: Gallery, progress: Progress, clues: Sequence[str] = CLUES) -> Proposals:
    """Group the photos without a site. Groups that a curator has dismissed are left out."""
    if unknown := set(clues) - set(CLUES):
        raise InputError(f"--from takes {', '.join(CLUES)}, not '{printable(min(unknown))}'.")
    if not len(loose := without_site(gallery)):
        return Proposals()
    groups = groups_of(gallery, loose, clues, links := Links(gallery), progress)
    links.save()
    scorer, proposals = SiteScorer(gallery), list[Proposal]()
    for batch in batches(groups, "Comparing with recorded sites", progress, _GROUPS_AT_ONCE):
        for candidate in _candidates(scorer, batch):
            is_asked = "pictures" in clues and len(scorer.recorded) and not candidate.nearby
            proposals.append(
                candidate.proposal(scorer, _recognised(scorer, candidate.asked) if is_asked else 0)
            )
    dismissed = gallery.store.marks(gallery.revision.id, "dismissed")
    kept = (proposal for proposal in proposals if proposal.key not in dismissed)
    return Proposals(sorted(kept, key=lambda proposal: -len(proposal.photos)))


def first_proposals(gallery: Gallery) -> list[Proposal]:
    """Return a few proposals at once, from the oldest photos that have no site.

    `propose_sites` may find more photos for each. It takes seconds to learn which scores mean a
    recorded site, so a group that might show one is left out.
    """
    loose, scorer = without_site(gallery), SiteScorer(gallery)
    loose = loose[np.argsort(gallery.photos[loose])]
    dismissals = gallery.store.marks(gallery.revision.id, "dismissed").values()
    doubted = [int(photo) for photos in dismissals for photo in photos.split()]

    def is_settled(candidate: _Candidate) -> bool:
        if candidate.nearby or not len(scorer.recorded):
            return True
        return bool(by_site(list(scorer.scores(candidate.asked)))[1].mean(0).max() < _UNRECORDED)

    for start in range(0, len(loose), _FIRST_AMONG)[:_FIRST_SLICES]:
        groups = groups_of(gallery, loose[start : start + _FIRST_AMONG], CLUES, None, silent)
        groups = [
            one for one in groups if not np.isin(gallery.photos[one.positions], doubted).any()
        ]
        groups.sort(key=lambda group: -len(group.positions))
        settled = filter(is_settled, _candidates(scorer, groups[:_FIRST_TRIED]))
        if found := [one.proposal(scorer) for one in islice(settled, _FIRST)]:
            return found
    return []


def without_site(gallery: Gallery) -> Ints:
    return np.flatnonzero(gallery.catalogue.monuments.codes == 0)


def _candidates(scorer: SiteScorer, groups: Sequence[Group]) -> Iterator[_Candidate]:
    """A photo by itself is proposed only for the site at which it was taken."""
    for group in groups:
        sites = scorer.sites_at(group.places)
        nearby = int(np.bincount(sites, sites > 0).argmax())
        if nearby or len(group.positions) > 1:
            vectors = scorer.gallery.vectors(group.positions)
            typical = np.argsort(-vectors @ vectors.mean(axis=0), kind="stable")
            yield _Candidate(group, group.positions[typical], vectors[typical[:_ASKED]], nearby)


def _recognised(scorer: SiteScorer, vectors: Floats) -> int:
    sites, table = by_site(list(scorer.scores(vectors)))
    odds = site_odds(table, scorer)
    return int(sites[odds.argmax()]) if odds.max() >= SURE else 0
