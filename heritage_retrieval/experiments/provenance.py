"""What a result was measured with."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import torch

from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.learning.training import processes
from heritage_retrieval.learning.training.hardware import device_of, precision_of

_PACKAGES = (
    "heritage-retrieval",
    "torch",
    "timm",
    "pytorch-lightning",
    "pytorch-metric-learning",
    "avalanche-lib",
    "kornia",
    "scikit-learn",
    "numpy",
    "pillow",
)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    checkout = Path(__file__).parents[2]
    if (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            describe = ["git", "-C", str(checkout), "rev-parse", "HEAD"]
            found["commit"] = subprocess.check_output(describe, text=True).strip()
    return found


def hardware(run: object) -> dict[str, Any]:
    device, precision, count = "cpu", "32-true", 1
    if isinstance(run, Schedule):
        device, precision, count = device_of(run).type, precision_of(run), processes.count(run)
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": torch.cpu.get_capabilities().get("cpu_name"),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name() if device == "cuda" else device,
        "processes": count,
        "precision": precision,
    }
