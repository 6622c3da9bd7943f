"""Plots as fragments of HTML, for pages that extend `base.html`.

Names that users typed are ordinary HTML text, never part of a drawing. The reader's browser then
finds a font for any script, wraps long names, and reads none of them as a formula.
"""

import io
import itertools
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from heritage_retrieval.rendering.pages import render

MATRIX_STYLES = 30
"""The most styles a confusion matrix names. More would not fit across a page."""

_COLOURS = ("#33302b", "#b5532f", "#2a6f97", "#c99416", "#4c8c5a", "#8c5a9e", "#5db3c4", "#d6859b")
# Seven markers against eight colours: pairs repeat only after 56 series, and survive grey print.
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "*": "★", "P": "✚"}

_X = TypeVar("_X", int, float)


def confusion_plot(styles: Sequence[str], counts: NDArray[np.integer]) -> Markup:
    """Draw `counts`, whose rows are predicted styles and whose columns are true ones.

    Past `MATRIX_STYLES`, the styles of the largest confusions are named and the rest pooled.
    """
    names = list(styles)
    pooled = max(len(names) - MATRIX_STYLES, 0)
    if pooled:
        kept = _most_confused(counts)
        rows = np.vstack([counts[kept], np.delete(counts, kept, axis=0).sum(axis=0)])
        counts = np.column_stack([rows[:, kept], np.delete(rows, kept, axis=1).sum(axis=1)])
        names = [*(names[index] for index in kept), f"{pooled:,} more"]
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    return render(
        "confusion.html", names=names, counts=counts.tolist(), shares=shares.tolist(), pooled=pooled
    )


def line_plot(
    series: Mapping[str, Mapping[_X, float | None]],
    x_label: str,
    y_label: str,
    *,
    fractions: bool = True,
) -> Markup:
    """Draw a line through {x: y} for each name. None leaves a gap; fractions show as percent."""
    import matplotlib.style
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    looks = list(zip(series, itertools.cycle(_COLOURS), itertools.cycle(_MARKERS)))
    settings = {
        "svg.fonttype": "none",
        "svg.hashsalt": "heritage",
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#8a8377",
        "axes.xmargin": 0.03,
    }
    with matplotlib.style.context(["default", settings]):
        figure = Figure(figsize=(6.4, 3.6))
        axes = figure.add_axes((0.15, 0.14, 0.83, 0.82), xlabel=x_label, ylabel=y_label)
        for name, colour, marker in looks:
            points = np.array(sorted(series[name].items()), float).reshape(-1, 2)
            axes.plot(*points.T, color=colour, marker=marker, clip_on=False)
        ticks = sorted({x for points in series.values() for x in points})
        if all(x == round(x) for x in ticks):  # Measured values would crowd their labels.
            axes.set_xticks(ticks[:: len(ticks) // 15 + 1])
        axes.grid(axis="y", color="#e4dfd4")
        if fractions:
            low, high = axes.get_ylim()
            axes.set_ylim(max(min(low, high - 0.1), 0), min(max(high, 0.1), 1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        svg = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=unsigned)
    return render(
        "lines.html",
        svg=Markup("<svg" + svg.getvalue().partition("<svg")[2]),
        label=f"{y_label} against {x_label}",
        legend=[(name, colour, _MARKERS[marker]) for name, colour, marker in looks],
    )


def bar_plot(
    series: Mapping[str, Mapping[str, float | None]], label: str, *, fractions: bool = True
) -> Markup:
    """Draw {group: value} for each name as level bars, side by side within each group.

    Fractions show as percent. Values may be negative, as forgetting can be; None shows as a dash.
    """
    groups = list(dict.fromkeys(group for bars in series.values() for group in bars))
    values = [value for bars in series.values() for value in bars.values() if value is not None]
    low, high = min([0, *values]), max([0, *values])
    return render(
        "bars.html",
        series=list(zip(series, series.values(), itertools.cycle(_COLOURS))),
        groups=groups,
        label=label,
        fractions=fractions,
        low=low,
        span=(high - low) or 1,
    )


def _most_confused(counts: NDArray[np.integer]) -> list[int]:
    errors = counts - np.diag(counts.diagonal())
    largest = np.maximum(errors.max(axis=0), errors.max(axis=1))
    return sorted(np.argsort(-largest, kind="stable")[:MATRIX_STYLES].tolist())
