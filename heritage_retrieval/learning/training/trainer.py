"""The project's one training loop. It knows nothing of the network or the loss it is given."""

import logging
import math
import signal
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins import CheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch import Tensor, nn
from torch.utils.data import DataLoader

from heritage_retrieval.errors import ModelError
from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.learning.training.hardware import device_of, precision_of
from heritage_retrieval.learning.training.samples import GroupedBatches, Samples, Transform
from heritage_retrieval.learning.training.tensorfile import read_tree, write_tree
from heritage_retrieval.progress import Progress, silent

_STEPS_WORTH_COMPILING = 5000
"""Compiling takes about a minute, which only a run of several minutes can win back."""


def fit(
    model: nn.Module,
    objective: nn.Module,
    samples: Samples,
    transform: Transform,
    schedule: Schedule,
    *,
    pretrained: nn.Module | None = None,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Train `model` in place and leave it on the CPU in eval mode.

    Args:
        objective: Called with the model, a batch of inputs and their labels; returns the loss.
        transform: Turns a batch of stored rows into inputs, on the device.
        pretrained: The part of the model that learns at `backbone_rate`.
        checkpoint: Where the state is kept between epochs. If the file exists, training goes on
            from it, so its name must tell the job. It is removed at the end.
    """
    device = device_of(schedule)
    batches = len(GroupedBatches(samples.labels, schedule.batch, 0, ranks=schedule.devices))
    epochs = max(schedule.epochs, math.ceil(schedule.min_steps / batches))
    pays = device.type == "cuda" and epochs * batches >= _STEPS_WORTH_COMPILING
    model.train().to(memory_format=torch.channels_last)
    if pays if schedule.compile == "auto" else schedule.compile:
        model.compile()
    callbacks: list[pl.Callback] = [_Keeper(checkpoint, schedule)] if checkpoint else []
    alone = schedule.devices == 1 and schedule.strategy == "auto"
    if alone:  # The caller's progress bar cannot follow into other processes.
        callbacks.append(_Reporter(progress))
    lesson = _Lesson(model, objective, samples, transform, schedule, pretrained, epochs * batches)
    with _as_library():
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=schedule.devices,
            strategy="auto" if alone else schedule.strategy.replace("auto", "ddp_spawn"),
            precision=precision_of(schedule),  # type: ignore[arg-type]
            max_epochs=epochs,
            callbacks=callbacks,
            plugins=[_TensorFileIO()],
            use_distributed_sampler=False,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(lesson, ckpt_path=checkpoint if checkpoint and checkpoint.exists() else None)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    model.cpu().eval().zero_grad()
    if not all(weights.isfinite().all() for weights in model.parameters()):
        raise ModelError("Training diverged. Lower `rate` and `backbone_rate`.")


class _Lesson(pl.LightningModule):
    def __init__(
        self,
        model: nn.Module,
        objective: nn.Module,
        samples: Samples,
        transform: Transform,
        schedule: Schedule,
        pretrained: nn.Module | None,
        steps: int,
    ) -> None:
        super().__init__()
        self.model, self.samples, self.transform = model, samples, transform
        self.schedule, self.steps = schedule, steps
        # Not submodules: a frozen teacher belongs in neither the checkpoint nor the optimiser.
        self.aside = (objective, pretrained)

    def on_fit_start(self) -> None:
        self.aside[0].to(self.device)

    def on_train_start(self) -> None:
        # A checkpoint loses the channels-last layout, and fused optimisers pair values by address.
        for weights, state in self.trainer.optimizers[0].state.items():
            for name, value in state.items():
                if value.ndim == 4:
                    state[name] = torch.empty_like(weights).copy_(value)

    def train_dataloader(self) -> DataLoader:
        order = GroupedBatches(
            self.samples.labels[:, 0],
            self.schedule.batch,
            self.schedule.seed,
            self.global_rank,
            self.trainer.world_size,
        )
        pinned = self.device.type == "cuda"
        return DataLoader(self.samples, None, sampler=order, pin_memory=pinned)  # type: ignore[arg-type]

    def training_step(self, batch: Sequence[Tensor], index: int) -> Tensor:
        # Seeding by the step lets a resumed run draw exactly what an unbroken one would.
        torch.manual_seed(hash((self.schedule.seed, self.global_step, self.global_rank)) % 2**32)
        rows, labels = batch
        return self.aside[0](self.model, self.transform(rows), labels)

    def configure_optimizers(self) -> Any:
        schedule, pretrained = self.schedule, self.aside[1]
        slow = set() if pretrained is None else set(pretrained.parameters())
        trained = [weights for weights in self.model.parameters() if weights.requires_grad]
        groups = [
            {"params": [w for w in trained if w not in slow], "lr": schedule.rate},
            {"params": [w for w in trained if w in slow], "lr": schedule.backbone_rate},
        ]
        decay = schedule.weight_decay
        optimiser = (
            torch.optim.AdamW(groups, weight_decay=decay, fused=True)
            if schedule.optimiser == "adamw"
            else torch.optim.SGD(groups, momentum=0.9, weight_decay=decay, fused=True)
        )

        def warm_up_then_cosine(step: int) -> float:
            warm = min(1.0, 10 * (step + 1) / self.steps)
            return warm * (1 + math.cos(math.pi * step / self.steps)) / 2

        rates = torch.optim.lr_scheduler.LambdaLR(optimiser, warm_up_then_cosine)
        return [optimiser], [{"scheduler": rates, "interval": "step"}]


class _Reporter(pl.Callback):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def on_train_batch_end(self, trainer: pl.Trainer, lesson: Any, *_: Any) -> None:
        self.progress("Training", trainer.global_step, lesson.steps)


class _Keeper(pl.Callback):
    def __init__(self, path: Path, schedule: Schedule) -> None:
        self.path, self.interval, self.saved = path, schedule.checkpoint_seconds, time.monotonic()

    def on_train_epoch_end(self, trainer: pl.Trainer, lesson: Any) -> None:
        due = time.monotonic() - self.saved >= self.interval and trainer.global_step < lesson.steps
        if trainer.strategy.broadcast(due):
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


@contextmanager
def _as_library() -> Iterator[None]:
    """Silence Lightning's advice, and leave it to the caller what an interruption means."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    except SIGTERMException:  # It would end the process with status 0.
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
