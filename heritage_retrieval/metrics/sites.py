"""Count evidence in sites, since many views of one monument say little more than one does."""

from dataclasses import dataclass

import numpy as np

from heritage_retrieval.arrays import Floats, Ints, Mask
from heritage_retrieval.metrics.intervals import proportion


@dataclass(frozen=True)
class SiteAccuracy:
    """The share of some photos that were named correctly, from 0 to 1."""

    accuracy: float
    interval: list[float]
    """The low and high ends of its 95% interval."""
    sites: int
    """The sites that the photos show. A photo without a site counts as one."""
    photos: int


def site_accuracy(right: Mask, sites: Ints) -> SiteAccuracy | None:
    """Score photos, or return None if there are none. Both arrays have shape (n_photos,)."""
    estimate = proportion(int(right.sum()), len(right), evidence(sites))
    if estimate is None:
        return None
    count = len(np.unique(separated(sites)))
    return SiteAccuracy(estimate.value, [estimate.low, estimate.high], count, len(right))


def separated(sites: Ints) -> Ints:
    """Give each photo without a site, marked by 0, a negative number of its own."""
    return np.where(sites > 0, sites, -1 - np.arange(len(sites)))


def evidence(sites: Ints) -> float:
    """Return the number of independent photos that these are worth. Site 0 means none.

    Sites of m photos each are worth (Σm)² / Σm², which is Kish's effective sample size if the
    views of a site all fare alike. For sites of equal size, that is their number.
    """
    return float(evidence_by_style(sites, np.zeros(len(sites), np.intp), 1)[0])


def evidence_by_style(sites: Ints, styles: Ints, n_styles: int) -> Floats:
    """Return the `evidence` of each style's photos, shape (n_styles,), with 0 for no photos."""
    pairs = separated(sites).astype(np.int64) * n_styles + styles
    distinct, sizes = np.unique(pairs, return_counts=True)
    squares = np.bincount(distinct % max(n_styles, 1), sizes**2.0, minlength=n_styles)
    return np.bincount(styles, minlength=n_styles) ** 2.0 / np.maximum(squares, 1)
