"""Choose the device and the number format."""

import torch

from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.recipe import Schedule


def device_of(schedule: Schedule) -> torch.device:
    """Return the first available device that the `accelerator` setting allows."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    choices = {"auto": ["cuda", "mps", "cpu"], "gpu": ["cuda", "mps"]}
    for kind in choices.get(schedule.accelerator, [schedule.accelerator]):
        if present[kind]:
            return torch.device(kind)
    raise InputError(f"This machine has no '{schedule.accelerator}' device. Set accelerator=auto.")


def precision_of(schedule: Schedule) -> str:
    """Return Lightning's name for the precision. Emulated bfloat16 is slower than float32."""
    if schedule.precision != "auto":
        return schedule.precision
    match device_of(schedule).type:
        case "cuda" if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bf16-mixed"
        case "cpu":
            return "bf16-mixed" if torch.cpu.get_capabilities().get("avx512_bf16") else "32-true"
    return "16-mixed"


def autocast(schedule: Schedule) -> torch.autocast:
    """Return the trainer's precision as a context, for forward passes outside the trainer."""
    precision = precision_of(schedule)
    dtype = torch.float16 if precision == "16-mixed" else torch.bfloat16
    return torch.autocast(device_of(schedule).type, dtype, enabled=precision != "32-true")
