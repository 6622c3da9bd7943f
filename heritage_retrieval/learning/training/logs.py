"""The loss terms of a training, kept as CSV files by Lightning's logger."""

import csv
from pathlib import Path

from pytorch_lightning.loggers import CSVLogger


def csv_logger(folder: Path) -> CSVLogger:
    """Log in `folder/version_N/metrics.csv`. A resumed training takes the next N."""
    return CSVLogger(folder, name="", flush_logs_every_n_steps=1)


def read_logs(folder: Path) -> list[dict[str, float]]:
    """Return a row for each epoch: `epoch`, `step`, `loss` and each weighted term.

    Of an epoch that was trained twice, the later attempt counts.
    """
    files = folder.glob("version_*/metrics.csv")
    epochs: dict[float, dict[str, float]] = {}
    for path in sorted(files, key=lambda path: int(path.parent.name.removeprefix("version_"))):
        for row in csv.DictReader(path.read_text().splitlines()):
            values = {name: float(value) for name, value in row.items() if value}
            epochs.setdefault(values["epoch"], {}).update(values)
    return [epochs[epoch] for epoch in sorted(epochs)]
