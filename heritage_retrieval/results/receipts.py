"""What `register` reports about the new style and the old ones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from heritage_retrieval.results.frames import frame

if TYPE_CHECKING:
    from pandas import DataFrame

    from heritage_retrieval.metrics.sites import SiteAccuracy


@dataclass(frozen=True)
class CurvePoint:
    photos: int
    recall: float


@dataclass(frozen=True)
class Figures:
    """None means that it cannot be measured."""

    precision: float | None
    recall: float | None
    support: int


@dataclass(frozen=True)
class Receipt:
    style: str
    photos: int
    seconds: float
    new: Figures
    before: dict[str, Figures]
    after: dict[str, Figures]
    """The old styles, scored on the same photos as `before` and among the new style's too."""
    confused_with: str | None
    """The old style with the most mistakes between it and the new one, in either direction."""
    confusions: int
    duplicate_of: str | None
    """An old style that the new one can hardly be told from."""
    learning_curve: list[CurvePoint]
    """The new style's recall with a quarter, half and all of its photos, if measurable."""
    more_photos_help: bool | None
    basis: str
    known_sites: "SiteAccuracy | None"
    """The new style's recall on other photos of the monuments that it was learned from."""
    new_sites: "SiteAccuracy | None"
    """Its recall on a monument that it was not learned from. None means not measurable."""
    site_advice: str | None
    """How to get `new_sites`, if it is missing."""

    def to_frame(self) -> "DataFrame":
        """Return a row for each style, the new one first, with its scores after and before."""
        rows = [{"style": self.style, "new": True, **vars(self.new)}]
        for name, after in self.after.items():
            before = self.before[name]
            earlier = {"precision_before": before.precision, "recall_before": before.recall}
            rows.append({"style": name, "new": False, **vars(after), **earlier})
        now = ("style", "new", "support", "precision", "recall")
        return frame(rows, (*now, "precision_before", "recall_before"))
