"""Naming a monument that the collection has never seen.

    python -m benchmarks.monuments WORK DATA/india-monuments ENCODER...

The folder has a catalogue.csv with the columns path, site, style and type. Each site is left out
in turn, and the head is fitted and calibrated without it.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from benchmarks.commands import print_header, print_row
from benchmarks.quality import binned_error, with_interval
from benchmarks.vectors import cached_vectors
from heritage_retrieval.arrays import Floats, Ints
from heritage_retrieval.classifier.calibration import calibrated_head
from heritage_retrieval.classifier.examples import Examples
from heritage_retrieval.classifier.ridge import solve
from heritage_retrieval.encoders.pretrained import pretrained_encoder
from heritage_retrieval.encoders.strangers import stranger_vector

FIELDS, RESAMPLES = ("style", "type"), 2000


def left_out_odds(vectors: Floats, labels: Ints, sites: Ints, stranger: Floats) -> Floats:
    """Return each photo's probabilities, shape (n_photos, n_labels), without its own site."""
    odds = np.zeros((len(labels), labels.max() + 1))
    for site in np.unique(sites):
        kept, asked = np.flatnonzero(sites != site), np.flatnonzero(sites == site)
        ridge = solve(Examples(vectors, kept, labels[kept]))
        head = calibrated_head(ridge, np.arange(len(kept)), sites[kept], stranger)
        odds[np.ix_(asked, head.styles)] = head.probabilities(vectors[asked])
    return odds


def measures(odds: Floats, labels: Ints, sites: Ints) -> list[str]:
    """Return the share of photos and of sites named correctly, and the calibration error."""
    right, confidence = odds.argmax(axis=1) == labels, odds.max(axis=1)
    members = [np.flatnonzero(sites == site) for site in np.unique(sites)]
    named = np.array([odds[own].mean(axis=0).argmax() == labels[own[0]] for own in members])
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    found = []
    for draw in (np.arange(len(members)), *draws):
        photos = np.concatenate([members[site] for site in draw])
        error = binned_error(confidence[photos], right[photos])
        found.append((right[photos].mean(), named[draw].mean(), confidence[photos].mean(), error))
    return [with_interval(column) for column in np.transpose(found)]


def main(work: Path, data: Path, encoders: list[str]) -> None:
    with (data / "catalogue.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = {name: np.array([row[name] for row in rows]) for name in ("site", *FIELDS)}
    paths = [data / row["path"] for row in rows]
    shown = ["Photos named", "Sites named", "Confidence", "Calibration error"]
    print_header(["Field", "Sites", "Encoder", *shown])
    for field in FIELDS:
        given = columns[field] != ""
        labels = np.unique(columns[field][given], return_inverse=True)[1]
        sites = np.unique(columns["site"][given], return_inverse=True)[1] + 1
        for name in encoders:
            vectors = cached_vectors(data.name, paths, name, work)[given]
            odds = left_out_odds(vectors, labels, sites, stranger_vector(pretrained_encoder(name)))
            print_row(field, sites.max(), name, *measures(odds, labels, sites))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
