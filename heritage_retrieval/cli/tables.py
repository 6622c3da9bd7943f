"""Show results to a person."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from heritage_retrieval.cli.console import percent, print_table, say, warn_skipped
from heritage_retrieval.names import counted
from heritage_retrieval.results import Added, Change, Checked, Status
from heritage_retrieval.sources.fields import standard_fields

if TYPE_CHECKING:
    from heritage_retrieval.metrics.intervals import Estimate
    from heritage_retrieval.reports.audit import Audit
    from heritage_retrieval.reports.receipt import Receipt
    from heritage_retrieval.reports.report import Report
    from heritage_retrieval.search.answers import Answer, Match

_FIELDS_SHOWN = ("title", "site", "period", "creator", "rights")


def show_added(result: Added) -> None:
    for file in result.skipped:
        warn_skipped(file)
    updated = f" ({result.updated:,} with a new path or metadata)" if result.updated else ""
    say(
        f"Added {counted(result.added, 'photo')}; {result.unchanged:,} unchanged{updated}, "
        f"{len(result.skipped):,} skipped."
    )
    for note in result.notes:
        say(note)
    if result.receipt:
        _show_receipt(result.receipt)


def _show_receipt(receipt: Receipt) -> None:
    say(
        f"Learned '{receipt.style}' from {counted(receipt.photos, 'photo')} "
        f"in {receipt.seconds:.1f} s."
    )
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
        points = (f"{point.recall:.0%} from {point.photos:,}" for point in receipt.learning_curve)
        verdict = "more photos should help" if receipt.more_photos_help else "it has levelled off"
        say(f"Its recall is {', '.join(points)} photos: {verdict}.")
    say(receipt.basis)


def show_answers(answers: Sequence[Answer]) -> None:
    for answer in answers:
        _show_answer(answer)


def _show_answer(answer: Answer) -> None:
    guesses = ", ".join(f"{g.style} {g.probability:.0%}" for g in answer.styles[:3])
    say(answer.query)
    if answer.style:
        say(f"Style: {answer.style} ({guesses})")
    else:
        say("Style: unknown" + (f" (if it is one of these: {guesses})" if guesses else ""))
    matches = answer.matches
    fields = [standard_fields(match.metadata) for match in matches]
    columns = {
        name.capitalize(): [" ".join(some.get(name, "-").split()) for some in fields]
        for name in _FIELDS_SHOWN
        if any(name in some for some in fields)
    }
    measure = "Similarity" if all(m.distance is None for m in matches) else "Distance"
    values = [m.similarity if m.distance is None else m.distance for m in matches]
    _show_matches(matches, measure, values, columns)
    say()


def show_found(answers: Sequence[Answer]) -> None:
    """Show the matches of details or words, which are ordered by a score of their own."""
    for answer in answers:
        say(answer.query)
        matches = answer.matches
        regions = [",".join(f"{part:.2f}" for part in m.region) for m in matches if m.region]
        scores = [match.score or match.similarity for match in matches]
        _show_matches(matches, "Score", scores, {"Found at": regions} if regions else {})


def _show_matches(
    matches: Sequence[Match], measure: str, values: list[float], columns: dict[str, list[str]]
) -> None:
    rows = [
        [
            *(place, f"{value:.3f}", match.style or "-", *cells),
            match.path + ("" if match.available else " (unavailable)"),
        ]
        for place, (match, value, *cells) in enumerate(
            zip(matches, values, *columns.values(), strict=True), 1
        )
    ]
    if rows:
        print_table(["#", measure, "Style", *columns, "Photo"], rows, "rrll" + "l" * len(columns))
    else:
        say("No photo meets the filters.")


def show_report(report: Report) -> None:
    scores = report.scores
    say(report.basis)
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


def _spelt(estimate: Estimate | None) -> tuple[str, str]:
    if estimate is None:
        return "-", "not measurable"
    return percent(estimate.value), f"{percent(estimate.low)} to {percent(estimate.high)}"


def show_audit(audit: Audit, limit: int) -> None:
    def section(title: str, header: list[str], rows: list[list[object]], align: str) -> None:
        shown = f" (the first {limit})" if len(rows) > limit else ""
        say(f"{title}: {len(rows):,}{shown}")
        if rows:
            print_table(header, rows[:limit], align)
        say()

    for title, doubts in (
        ("Doubtful labels", audit.labels),
        ("Suggested styles", audit.unlabelled),
    ):
        rows: list[list[object]] = [
            [d.photo.style or "-", d.suggested, percent(d.probability), d.photo.path]
            for d in doubts
        ]
        section(title, ["Style", "Looks like", "Probability", "Photo"], rows, "llrl")
    rows = [[f"{c.similarity:.3f}", c.photo.path, c.other.path] for c in audit.near_copies]
    section("Near copies", ["Similarity", "Photo", "Copy"], rows, "rll")
    rows = [[len(group), group[0].path] for group in audit.groups]
    section("Groups that may be a new style", ["Photos", "Most typical"], rows, "rl")


def show_status(status: Status) -> None:
    learner = f"; {status.method} on '{status.encoder}'" if status.method else ""
    say(f"{counted(status.photos, 'photo')} in {counted(len(status.styles), 'style')}{learner}.")
    rows = sorted(status.styles.items())
    rows += [("(no style)", status.unlabelled)] if status.unlabelled else []
    if rows:
        print_table(["Style", "Photos"], rows, "lr")


def show_change(change: Change) -> None:
    for line in (f"{change.summary}.", *change.notes):
        say(line)


def show_history(changes: Sequence[Change]) -> None:
    rows = [[c.revision, c.time, c.summary + " (undone)" * c.undone] for c in changes]
    print_table(["#", "Time", "Change"], rows, "rll")


def show_checked(checked: Checked) -> None:
    for line in (*(f"Repaired: {text}" for text in checked.repaired), *checked.problems):
        say(line)
    if checked.ok:
        say(f"The collection is sound: {counted(checked.photos, 'photo')}.")
    if checked.unavailable:
        say(
            f"Unavailable: {counted(len(checked.unavailable), 'original')}, such as "
            f"{checked.unavailable[0]}. They stay searchable; `heritage add` finds moved ones."
        )
