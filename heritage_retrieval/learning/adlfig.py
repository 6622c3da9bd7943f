"""The learner that trains a network on each new style, under distillation from the old one."""

from collections.abc import Sequence

from heritage_retrieval.extras import require_extra
from heritage_retrieval.learning.learner import Learned, Lesson
from heritage_retrieval.storage.records import LearnerSpec


class Adlfig:
    trains = True

    def specify(
        self, kept: LearnerSpec | None, encoder: str | None, settings: Sequence[str]
    ) -> LearnerSpec:
        if kept and encoder in (None, kept.encoder) and not settings:
            return kept
        self.require_installed()
        from heritage_retrieval.learning.specifying import specify

        return specify(kept, encoder, settings)

    def same_encoder(self, stored: LearnerSpec, wanted: LearnerSpec) -> bool:
        return stored.encoder == wanted.encoder

    def require_installed(self) -> None:
        require_extra("train", "Training with adlfig")

    def learn(self, spec: LearnerSpec, lesson: Lesson) -> Learned:
        self.require_installed()
        from heritage_retrieval.learning.training.lesson import learn

        return learn(spec, lesson)
