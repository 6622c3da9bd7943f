"""What `suggest` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from heritage_retrieval.results.answers import Photo
from heritage_retrieval.results.frames import frame

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Prompt:
    """A photo that is worth labelling."""

    photo: Photo
    guess: str | None
    """The style that `query` would name, if any."""

    def to_json(self) -> dict[str, Any]:
        return {"path": self.photo.path, "sha256": self.photo.sha256, "style": self.guess}


class Prompts(list[Prompt]):
    def to_frame(self) -> "DataFrame":
        """Return a row for each photo, the most useful first."""
        return frame((prompt.to_json() for prompt in self), ("path", "sha256", "style"))
