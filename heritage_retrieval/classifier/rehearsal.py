"""Rehearse meeting new monuments, by judging a collection's photos without their own monument.

Another view or a crop makes a photo look far more familiar than one of a new monument is. Sites
say which photos show one monument, but may be missing or wrong. So the photos of a style that are
much more alike than photos of different styles also count as one monument, as do chains of them.
That is too rough to report an accuracy with, but enough to tell how strange a new one looks.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.head import on_scale, usual_spread
from heritage_retrieval.classifier.ridge import LARGE_GROUP, Ridge

_DRAWN = 1024
_POOL = 8192
"""A larger collection is represented by an even sample of about this many photos."""
_RUNS, _RUN = 32, 256
"""That sample splits up a monument's views, so runs of photos that were added together join it."""
_BUDGET, _LARGEST_SITE, _FEW_MONUMENTS = 2048, 4096, 16
"""Leaving out costs time for each photo. `_BUDGET` are left out, or more for a few monuments."""
_TYPICAL = 256
"""For a large head, so many of the drawn photos tell how close other styles are."""
_SAME_MONUMENT = 0.7
"""The least likeness at which two photos are linked. See `on_scale`."""
_CLOSER = 0.25
"""Linked photos are also this much closer than a typical photo is to the nearest other style."""


class Rehearsal(NamedTuple):
    """How n photos fared without their monuments. There may be none."""

    scores: Floats
    """Shape (n, n_styles), not yet boosted."""
    truth: Ints
    nearest: Floats
    """Each photo's cosine to the nearest photo that remained."""
    rival: Floats
    """Each photo's cosine to the nearest photo of another style, or -1."""
    remaining: Floats
    """The share of each photo's style that remained, above 0 and below 1."""
    monuments: int
    """How many different monuments the n photos show."""
    distinct: int
    """How many monuments the collection seems to show, at least."""
    unrelated: float
    """The cosine between the collection's photos and pictures of something else."""
    spread: float
    """The mean cosine distance between two photos of one style."""


def rehearse(ridge: Ridge, unseen: Ints, sites: Ints, stranger: Floats | None) -> Rehearsal:
    """Try a sample of the positions `unseen`. The arguments are those of `calibrated_head`."""
    pool, drawn = _sample(ridge, unseen)
    vectors, columns = ridge.examples.vectors_at(pool), ridge.columns[pool]
    own = np.searchsorted(pool, drawn)
    unrelated = 0.0 if stranger is None else float(vectors.mean(axis=0) @ stranger)
    cosines, rival = (
        np.empty((len(own), len(pool)), vectors.dtype),
        np.empty(len(own), vectors.dtype),
    )

    def compare(numbers: Ints) -> None:
        cosines[numbers] = rows = vectors[own[numbers]] @ vectors.T
        rival[numbers] = rows.max(axis=1, where=columns[own[numbers], None] != columns, initial=-1)

    compare(typical := np.arange(len(own))[: _TYPICAL if ridge.anchors is None else None])
    linked_from = _linked_from(rival[typical], unrelated)
    chains = _chains(vectors, columns, ridge.examples.rows[pool], linked_from)
    left_out = _monuments(ridge, drawn, [pool[chains == chain] for chain in chains[own]], sites)
    compare(np.setdiff1d(np.array(list(left_out), np.intp), typical))
    asked, groups = drawn[list(left_out)], list(left_out.values())
    truth = ridge.columns[asked]
    nearest = [cosines[n][~np.isin(pool, group)].max(initial=-1) for n, group in left_out.items()]
    gone = [(ridge.columns[group] == true).sum() for group, true in zip(groups, truth, strict=True)]
    return Rehearsal(
        scores=ridge.scores_without(asked, groups),
        truth=truth,
        nearest=np.array(nearest),
        rival=rival[list(left_out)],
        remaining=1 - np.array(gone) / ridge.counts[truth],
        monuments=len({group.tobytes() for group in groups}),
        distinct=len(np.unique(chains)),
        unrelated=unrelated,
        spread=_spread(vectors, columns, own, unrelated),
    )


def _sample(ridge: Ridge, unseen: Ints) -> tuple[Ints, Ints]:
    """Return the positions to compare with, sorted, and those among them to try, shuffled."""
    size = len(ridge.columns)
    pool = np.arange(0, size, max(1, size // _POOL))
    if len(pool) < size:
        as_added = np.argsort(ridge.examples.rows)
        runs = np.concatenate([part[:_RUN] for part in np.array_split(as_added, _RUNS)])
        pool, unseen = np.union1d(pool, runs), np.intersect1d(unseen, runs)
    return pool, np.random.default_rng(0).permutation(unseen)[:_DRAWN]


def _linked_from(rival: Floats, unrelated: float) -> float:
    """Return the cosine from which two photos of one style are taken to show one monument."""
    typical = float(np.median(rival)) if len(rival) else -1
    return max(on_scale(_SAME_MONUMENT, unrelated), typical + _CLOSER * (1 - typical))


def _chains(vectors: Floats, columns: Ints, rows: Ints, linked_from: float) -> Ints:
    """Give each photo a number that it shares with those that a chain of links leads to."""
    chains, order = np.empty(len(columns), np.intp), np.lexsort((rows, columns))
    count = 0
    for style in np.split(order, np.flatnonzero(np.diff(columns[order])) + 1):
        for part in np.array_split(style, -(-len(style) // LARGE_GROUP)):
            photos = vectors[part]
            found, numbers = connected_components(
                csr_array(photos @ photos.T >= linked_from), directed=False
            )
            chains[part] = count + numbers
            count += found
    return chains


def _monuments(ridge: Ridge, drawn: Ints, chains: list[Ints], sites: Ints) -> dict[int, Ints]:
    """Return the positions to leave out for the nth drawn photo, for as many as time allows.

    That is its chain and its site, or else whichever leaves something of its style. A photo is
    passed over if neither does.
    """
    sited = np.flatnonzero(np.isin(sites, sites[drawn]) & (sites > 0))
    codes, paid = sites[sited], np.zeros(len(sites), bool)
    left_out, spent, monuments = dict[int, Ints](), 0, 0
    for number, (photo, chain) in enumerate(zip(drawn, chains, strict=True)):
        enough = spent >= (_BUDGET if monuments >= _FEW_MONUMENTS else _LARGEST_SITE)
        if enough and not paid[photo]:
            continue
        column, site = ridge.columns[photo], sited[codes == sites[photo]]
        choices = (
            [np.union1d(chain, site), site, chain] if 0 < len(site) <= _LARGEST_SITE else [chain]
        )
        usable = [g for g in choices if (ridge.columns[g] == column).sum() < ridge.counts[column]]
        if not usable:
            continue
        unpaid = int((~paid[usable[0]]).sum())
        if enough and unpaid:
            continue
        left_out[number], paid[usable[0]] = usable[0], True
        spent, monuments = spent + unpaid, monuments + bool(unpaid)
    return left_out


def _spread(vectors: Floats, columns: Ints, sample: Ints, unrelated: float) -> float:
    """Return the mean cosine distance from a photo of the sample to the others of its style."""
    total, pairs = 0.0, 0
    for column in np.unique(columns[sample]):
        style, asked = vectors[columns == column], vectors[sample[columns[sample] == column]]
        total += asked.sum(axis=0, dtype=float) @ style.sum(axis=0, dtype=float)
        total -= np.square(asked).sum(dtype=float)
        pairs += len(asked) * (len(style) - 1)
    return float(1 - total / pairs) if pairs else usual_spread(unrelated)
