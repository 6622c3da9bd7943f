"""Find the photos that contain something like a detail, and where.

Each photo's patch map is kept in a few bytes a patch. The detail's own map, shrunk to several
sizes, slides over it.
"""

import hashlib
from functools import cache, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.encoders.exported import Encoder
from heritage_retrieval.images.regions import Box
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.search.heat import Seen
from heritage_retrieval.search.probes import Probe
from heritage_retrieval.search.ranking import rank_by_look
from heritage_retrieval.search.side_index import SideIndex

_WIDTH = 128
_SCALE = 255
"""Brings a unit vector's components, which stay under a half, into the range of a byte."""
_SHORTLIST, _BLOCK = 100, 256
_SIZES = (0.2, 0.32, 0.5, 0.75, 1.0)
"""The sides at which a detail is looked for, as shares of a photo's."""
_PHOTO_SHAPES = (3 / 4, 4 / 3)
_WHOLE_SHARE = 0.25
_LEAST_WEIGHT = 0.2


def missing(gallery: Gallery) -> int:
    """Count the photos that `prepare` has yet to index."""
    return len(_index(gallery).missing(gallery.photos))


def prepare(gallery: Gallery, progress: Progress) -> SideIndex:
    """Return the index of patches, after describing the photos that it still lacks."""

    def describe(photo: Image.Image) -> NDArray:
        return (_narrow(gallery.encoder.patches(photo)) * _SCALE).round().clip(-127, 127)

    index = _index(gallery)
    index.fill(gallery.photos, describe, "Indexing photos for details", progress)
    return index


def find_detail(
    gallery: Gallery, detail: Seen, similarity: Probe, k: int, among: Ints, progress: Progress
) -> tuple[Ints, Floats, list[Box]]:
    """Return the best k positions, the score of each, and where in the photo it was reached.

    `similarity` gives the cosines between the detail's vector and the photos'.
    """
    maps = prepare(gallery, progress).values()
    if not len(among):
        return among, np.empty(0), []

    def blended(patch_cosines: Floats, positions: Ints) -> Floats:
        return (1 - _WHOLE_SHARE) * patch_cosines + _WHOLE_SHARE * similarity[positions]

    patches, weights = _narrow(detail.patches), _weights(detail)
    rough = _anywhere(_template(patches, weights, 3, 3), maps, gallery.photos[among])
    shortlist = among[rank_by_look(blended(rough, among), max(k, _SHORTLIST))]
    shapes = _shapes(len(patches), detail.tallness)
    templates = [_template(patches, weights, *shape) for shape in shapes]
    placed = [_best_place(templates, maps[photo]) for photo in gallery.photos[shortlist]]
    scores = blended(np.array([score for score, _ in placed]), shortlist)
    best = rank_by_look(scores, k)
    return shortlist[best], scores[best], [placed[place][1] for place in best]


def _anywhere(template: Floats, maps: NDArray, photos: Ints) -> Floats:
    """Score each photo by how well it matches every cell of the template, wherever that is."""
    cells, scores = template.reshape(-1, _WIDTH), []
    for start in range(0, len(photos), _BLOCK):
        block = maps[photos[start : start + _BLOCK]].astype(np.float32)
        cosines = cells @ block.reshape(-1, _WIDTH).T
        scores.append(cosines.reshape(len(cells), len(block), -1).max(axis=2).mean(axis=0))
    return np.concatenate(scores)


def _best_place(templates: list[Floats], stored: NDArray) -> tuple[float, Box]:
    grid, patches = len(stored), stored.reshape(-1, _WIDTH).astype(np.float32) / _SCALE
    places = []
    for template in templates:
        rows, columns = template.shape[:2]
        cosines = (template.reshape(-1, _WIDTH) @ patches.T).reshape(rows, columns, grid, grid)
        # Cell (i, j) of a template placed at (y, x) lies on patch (y + i, x + j).
        windows = np.lib.stride_tricks.sliding_window_view(cosines, (rows, columns), (2, 3))
        means = np.einsum("ijyxij->yx", windows) / (rows * columns)
        top, left = divmod(int(means.argmax()), means.shape[1])
        box = Box(left / grid, top / grid, columns / grid, rows / grid)
        places.append((min(1.0, float(means.max())), box))
    return max(places)


def _shapes(grid: int, tallness: float) -> list[tuple[int, int]]:
    """Return rows and columns for a detail in upright and wide photos, whose maps are square."""
    shapes = set()
    for size, photo in product(_SIZES, _PHOTO_SHAPES):
        stretch = (tallness * photo) ** 0.5
        rows, columns = (min(grid, max(3, round(grid * size * s))) for s in (stretch, 1 / stretch))
        shapes.add((rows, columns))
    return sorted(shapes | {(grid, grid)})


def _weights(detail: Seen) -> Floats:
    """Weigh the subject above its background, or a spire would find every empty sky."""
    agreement = detail.patches @ detail.summary
    above = (agreement - np.quantile(agreement, 0.2)).clip(0)
    return above / max(above.mean(), 1e-9) + _LEAST_WEIGHT


def _template(patches: Floats, weights: Floats, rows: int, columns: int) -> Floats:
    """Shrink a map to cells whose lengths are their weights, with a mean of 1."""
    down, across = (_averaging(len(patches), count) for count in (rows, columns))
    cells = np.einsum("ai,ij,ijc,bj->abc", down, weights, patches, across, optimize=True)
    shares = down @ weights @ across.T
    return (_unit(cells) * (shares / shares.mean())[..., None]).astype(np.float32)


def _averaging(before: int, after: int) -> Floats:
    """Return how much each of `after` equal spans overlaps each of `before`."""
    fine = np.repeat(np.eye(before, dtype=np.float32), after, axis=0)
    return fine.reshape(after, before, before).mean(axis=1)


def _narrow(patches: Floats) -> Floats:
    return _unit(patches @ _projection(patches.shape[-1]))


@cache
def _projection(channels: int) -> Floats:
    """Return the same orthogonal directions on every machine, so that nothing has to be fitted."""
    stream = hashlib.shake_128(b"details").digest(max(channels, _WIDTH) * _WIDTH)
    noise = np.frombuffer(stream, np.uint8).reshape(-1, _WIDTH) - 127.5
    directions, triangle = np.linalg.qr(noise)
    return (directions * np.sign(triangle.diagonal()))[:channels].astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def _index(gallery: Gallery) -> SideIndex:
    name = f"{gallery.revision.model}.details"
    return SideIndex(gallery, name, "i1", (*_grid(gallery.encoder), _WIDTH))


@lru_cache(maxsize=1)
def _grid(encoder: Encoder) -> tuple[int, ...]:
    return encoder.patches(Image.new("RGB", (1, 1))).shape[:2]
