"""Show reports and receipts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heritage_retrieval.cli.console import percent, print_table, say, warn_skipped
from heritage_retrieval.names import counted

if TYPE_CHECKING:
    from heritage_retrieval.evaluation.report import Report
    from heritage_retrieval.metrics.intervals import Estimate
    from heritage_retrieval.metrics.sites import SiteAccuracy
    from heritage_retrieval.results.receipts import Receipt


def show_receipt(receipt: Receipt) -> None:
    say(
        f"Learned '{receipt.style}' from {counted(receipt.photos, 'photo')} "
        f"in {receipt.seconds:.1f} s."
    )
    say()
    _show_site_figures("Its photos named correctly", receipt)
    say()
    new = receipt.new
    rows = [
        [f"{receipt.style} (new)", new.support, "", percent(new.precision), "", percent(new.recall)]
    ]
    for name, after in receipt.after.items():
        before = receipt.before[name]
        shares = (before.precision, after.precision, before.recall, after.recall)
        rows.append([name, after.support, *map(percent, shares)])
    header = ["Style", "Scored", "Precision before", "after", "Recall before", "after"]
    print_table(header, rows, "lrrrrr")
    say()
    if receipt.confused_with:
        say(
            f"Most confused with '{receipt.confused_with}': {counted(receipt.confusions, 'photo')}."
        )
    elif not new.support:
        say("The new style is not measurable yet: it needs more photos, from more than one site.")
    elif receipt.after:
        say("Not confused with any old style.")
    if receipt.duplicate_of:
        say(
            f"Warning: it can hardly be told from '{receipt.duplicate_of}'. If they are one style, "
            "merge them with `heritage relabel --style NEW --to OLD`."
        )
    if receipt.more_photos_help is not None:
        points = (
            f"{percent(point.recall, 0)} from {point.photos:,}" for point in receipt.learning_curve
        )
        verdict = "more photos should help" if receipt.more_photos_help else "it has levelled off"
        say(f"Its recall is {', '.join(points)} photos: {verdict}.")
    say(receipt.basis)


def show_report(report: Report) -> None:
    scores = report.scores
    _show_site_figures("Style named correctly", report)
    for note in report.notes:
        say(note)
    say()
    say(report.basis)
    say(report.retrieval_basis)
    say()
    rows = []
    for name, s in scores.per_style.items():
        measures = (s.precision, s.recall, s.f1, *s.recall_at_k.values(), s.map)
        rows.append([name, s.support, *(_spelt(m)[0] for m in measures)])
    at_k = [f"Recall@{k}" for k in scores.recall_at_k]
    print_table(["Style", "Photos", "Precision", "Recall", "F1", *at_k, "mAP"], rows, "l" + "r" * 9)
    if any("-" in row[2:] for row in rows):
        say("A dash means not measurable with these photos.")
    if absent := [name for name, s in scores.per_style.items() if s.support and not s.answerable]:
        say(
            f"Not in the collection: {', '.join(absent)}. Their photos count as mistakes in the "
            "accuracy, and are left out of mAP and Recall@K."
        )
    say()
    overall = zip(
        ("Accuracy", "mAP", *at_k),
        (scores.accuracy, scores.map, *scores.recall_at_k.values()),
        strict=True,
    )
    print_table(["Overall", "", "95% interval"], [[n, *_spelt(e)] for n, e in overall], "lrl")
    if scores.queries:
        say()
        say(
            f"`query` names a style for {percent(report.answered_share)} of these photos, and is "
            f"right for {_spelt(report.answered.accuracy)[0]} of those; the rest it calls unknown."
        )
    for count, remark in (
        (report.in_collection, "Left out because they are in the collection"),
        (report.shared_site, "From a site that the collection also shows"),
        (report.near_copies, "Nearly copying a photo in the collection"),
    ):
        if count:
            say(f"{remark}: {counted(count, 'photo')}.")
    for file in report.skipped:
        warn_skipped(file)


def _show_site_figures(title: str, scored: Report | Receipt) -> None:
    rows = [
        ["Other photos of known monuments", *_site_cells(scored.known_sites)],
        ["New monuments", *_site_cells(scored.new_sites)],
    ]
    print_table([title, "", "95% interval", "Sites, or photos without one"], rows, "lrlr")
    if scored.site_advice:
        say(scored.site_advice)


def _site_cells(figure: SiteAccuracy | None) -> tuple[str, str, str]:
    if figure is None:
        return "-", "not measurable", ""
    return percent(figure.accuracy), " to ".join(map(percent, figure.interval)), f"{figure.sites:,}"


def _spelt(estimate: Estimate | None) -> tuple[str, str]:
    if estimate is None:
        return "-", "not measurable"
    return percent(estimate.value), f"{percent(estimate.low)} to {percent(estimate.high)}"
