"""The result of scoring a collection."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heritage_retrieval.metrics.scores import Scores
from heritage_retrieval.names import valid_text

if TYPE_CHECKING:
    from heritage_retrieval.sources.listing import Skipped


@dataclass(frozen=True)
class Mistake:
    """A query named wrongly. The `photo`s are files to show, the `path`s the user's originals."""

    photo: Path
    path: str
    style: str
    predicted: str
    probability: float
    match_photo: Path | None
    match_path: str | None


@dataclass(frozen=True)
class Report:
    """Scores, with what a reader needs to judge them."""

    scores: Scores
    basis: str
    """One sentence on how the scores were measured."""
    method: str
    encoder: str
    rank: str
    in_collection: int
    """Test photos left out because they are in the collection."""
    shared_site: int
    """Scored photos from a site that the collection also shows."""
    near_copies: int
    """Scored photos that nearly copy one in the collection."""
    skipped: "list[Skipped]"
    mistakes: list[Mistake]
    """The worst first."""
    answered: Scores
    """Scores of the queries that were not called unknown."""
    cells: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """The hashes of the queries, by true and predicted style."""

    @property
    def answered_share(self) -> float | None:
        return self.answered.queries / self.scores.queries if self.scores.queries else None

    def to_json(self) -> dict[str, Any]:
        """Return the document that `heritage report --json` prints."""
        about = ("basis", "method", "encoder", "rank")
        counts = ("in_collection", "shared_site", "near_copies")
        return {
            **{name: valid_text(getattr(self, name)) for name in about},
            **{name: int(getattr(self, name)) for name in counts},
            **self.scores.to_json(),
            "answered": {
                "share": self.answered_share,
                "accuracy": self.answered.accuracy and self.answered.accuracy.value,
            },
            "skipped": [
                {"path": valid_text(path), "reason": valid_text(reason)}
                for path, reason in self.skipped
            ],
            "mistakes": [
                {
                    "path": valid_text(mistake.path),
                    "style": mistake.style,
                    "predicted": mistake.predicted,
                    "probability": float(mistake.probability),
                    "match": mistake.match_path and valid_text(mistake.match_path),
                }
                for mistake in self.mistakes
            ],
        }

    def write(self, out: str | Path) -> list[Path]:
        """Write the JSON, CSV and HTML files into the folder `out` and return their paths."""
        from heritage_retrieval.rendering.report_files import write_report

        return write_report(self, Path(out))
