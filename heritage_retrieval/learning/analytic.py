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
        if encoder:
            return LearnerSpec("analytic", presets.stored_name(encoder))
        return kept or LearnerSpec("analytic", presets.DEFAULT)

    def same_encoder(self, stored: LearnerSpec, wanted: LearnerSpec) -> bool:
        if stored.encoder == wanted.encoder:
            return True
        return presets.resolve(stored.encoder) == presets.resolve(wanted.encoder)

    def require_installed(self) -> None:
        pass

    def learn(self, spec: LearnerSpec, lesson: Lesson) -> Learned:
        from heritage_retrieval.encoders.pretrained import pretrained_encoder

        return Learned(pretrained_encoder(spec.encoder, lesson.progress))
