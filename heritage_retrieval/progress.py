"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the units done and the units in all (0 when unknown)."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
