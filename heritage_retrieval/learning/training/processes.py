"""Training in several processes, on one machine or, started by torchrun, on several."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor
from torch import distributed as dist

from heritage_retrieval.errors import HeritageError, InputError
from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.machine import cores

_LONGEST_WAIT = timedelta(days=7)
"""The other processes wait while the first prepares photos. torchrun ends all if one dies."""


def count(schedule: Schedule) -> int:
    return dist.get_world_size() if dist.is_initialized() else schedule.devices


def trainer_options(schedule: Schedule) -> dict[str, Any]:
    """Return the arguments that tell Lightning's trainer where to run."""
    processes = count(schedule)
    if schedule.batch < 2 * processes:
        raise InputError(
            f"{processes} processes share each batch. Set batch={2 * processes} or more."
        )
    if dist.is_initialized():
        here = int(os.environ["LOCAL_WORLD_SIZE"])
        return {"strategy": "ddp", "devices": here, "num_nodes": processes // here}
    if processes == 1 and schedule.strategy == "auto":
        return {"devices": 1}
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    return {"strategy": schedule.strategy.replace("auto", "ddp_spawn"), "devices": processes}


def share_cores(processes_here: int) -> None:
    if processes_here > 1:
        torch.set_num_threads(min(torch.get_num_threads(), max(1, cores() // processes_here)))


def whole_batch(share: Tensor) -> Tensor:
    """Join all processes' rows, so that each computes the loss that a single process would."""
    if not dist.is_initialized():
        return share
    rank, ranks = dist.get_rank(), dist.get_world_size()
    sizes = torch.zeros(ranks, dtype=torch.int64, device=share.device)
    sizes[rank] = len(share)
    dist.all_reduce(sizes)
    whole = share.new_zeros(int(sizes.sum()), *share.shape[1:])
    whole[rank::ranks] = share.detach()
    dist.all_reduce(whole)
    if share.requires_grad:
        # Each process has the gradient of its own rows. DDP takes the mean where the sum is due.
        whole[rank::ranks] = share.detach() + ranks * (share - share.detach())
    return whole


@contextmanager
def cluster() -> Iterator[bool]:
    """Yield whether this process is the one to do the work.

    Under torchrun that is the first. The others take part in each training that it starts, and
    yield once it is done, so that only one process ever writes a file.
    """
    if not dist.is_torchelastic_launched():
        yield True
        return
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    dist.init_process_group(backend, timeout=_LONGEST_WAIT)
    if dist.get_rank() == 0:
        try:
            yield True
        except HeritageError:
            _broadcast(None)
            raise
        _broadcast(None)
    else:
        while job := _broadcast(None):
            job()
        yield False
    dist.destroy_process_group()


def everywhere(job: Callable[[], object]) -> None:
    """Do the job here and, in a `cluster`, in every other process."""
    if dist.is_initialized():
        _broadcast(job)
    job()


def _broadcast(message: object) -> Any:
    parcel = [message]
    dist.broadcast_object_list(parcel, device=torch.device("cpu"))
    return parcel[0]
