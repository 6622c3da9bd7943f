"""The learner whose encoder is pretrained and frozen, so that only the head learns."""

from collections.abc import Sequence

from heritage_retrieval.encoders import presets
from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.learner import Learned, Lesson
from heritage_retrieval.storage.records import LearnerSpec


class Analytic:
    trains = False

    def specify(
        self, kept: LearnerSpec | None, encoder: str | None, settings: Sequence[str]
    ) -> LearnerSpec:
        if settings:
            raise InputError("--set changes the adlfig recipe; the analytic learner has none.")
        if kept and (not encoder or _was_made_with(kept, encoder)):
            return kept
        return LearnerSpec("analytic", presets.stored_name(encoder or presets.DEFAULT))

    def same_encoder(self, stored: LearnerSpec, wanted: LearnerSpec) -> bool:
        return stored == wanted or _backbone(stored) == _backbone(wanted)

    def require_installed(self) -> None:
        pass

    def learn(self, spec: LearnerSpec, lesson: Lesson) -> Learned:
        from heritage_retrieval.encoders.pretrained import pretrained_encoder

        return Learned(pretrained_encoder(spec.encoder, lesson.progress, format_1=spec.format_1))


def _backbone(spec: LearnerSpec) -> presets.Backbone:
    return presets.resolve(spec.encoder, format_1=spec.format_1)


def _was_made_with(spec: LearnerSpec, name: str) -> bool:
    """Tell whether the name stood for the collection's encoder when that was chosen."""
    try:
        return name == spec.encoder or _backbone(spec._replace(encoder=name)) == _backbone(spec)
    except InputError:  # The collection's own folder of weights may be gone.
        return False
