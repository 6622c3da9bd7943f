"""The error for a job that found no photo to work on."""

from collections.abc import Sequence

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import printable
from heritage_retrieval.sources.listing import Skipped

_SHOWN = 10


def nothing_usable(skipped: Sequence[Skipped]) -> InputError:
    if not skipped:
        return InputError("There are no photos there. Check the path.")
    lines = [f"  {printable(file.path)}: {printable(file.reason)}" for file in skipped[:_SHOWN]]
    more = [f"  and {len(skipped) - _SHOWN:,} more"] if len(skipped) > _SHOWN else []
    return InputError("\n".join(["Nothing was done, because of these files:", *lines, *more]))
