"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the units done and the units in all (0 when unknown)."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


class Pace:
    """Estimates the time that a stage still needs from how fast it has gone so far."""

    def __init__(self) -> None:
        self._stage, self._began, self._first, self._done = "", 0.0, 0, 0

    def seconds_left(self, now: float, stage: str, done: int, total: int) -> int | None:
        """Take each report in turn. A stage that starts again is timed afresh."""
        if stage != self._stage or done < self._done:
            self._stage, self._began, self._first = stage, now, done
        self._done = done
        if not self._first < done < total:
            return None
        return round((now - self._began) * (total - done) / (done - self._first))
