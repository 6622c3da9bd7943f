"""The records that a collection stores."""

import os
from collections.abc import Mapping
from typing import Literal, NamedTuple

Method = Literal["analytic", "adlfig"]
NO_STYLE = 0


class LearnerSpec(NamedTuple):
    """How a collection learns. Only `rebuild` changes the method or the encoder."""

    method: Method
    encoder: str
    settings: tuple[str, ...] = ()
    """Changes to the adlfig recipe, each as KEY=VALUE."""


class Revision(NamedTuple):
    """One state of a collection. Every change makes a new one, `undo` included."""

    id: int
    time: str
    action: str
    summary: str
    origin: int
    """The revision whose change produced this state: its own id, unless it is an undo."""
    learner: LearnerSpec | None
    model: str
    """The fingerprint of the encoder behind this state's vectors; empty before the first add."""
    head: int
    """The number of this state's head file, or 0 if there is no style."""
    last_style: int
    """The highest style identifier given out. None is ever used twice."""


class Entry(NamedTuple):
    """A photo as the collection holds it in one revision."""

    photo: int
    sha256: str
    path: str
    style: int
    metadata: Mapping[str, str]
    trained: bool = False
    """Whether the encoder was trained on it, which rules it out as evidence of accuracy."""
    overwritten: bool = False
    """Whether `path` has since been seen holding another photo."""

    def available(self) -> bool:
        """Tell whether the original can be reached. A forbidden or offline drive is no error."""
        return not self.overwritten and os.access(self.path, os.R_OK)


class SeenFile(NamedTuple):
    """A file whose content is known for as long as its size and time stay the same."""

    path: str
    size: int
    mtime_ns: int
    photo: int
