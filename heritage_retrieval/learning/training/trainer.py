"""The project's one training loop. It knows nothing of the network or the loss it is given."""

import logging
import signal
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import CheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch import nn

from heritage_retrieval.errors import ModelError, cause_of
from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.learning.training import processes
from heritage_retrieval.learning.training.cuda_graphs import replayed
from heritage_retrieval.learning.training.hardware import device_of, precision_of
from heritage_retrieval.learning.training.lightning_module import (
    Epoch,
    Plan,
    TrainingModule,
    ValidatedModule,
    Validation,
)
from heritage_retrieval.learning.training.logs import csv_logger
from heritage_retrieval.learning.training.samples import Samples, Transform
from heritage_retrieval.learning.training.tensorfile import read_tree, write_tree
from heritage_retrieval.progress import Progress, silent


def fit(
    model: nn.Module,
    objective: nn.Module,
    samples: Samples,
    transform: Transform,
    schedule: Schedule,
    *,
    pretrained: nn.Module | None = None,
    validation: Validation | None = None,
    checkpoint: Path | None = None,
    logs: Path | None = None,
    progress: Progress = silent,
) -> list[Epoch]:
    """Train `model` in place and leave it on the CPU in eval mode.

    Args:
        objective: Called with the model, a batch of inputs and their labels. It returns the
            loss, or a dict of named terms that add up to it.
        transform: Turns a batch of stored rows into inputs, on the device.
        pretrained: The part of the model that learns at `backbone_rate`.
        validation: With it, the model must return logits, and each epoch's scores are returned.
        checkpoint: Where the state is kept between epochs. If the file exists, training goes on
            from it, so its name must tell the job. It is removed at the end.
        logs: A folder for the mean of each loss term in each epoch, which `read_logs` returns.
    """
    plan = Plan(objective, samples, transform, schedule, pretrained)
    model.train().to(memory_format=torch.channels_last)
    module = ValidatedModule(model, plan, validation) if validation else TrainingModule(model, plan)
    resume = checkpoint if checkpoint and checkpoint.exists() else None
    callbacks = [_Reporter(progress), *([_Keeper(checkpoint, schedule)] if checkpoint else [])]
    options = processes.trainer_options(schedule) | {"logger": csv_logger(logs) if logs else False}
    try:
        processes.everywhere(partial(_run, module, callbacks, resume, options))
    except RuntimeError as error:
        if not schedule.compile:
            raise
        raise ModelError(
            f"Training under torch.compile failed ({cause_of(error)}). Set compile=false."
        ) from error
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    model.cpu().eval().zero_grad()
    epochs = module.epochs_done()
    if not all(values.isfinite().all() for values in (torch.tensor(epochs), *model.parameters())):
        raise ModelError("Training diverged. Lower `rate` and `backbone_rate`.")
    return epochs


def _run(
    module: TrainingModule,
    callbacks: list[pl.Callback],
    resume: Path | None,
    options: dict[str, Any],
) -> None:
    plan, schedule = module.plan, module.plan.schedule
    device = device_of(schedule).type
    with _as_library(), ExitStack() as stack:
        if device == "cuda" and "strategy" not in options and not schedule.compile:
            for network in (module.model, *plan.objective.children()):  # A teacher is one of these.
                stack.enter_context(replayed(network))
        pl.Trainer(
            accelerator=device,
            precision=precision_of(schedule),  # type: ignore[arg-type]
            max_epochs=plan.epochs,
            num_sanity_val_steps=0,
            callbacks=callbacks,
            plugins=[_TensorFileIO()],
            use_distributed_sampler=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            **options,
        ).fit(module, ckpt_path=resume)


class _Reporter(pl.Callback):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def __reduce__(self) -> tuple:
        """The caller's progress bar cannot follow into other processes."""
        return _in_another_process, ()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, *_: Any) -> None:
        self.progress("Training", trainer.global_step, module.plan.steps)


def _in_another_process() -> pl.Callback:
    _silence_advice()
    return pl.Callback()


class _Keeper(pl.Callback):
    def __init__(self, path: Path, schedule: Schedule) -> None:
        self.path, self.interval, self.saved = path, schedule.checkpoint_seconds, time.monotonic()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        due = (
            time.monotonic() - self.saved >= self.interval
            and trainer.global_step < module.plan.steps
        )
        if trainer.strategy.broadcast(due and not trainer.should_stop):
            trainer.save_checkpoint(self.path, weights_only=False)
            self.saved = time.monotonic()


class _TensorFileIO(CheckpointIO):
    """Lightning's own checkpoints are pickles, which a collection must not hold."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        write_tree(checkpoint, Path(path))

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return read_tree(Path(path))

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)


def _silence_advice() -> None:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
    warnings.filterwarnings("ignore", "Grad strides")  # Those of 1 x 1 kernels differ in name only.


@contextmanager
def _as_library() -> Iterator[None]:
    """Silence Lightning's advice, and leave it to the caller what an interruption means."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        with warnings.catch_warnings():
            _silence_advice()
            yield
    except SIGTERMException:  # It would end the process with status 0.
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
