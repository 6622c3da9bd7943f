"""Choose a collection's learner."""

from collections.abc import Sequence

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.adlfig import Adlfig
from heritage_retrieval.learning.analytic import Analytic
from heritage_retrieval.learning.learner import Learner
from heritage_retrieval.names import printable
from heritage_retrieval.storage.records import LearnerSpec, Method

LEARNERS: dict[Method, Learner] = {"analytic": Analytic(), "adlfig": Adlfig()}


def trains(spec: LearnerSpec | None) -> bool:
    """Tell whether photos have shaped the encoder. An empty collection has no `spec`."""
    return spec is not None and LEARNERS[spec.method].trains


def choose(
    current: LearnerSpec | None, method: Method | None, encoder: str | None, settings: Sequence[str]
) -> LearnerSpec:
    """Fill in what was not asked for: from `current` if the method stays, else with defaults."""
    method = method or (current.method if current else "analytic")
    if method not in LEARNERS:
        raise InputError(f"There is no method '{printable(method)}'. Use {' or '.join(LEARNERS)}.")
    kept = current if current and current.method == method else None
    return LEARNERS[method].specify(kept, encoder, settings)


def choose_for_adding(
    current: LearnerSpec | None, method: Method | None, encoder: str | None, settings: Sequence[str]
) -> LearnerSpec:
    """Do as `choose` does, but refuse any model other than the collection's."""
    wanted = choose(current, method, encoder, settings)
    if current is None:
        return wanted
    if current.method != wanted.method or not LEARNERS[wanted.method].same_encoder(current, wanted):
        raise InputError(
            f"This collection uses {current.method} on '{current.encoder}', and vectors of "
            "different models cannot be mixed. Leave the option out, or move the collection with "
            f"`heritage rebuild --method {wanted.method} --encoder {wanted.encoder}`."
        )
    return wanted._replace(encoder=current.encoder, format_1=current.format_1)
