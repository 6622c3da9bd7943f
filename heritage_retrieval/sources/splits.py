"""Split photos so that one site never lies on both sides."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from heritage_retrieval.errors import InputError
from heritage_retrieval.sources.fields import column_value, key_of_site


def site_key(metadata: Mapping[str, str]) -> str | None:
    """Return a key shared by the photos of one site, or None for a photo without a site."""
    return key_of_site(column_value(metadata, "site") or "")


def site_groups(metadatas: Iterable[Mapping[str, str]]) -> NDArray[np.int64]:
    """Number the sites from 0, shape (n_photos,). A photo without a site is its own group."""
    numbers: dict[str | int, int] = {}
    keys = (site_key(metadata) or index for index, metadata in enumerate(metadatas))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def held_out(
    styles: Sequence[Hashable], groups: ArrayLike, share: float, seed: int
) -> NDArray[np.bool_]:
    """Mark about `share` of each style, in whole groups, shape (n_photos,).

    Every style keeps a photo unmarked, so a style that is all one group has none held out.
    """
    if not 0 < share < 1:
        raise InputError(f"The held-out share must lie between 0 and 1, not {share}.")
    members: dict[int, Counter[Hashable]] = defaultdict(Counter)
    for style, group in zip(styles, np.asarray(groups).tolist(), strict=True):
        members[group][style] += 1
    total, held = Counter(styles), Counter[Hashable]()
    order = np.random.default_rng(seed).permutation(sorted(members)).tolist()
    chosen = set()

    def helps(counts: Counter[Hashable]) -> bool:
        """Whether the group brings the squared error of the held counts down."""
        return sum(n * (2 * (share * total[s] - held[s]) - n) for s, n in counts.items()) > 0

    def opens(counts: Counter[Hashable]) -> bool:
        return any(not held[style] for style in counts)

    smallest_first = sorted(order, key=lambda group: members[group].total())
    for wanted, candidates in ((helps, order), (opens, smallest_first)):
        for group in candidates:
            counts = members[group]
            leaves_some = all(held[style] + n < total[style] for style, n in counts.items())
            if group not in chosen and leaves_some and wanted(counts):
                chosen.add(group)
                held.update(counts)
    return np.isin(groups, list(chosen))
