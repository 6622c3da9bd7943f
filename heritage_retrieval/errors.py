"""Errors a user can act on. Each message gives the cause and the remedy."""


class HeritageError(Exception):
    """Base of every error this package raises on purpose."""


class InputError(HeritageError):
    """A path, style, option, catalogue or config that cannot be used as given."""


class PhotoError(InputError):
    """One file that cannot be read as a photo. The message is the reason, without the path."""


class CollectionError(HeritageError):
    """A collection that is missing, busy, damaged or cannot be written."""


class StaleError(HeritageError):
    """A change that was decided on a state which someone else has changed since."""


class ModelError(HeritageError):
    """A model that cannot be found, downloaded or run."""


class ClusterError(HeritageError):
    """A Ray cluster that cannot be reached, or that failed."""


def cause_of(error: Exception) -> str:
    """Return one line of a library's error, to quote in a message."""
    return next(iter(str(error).splitlines()), type(error).__name__)
