"""Give each photo of a large gallery a close partner, from short vectors that fit in memory."""

from functools import cached_property

import numpy as np

from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.progress import Progress
from heritage_retrieval.search.cells import PROBES, PRODUCTS, by_cell, cell_count, closest_cells
from heritage_retrieval.storage.snapshot import Snapshot
from heritage_retrieval.workers import in_spans

_SKETCH, _SAMPLE, _BLOCK = 64, 2000, 2048


class Partners:
    """Nothing is worked out until it is asked for. A photo without a partner gets -1."""

    def __init__(self, snapshot: Snapshot, progress: Progress) -> None:
        self._snapshot, self._progress = snapshot, progress

    @cached_property
    def among_all(self) -> tuple[Ints, Floats]:
        """Each position's partner, and the cosine of their sketches."""
        everything = np.arange(len(self._snapshot.photos))
        return self._closest(everything, everything)

    def labelled(self, positions: Ints) -> Ints:
        """Return a partner that has a style for each of these."""
        partners = self.among_all[0][positions]
        if (lacking := (partners < 0) | (self._snapshot.columns[partners] < 0)).any():
            partners[lacking], _ = self._closest(positions[lacking], self._snapshot.labelled)
        return partners

    @cached_property
    def _sketches(self) -> Floats:
        """The vectors along their main axes. Of two joined networks, the first tells copies."""
        snapshot, card = self._snapshot, self._snapshot.encoder.card
        length, order = card.dimension - card.partner, snapshot.stored_order
        # The first photos by content hash are a fair sample, here and as centres.
        sample = snapshot.vectors(np.arange(min(len(order), _SAMPLE)))[:, :length]
        axes = np.linalg.eigh(sample.T @ sample)[1][:, -_SKETCH:].copy()
        sketches = np.empty((len(order), axes.shape[1]), np.float32)

        def fill(span: slice) -> None:
            part = snapshot.vectors(order[span])[:, :length] @ axes
            sketches[order[span]] = part / np.linalg.norm(part, axis=1, keepdims=True).clip(1e-9)

        in_spans(fill, len(order), _BLOCK, "Reading vectors", self._progress)
        return sketches

    @cached_property
    def _cells(self) -> Ints:
        centres = self._sketches[: cell_count(len(self._sketches))]
        return closest_cells(self._sketches, centres, PROBES, "Sorting photos", self._progress)

    def _closest(self, asked: Ints, among: Ints) -> tuple[Ints, Floats]:
        sketches, count, visits = self._sketches, cell_count(len(self._cells)), self._cells[asked]
        residents, visitors = by_cell(self._cells[among, 0], count), by_cell(visits, count)
        partners, best = np.full(visits.shape, -1, np.int32), np.full(visits.shape, -1, np.float32)

        def search(span: slice) -> None:
            members, waiting = among[residents[span.start]], visitors[span.start]
            if not len(members):
                return
            columns, step = sketches[members].T.copy(), max(64, PRODUCTS // len(members))
            for slots in np.split(waiting, range(step, len(waiting), step)):
                rows, numbers = asked[slots // visits.shape[1]], np.arange(len(slots))
                cosines = sketches[rows] @ columns
                places = np.searchsorted(members, rows).clip(max=len(members) - 1)
                is_member = members[places] == rows
                cosines[numbers[is_member], places[is_member]] = -2
                places = cosines.argmax(axis=1)
                partners.put(slots, members[places])
                best.put(slots, cosines[numbers, places])

        in_spans(search, count, 1, "Pairing photos", self._progress)
        chosen = np.arange(len(asked)), best.argmax(axis=1)
        return np.where(best[chosen] > -1, partners[chosen], -1), best[chosen]
