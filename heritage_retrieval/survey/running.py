"""Run a survey from the user's choices to the sheet."""

from pathlib import Path
from typing import get_args

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import printable
from heritage_retrieval.progress import Progress
from heritage_retrieval.rendering.survey_sheet import check_place, write_sheet
from heritage_retrieval.results.verdicts import Verdicts
from heritage_retrieval.search.by_field import by_field
from heritage_retrieval.search.gallery import Gallery
from heritage_retrieval.sources.listing import Listing, Skipped
from heritage_retrieval.survey.classify import By, classify_files, classify_own


def survey(
    gallery: Gallery,
    listing: Listing | None,
    field: str,
    by: By,
    out: Path | None,
    progress: Progress,
) -> tuple[Verdicts, list[Skipped]]:
    """Mistaken choices are refused before any photo is read."""
    if by not in get_args(By):
        raise InputError(f"--by takes site or photo, not '{printable(by)}'.")
    if out:
        check_place(out)
    learned = by_field(gallery, field)
    if listing is None:
        verdicts, skipped = classify_own(learned, by, progress), list[Skipped]()
    else:
        verdicts, skipped = classify_files(learned, listing, by, progress)
    if out:
        write_sheet(verdicts, field, out)
    return verdicts, skipped
