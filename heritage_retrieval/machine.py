"""What this machine offers: cores, a cache folder, and a name for its processor."""

import hashlib
import os
import platform
from pathlib import Path

from platformdirs import user_cache_path


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_folder() -> Path:
    """Return where exported encoders are kept between runs. Deleting it loses nothing."""
    return Path(os.environ.get("HERITAGE_CACHE") or user_cache_path("heritage-retrieval"))


def processor_key() -> str:
    """Return a key that changes with the instruction sets from which runtimes choose kernels."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    described = f"{platform.machine()} {sorted(name for name, has in features.items() if has)}"
    return hashlib.sha256(described.encode()).hexdigest()[:16]
