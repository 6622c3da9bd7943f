"""What a way of learning does for a collection. Nothing else knows one method from another."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from heritage_retrieval.progress import Progress
from heritage_retrieval.storage.folder import Folder
from heritage_retrieval.storage.records import Entry, LearnerSpec

if TYPE_CHECKING:
    from heritage_retrieval.encoders.exported import Encoder


class Lesson(NamedTuple):
    """One step of learning."""

    folder: Folder
    entries: Sequence[Entry]
    """The photos of the styles that are new in this step. No other photo may be read."""
    previous: str
    """The fingerprint of the collection's model to go on from, or "" to start afresh."""
    progress: Progress


class Learned(NamedTuple):
    encoder: "Encoder"
    """Its folder may lie anywhere; the collection takes a copy."""
    trained_on: Sequence[Entry] = ()
    """The photos that shaped it, which therefore cannot measure its accuracy."""


class Learner(Protocol):
    trains: bool
    """Whether photos shape the encoder. If so, each new style gets a `learn` of its own."""

    def specify(
        self, kept: LearnerSpec | None, encoder: str | None, settings: Sequence[str]
    ) -> LearnerSpec:
        """Check what the user asked for, and take the rest from `kept` or from the defaults.

        Raises:
            InputError: The encoder or a setting is not one that this learner takes.
        """

    def same_encoder(self, stored: LearnerSpec, wanted: LearnerSpec) -> bool:
        """Tell whether the two name one network, however each spells it."""

    def require_installed(self) -> None:
        """Raise `InputError`, with the pip command, if `learn` needs an extra that is missing."""

    def learn(self, spec: LearnerSpec, lesson: Lesson) -> Learned:
        """Return the encoder that the collection uses from now on."""
