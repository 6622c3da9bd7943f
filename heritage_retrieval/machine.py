"""What this machine offers: cores, a cache folder, FAISS, and a name for its processor."""

import os
import platform
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_folder() -> Path:
    """Return where exported encoders are kept between runs. Deleting it loses nothing."""
    return Path(os.environ.get("HERITAGE_CACHE") or user_cache_path("heritage-retrieval"))


def can_use_faiss() -> bool:
    """Tell whether large collections get an index. Without one, they are searched exactly.

    FAISS has no wheel for macOS 13. On later releases, its wheel and torch's each bring an OpenMP
    runtime, and a process that loads both crashes, whichever comes first.
    """
    beside_torch = platform.system() == "Darwin" and find_spec("torch")
    return bool(find_spec("faiss")) and not beside_torch


def processor_key() -> str:
    """Return a key that changes with the instruction sets from which runtimes choose kernels."""
    return f"{platform.machine()} {np.show_config(mode='dicts')['SIMD Extensions']}"
