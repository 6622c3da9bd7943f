"""What this machine offers: cores, a cache folder, and a name for its processor."""

import os
import platform
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_folder() -> Path:
    """Return where exported encoders are kept between runs. Deleting it loses nothing."""
    return Path(os.environ.get("HERITAGE_CACHE") or user_cache_path("heritage-retrieval"))


def processor_key() -> str:
    """Return a key that changes with the instruction sets from which runtimes choose kernels."""
    return f"{platform.machine()} {np.show_config(mode='dicts')['SIMD Extensions']}"
