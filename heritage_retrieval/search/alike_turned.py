"""Find the miniatures that are alike once one of them is turned, without comparing all pairs.

Each cell's centre stands in all eight ways. A miniature is turned so that it fits its centre, and
then lies as its copies in that cell do.
"""

from itertools import pairwise

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.images.miniature import WAVES, Miniature, is_mounted, waves_of
from heritage_retrieval.images.scans import TURNS, Turn, turned_waves
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.cells import PROBES, PRODUCTS, by_cell, cell_count, closest_cells
from heritage_retrieval.workers import in_spans

_COARSE, _COARSELY_ALIKE = 8, 0.8
"""The search goes by so many waves each way. From this cosine, all waves are compared."""
_ALIKE, _MANY, _MOUNTED_AMONG_MANY, _AMONG_MANY = 0.7, 30_000, 0.75, 0.85
"""Of unrelated pairs, about one in a million is alike in some turn, which among many photos is too
many to look at. A mount hides the edges, and so makes a copy less alike."""
_WAYS, _BLOCK, _STAGE = len(TURNS), 16_384, "Looking for turned copies"
Pair = tuple[int, int, Turn]


def alike_when_turned(miniatures: Miniature, asked: Ints, progress: Progress) -> list[Pair]:
    """Return (one, other, turn) where the first miniature, so turned, is much like the second.

    One of the two is among those `asked`. Pictures that lie the same way and are framed alike are
    left to the vectors.
    """
    mounted, found = is_mounted(miniatures), list[Ints]()
    visits, homes = _visits(miniatures, asked, progress)
    count = 1 + max(visits.max(initial=0), homes.max(initial=0)) // _WAYS
    residents, visitors = by_cell(homes // _WAYS, count), by_cell(visits // _WAYS, count)
    parts = [
        (part, slots)
        for members, slots in zip(residents, visitors, strict=True)
        for part in np.split(members, range(_BLOCK, len(members), _BLOCK))
        if len(part) and len(slots)
    ]

    def search(span: slice) -> None:
        members, slots = parts[span.start]
        guests, turns = asked[slots // visits.shape[1]], visits.take(slots) % _WAYS
        found.append(_in_cell(miniatures, mounted, members, homes[members] % _WAYS, guests, turns))

    in_spans(search, len(parts), 1, _STAGE, progress)
    ones, others = np.unique(np.sort(np.vstack([np.empty((0, 2), int), *found])), axis=0).T
    first, second = (_unit(miniatures[end], WAVES) for end in (ones, others))
    cosines = np.array([(turned_waves(first, turn) * second).sum(axis=(1, 2)) for turn in TURNS])
    least = np.where(mounted[ones] | mounted[others], _MOUNTED_AMONG_MANY, _AMONG_MANY)
    kept = (cosines.max(axis=0) > least) | (len(miniatures) < _MANY)
    kept &= (cosines.argmax(axis=0) > 0) | (mounted[ones] != mounted[others])
    turns = [TURNS[number] for number in cosines.argmax(axis=0)[kept]]
    return list(zip(ones[kept].tolist(), others[kept].tolist(), turns, strict=True))


def _visits(miniatures: Miniature, asked: Ints, progress: Progress) -> tuple[Ints, Ints]:
    """Return where those asked look, and where each miniature is: 8 * cell + turn."""
    count = cell_count(len(miniatures))
    if count == 1 or len(asked) <= count:  # To compare so few with all costs less than to sort.
        return np.tile(np.arange(_WAYS), (len(asked), 1)), np.zeros(len(miniatures), int)
    # The first photos by content hash are a fair sample.
    centres, size = _unit(miniatures[: count // 2], _COARSE), _COARSE**2
    ways = [turned_waves(centres, turn, back=True).reshape(-1, size) for turn in TURNS]
    coarse = waves_of(miniatures)[:, :_COARSE, :_COARSE].reshape(-1, size)
    every = np.stack(ways, axis=1).reshape(-1, size)
    cells = closest_cells(coarse, every, PROBES, "Sorting miniatures", progress)
    return cells[asked], cells[:, 0]


def _in_cell(
    miniatures: Miniature, mounted: Mask, members: Ints, ways: Ints, guests: Ints, turns: Ints
) -> Ints:
    """Pair each guest with its closest member of each kind, so that no burst hides a copy.

    A kind is a turn, with or without a mount.
    """
    kinds, found = 2 * ways + mounted[members], [np.empty((0, 2), int)]
    order = np.argsort(kinds, kind="stable")
    members, ways, kinds = members[order], ways[order], kinds[order]
    held, come = (_lying(miniatures[m], w, _COARSE) for m, w in ((members, ways), (guests, turns)))
    for start, stop in pairwise([*np.unique(kinds, return_index=True)[1], len(kinds)]):
        step = max(64, PRODUCTS // (stop - start))
        least = np.where(2 * turns + mounted[guests] == kinds[start], np.inf, _COARSELY_ALIKE)
        for first in range(0, len(guests), step):
            cosines = held[start:stop] @ come[first : first + step].T
            near = np.flatnonzero(cosines.max(axis=0) > least[first : first + step])
            found.append(np.column_stack([first + near, start + cosines[:, near].argmax(axis=0)]))
    who, whom = np.vstack(found).T
    one = _lying(miniatures[guests[who]], turns[who], WAVES)
    other = _lying(miniatures[members[whom]], ways[whom], WAVES)
    pairs = np.column_stack([guests[who], members[whom]])
    return np.asarray(pairs[((one * other).sum(axis=1) > _ALIKE) & (pairs[:, 0] != pairs[:, 1])])


def _lying(miniatures: Miniature, turns: Ints, side: int) -> Floats:
    """Return a unit vector for each miniature, given its own turn."""
    waves = _unit(miniatures, side)
    for number, turn in enumerate(TURNS[1:], 1):
        waves[turns == number] = turned_waves(waves[turns == number], turn)
    return waves.reshape(-1, side**2)


def _unit(miniatures: Miniature, side: int) -> Floats:
    waves = waves_of(miniatures)[:, :side, :side].astype(np.float32)
    waves /= np.sqrt(np.einsum("ijk,ijk->i", waves, waves)).clip(1)[:, None, None]
    return waves
