"""The methods that find monuments and groups, and answer for them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from heritage_retrieval.api.core import (
    ANYTHING,
    DETECT,
    Core,
    Location,
    Locations,
    texts_of,
)
from heritage_retrieval.api.identifiers import paths_meant
from heritage_retrieval.changes.expectations import Expected
from heritage_retrieval.errors import InputError
from heritage_retrieval.results import Change
from heritage_retrieval.sources.listing import Skipped
from heritage_retrieval.sources.options import NO_STYLE_COLUMN, CatalogueOptions
from heritage_retrieval.sources.read import read_sources

if TYPE_CHECKING:
    from heritage_retrieval.curation.audit import Audit
    from heritage_retrieval.results.answers import Photo
    from heritage_retrieval.results.sites import Proposal, Proposals, Sites
    from heritage_retrieval.results.verdicts import Verdicts


class Surveying(Core):
    def classify(
        self,
        paths: Locations = (),
        *,
        field: str = "style",
        by: Literal["site", "photo"] = "site",
        out: Location | None = None,
        accept: float | None = None,
        catalogue: CatalogueOptions = DETECT,
        on_skip: Callable[[Skipped], object] | None = None,
    ) -> Verdicts:
        """Give one answer for each monument: its style, its site, or its value in a column.

        In a folder, each first-level subfolder is a site. Without `paths`, the answers are for the
        collection's photos that lack a value. `out` names a new .csv, .xlsx or .html file for them,
        which for one catalogue is a copy of it with added columns.
        Answers with a probability of `accept` or more are recorded as the model's, in one change.
        Files that cannot be used are left out, and `on_skip` is told of each.
        """
        from heritage_retrieval.rendering.survey_sheet import check_place
        from heritage_retrieval.survey.running import survey, write_answers

        if accept is not None and not 0 <= accept <= 1:
            raise InputError(
                f"--accept takes a probability from 0 to 1, such as 0.8, not {accept}."
            )
        if out is not None:
            check_place(Path(out))
        catalogue, listing = catalogue._replace(style_column=NO_STYLE_COLUMN), None
        if paths := texts_of(paths):
            listing = read_sources(
                paths_meant(self, paths), catalogue, folders="site", exclude=self.path
            )
        verdicts, skipped = survey(self._gallery(), listing, field, by, self.progress)
        if on_skip:
            for file in skipped:
                on_skip(file)
        if accept is not None and verdicts and not any(verdict.hashes for verdict in verdicts):
            raise InputError(
                "--accept labels the collection's photos, and it holds none of these. Add them "
                "first, with `heritage add FOLDER --folders site`."
            )
        if out is not None:
            write_answers(verdicts, field, Path(out), listing, catalogue)
        if accept is not None:
            verdicts.accepted = self.accept(verdicts.confident(accept), field=field)
        return verdicts

    def accept(
        self, values: Mapping[str, str], *, field: str = "style", expect: Expected = ANYTHING
    ) -> Change | None:
        """Record values, by the photos' hashes, as the model's. None means that nothing changed.

        A photo that has a curator's value keeps it, and a label that was taken off stays off.
        """
        from heritage_retrieval.changes.accepting import accept
        from heritage_retrieval.survey.running import field_named

        header = field_named(self._gallery(), field)
        with self._draft(expect) as draft:
            return accept(draft, values, header)

    def audit(self) -> Audit:
        """Find likely wrong labels, near copies, and groups that may be a new style."""
        from heritage_retrieval.curation.audit import audit

        return audit(self._gallery(), self.progress)

    def group(self, key: str) -> list[Photo]:
        """List the group of `audit` that has this key, the most typical photo first."""
        from heritage_retrieval.curation.audit import audited_groups
        from heritage_retrieval.results.sites import key_of_group, with_key

        groups = audited_groups(self._gallery(), self.progress)
        return with_key({key_of_group(group): group for group in groups}, key, "heritage audit")

    def name_group(self, key: str, style: str) -> Change:
        """Give all photos of that group a style, old or new."""
        from heritage_retrieval.changes import corrections, selection

        with self._draft() as draft:
            hashes = [photo.sha256 for photo in self.group(key)]
            return corrections.relabel(draft, selection.select(draft, hashes, ()), style, ())

    def sites(self, *, out: Location | None = None) -> Sites:
        """List the sites, by name. `out` names a new .csv or .xlsx file for them."""
        from heritage_retrieval.survey.sites import list_sites

        sites = list_sites(self._gallery())
        if out is not None:
            from heritage_retrieval.rendering.survey_sheet import write_sites

            write_sites(sites, Path(out))
        return sites

    def site_photos(self, site: str) -> list[Photo]:
        """List a site's photos, by path."""
        from heritage_retrieval.survey.sites import find_site, positions_in

        gallery = self._gallery()
        photos = gallery.photos_at(positions_in(gallery, find_site(gallery, site)))
        return sorted(photos, key=lambda photo: photo.path)

    def name_site(self, old: str, new: str, *, expect: Expected = ANYTHING) -> Change:
        """Give a site another name, or its first. Later photos from its folder follow it."""
        from heritage_retrieval.changes.sites import SiteEditor

        with self._draft(expect) as draft:
            return SiteEditor(draft).rename(old, new)

    def merge_sites(
        self, sites: str | Sequence[str], into: str, *, expect: Expected = ANYTHING
    ) -> Change:
        """Make the sites one with `into`, which is a site or a new name."""
        from heritage_retrieval.changes.sites import SiteEditor

        with self._draft(expect) as draft:
            return SiteEditor(draft).merge(texts_of(sites), into)

    def split_site(
        self, site: str, photos: Locations, to: str, *, expect: Expected = ANYTHING
    ) -> Change:
        """Make a new site of some of a site's photos, given by file, folder or hash."""
        from heritage_retrieval.changes.selection import select
        from heritage_retrieval.changes.sites import SiteEditor

        with self._draft(expect) as draft:
            return SiteEditor(draft).split(site, select(draft, _some(photos), ()), to)

    def set_site(self, photos: Locations, to: str | None, *, expect: Expected = ANYTHING) -> Change:
        """Give photos a site, old or new, or with None take theirs off."""
        from heritage_retrieval.changes.selection import select
        from heritage_retrieval.changes.sites import SiteEditor

        with self._correction(expect) as draft:
            return SiteEditor(draft).assign(select(draft, _some(photos), ()), to)

    def propose_sites(self, clues: str | Sequence[str] = ()) -> Proposals:
        """Group the photos that have no site. Nothing is changed.

        `clues` limits what is used to some of "time", "position" and "pictures".
        """
        from heritage_retrieval.survey.grouping import CLUES
        from heritage_retrieval.survey.proposals import propose_sites

        return propose_sites(self._gallery(), self.progress, texts_of(clues) or CLUES)

    def accept_sites(
        self, proposals: Sequence[Proposal], to: str | None = None, *, expect: Expected = ANYTHING
    ) -> Change:
        """Make a site of each proposal, or with `to` one named site of them all, in one change."""
        from heritage_retrieval.changes.sites import SiteEditor

        with self._correction(expect) as draft:
            return SiteEditor(draft).accept(proposals, to)


def _some(photos: Locations) -> list[str]:
    if not (named := texts_of(photos)):
        raise InputError("Name the photos, by file, folder or hash.")
    return named
