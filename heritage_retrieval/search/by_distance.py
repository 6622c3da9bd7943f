"""Rank a collection of colour or texture descriptors by a chosen distance. Always exact."""

from typing import get_args

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.encoders.classical.distances import Distance, distances_between
from heritage_retrieval.encoders.presets import DESCRIPTORS
from heritage_retrieval.errors import InputError
from heritage_retrieval.names import printable
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.ranking import rank_by_look, rank_by_style


def valid_distance(gallery: Gallery, distance: Distance) -> Distance:
    if distance not in (known := get_args(Distance)):
        raise InputError(
            f"There is no distance '{printable(str(distance))}'. Use one of {', '.join(known)}."
        )
    if not gallery.encoder.card.descriptor:
        raise InputError(
            f"A distance can be chosen only with the encoders {', '.join(DESCRIPTORS)}. "
            "Leave it out, or change the encoder with `heritage rebuild --encoder`."
        )
    return distance


def closest(
    gallery: Gallery,
    vector: Floats,
    distance: Distance,
    k: int,
    among: Ints,
    probabilities: Floats | None,
) -> tuple[Ints, Floats]:
    """Return the first k positions and their distances; by style, if given `probabilities`."""
    photos = gallery.photos[among]
    apart = distances_between(vector, gallery.table, distance)[photos]
    closeness = 1 / (1 + apart.astype(np.float64))
    if probabilities is None:
        order = rank_by_look(closeness, k)
    else:
        copies = (gallery.table @ vector)[photos] >= gallery.near_copy
        near_copy = closeness[copies].min(initial=np.inf)
        order = rank_by_style(closeness, gallery.columns[among], probabilities, k, near_copy)
    return among[order], apart[order]
