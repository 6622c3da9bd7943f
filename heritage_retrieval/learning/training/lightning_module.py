"""What Lightning is given: a model, its loss, its batches and its learning rates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

from heritage_retrieval.learning.recipe import Schedule
from heritage_retrieval.learning.training.processes import share_cores
from heritage_retrieval.learning.training.samples import GroupedBatches, Samples, Transform

_PLATEAU_FACTOR = 0.5


class Validation(NamedTuple):
    """Photos whose classification accuracy, after each epoch, steers the training."""

    samples: Samples
    transform: Transform
    patience: int
    """Epochs without a better accuracy after which training stops."""
    plateau: int | None
    """Such epochs after which the rates are halved. With None they follow the usual curve."""


class Epoch(NamedTuple):
    rate: float
    loss: float
    validation_loss: float
    validation_accuracy: float


@dataclass(frozen=True)
class Plan:
    """All but the model. A frozen teacher thus enters neither the checkpoint nor the optimiser."""

    objective: nn.Module
    samples: Samples
    transform: Transform
    schedule: Schedule
    pretrained: nn.Module | None

    @property
    def batches(self) -> int:
        return math.ceil(len(self.samples) / self.schedule.batch)

    @property
    def epochs(self) -> int:
        return max(self.schedule.epochs, math.ceil(self.schedule.min_steps / self.batches))

    @property
    def steps(self) -> int:
        return self.epochs * self.batches


class TrainingModule(pl.LightningModule):
    """Trains for all the plan's steps, at rates that warm up and then fall as a cosine."""

    def __init__(self, model: nn.Module, plan: Plan) -> None:
        super().__init__()
        self.model, self.plan = model, plan

    def epochs_done(self) -> list[Epoch]:
        return []

    def on_fit_start(self) -> None:
        self.plan.objective.to(self.device)
        share_cores(self.trainer.num_devices)
        if self.plan.schedule.compile:
            self.model.compile(mode="reduce-overhead" if self.device.type == "cuda" else None)

    def on_train_start(self) -> None:
        # A checkpoint loses the channels-last layout, and fused optimisers pair values by address.
        for weights, state in self.trainer.optimizers[0].state.items():
            for name, value in state.items():
                if value.ndim == 4:
                    state[name] = torch.empty_like(weights).copy_(value)

    def train_dataloader(self) -> DataLoader:
        samples, schedule = self.plan.samples, self.plan.schedule
        order = GroupedBatches(
            samples.labels[:, 0],
            schedule.batch,
            schedule.seed,
            self.global_rank,
            self.trainer.world_size,
            samples.together,
        )
        return self._loader(samples, order)

    def training_step(self, batch: Sequence[Tensor], index: int) -> Tensor:
        # Seeding by the step lets a resumed run draw exactly what an unbroken one would.
        seed = hash((self.plan.schedule.seed, self.global_step, self.global_rank)) % 2**32
        torch.default_generator.manual_seed(seed)  # torch.manual_seed takes a millisecond.
        if self.device.type != "cpu":
            torch.get_device_module(self.device).manual_seed(seed)
        rows, labels = batch
        found = self.plan.objective(self.model, self.plan.transform(rows), labels)
        terms = found if isinstance(found, dict) else {}
        loss = reduce(torch.add, terms.values()) if terms else found
        if self.logger:
            self.log_dict(
                terms | {"loss": loss}, on_step=False, on_epoch=True, batch_size=len(rows)
            )
        return loss

    def configure_optimizers(self) -> Any:
        schedule, pretrained = self.plan.schedule, self.plan.pretrained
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
        return [optimiser], self._rates(optimiser)

    def _rates(self, optimiser: torch.optim.Optimizer) -> list[dict[str, Any]]:
        steps = self.plan.steps

        def warm_up_then_cosine(step: int) -> float:
            warm = min(1.0, 10 * (step + 1) / steps)
            return warm * (1 + math.cos(math.pi * step / steps)) / 2

        rates = torch.optim.lr_scheduler.LambdaLR(optimiser, warm_up_then_cosine)
        return [{"scheduler": rates, "interval": "step"}]

    def _loader(self, samples: Samples, order: Any) -> DataLoader:
        return DataLoader(samples, None, sampler=order, pin_memory=self.device.type == "cuda")  # type: ignore[arg-type]


class ValidatedModule(TrainingModule):
    """Trains a classifier while its validation accuracy improves, and ends at its best."""

    history: Tensor

    def __init__(self, model: nn.Module, plan: Plan, validation: Validation) -> None:
        super().__init__(model, plan)
        self.validation = validation
        self.best: dict[str, Tensor] = {}
        # As a buffer, it is checkpointed and comes back from other processes with the weights.
        self.register_buffer("history", torch.full((plan.epochs, len(Epoch._fields)), math.nan))

    def epochs_done(self) -> list[Epoch]:
        done = self.history[~self.history[:, 0].isnan()].cpu().numpy()
        return [Epoch(*row) for row in done.astype(str).astype(float).tolist()]  # 0.1 stays 0.1.

    def configure_callbacks(self) -> pl.Callback:
        patience = self.validation.patience
        return pl.callbacks.EarlyStopping(
            "accuracy", patience=patience, mode="max", check_on_train_epoch_end=False
        )

    def val_dataloader(self) -> DataLoader:
        """Give each photo to one process, and every process the same number of batches."""
        samples, ranks = self.validation.samples, self.trainer.world_size
        count = math.ceil(len(samples) / self.plan.schedule.batch) * ranks
        batches = np.array_split(np.arange(len(samples)), count)
        return self._loader(samples, batches[self.global_rank :: ranks])

    def on_train_epoch_start(self) -> None:
        self.sums = torch.zeros(3, device=self.device)

    def training_step(self, batch: Sequence[Tensor], index: int) -> Tensor:
        loss = super().training_step(batch, index)
        self.sums[0] += loss.detach() * len(batch[1])
        return loss

    def validation_step(self, batch: Sequence[Tensor], index: int) -> None:
        logits, classes = self.model(self.validation.transform(batch[0])).float(), batch[1][:, 0]
        self.sums[1] += F.cross_entropy(logits, classes, reduction="sum")
        self.sums[2] += (logits.argmax(1) == classes).sum()

    def on_validation_epoch_end(self) -> None:
        loss, *scored = self.trainer.strategy.reduce(self.sums, reduce_op="sum").tolist()
        epoch = Epoch(
            self.trainer.optimizers[0].param_groups[0]["lr"],
            loss / len(self.plan.samples),
            *(total / len(self.validation.samples) for total in scored),
        )
        self.history[self.current_epoch] = self.history.new_tensor(epoch)
        *earlier, latest = (done.validation_accuracy for done in self.epochs_done())
        if latest > max(earlier, default=-1):
            self.best = {k: v.to("cpu", copy=True) for k, v in self.model.state_dict().items()}
        self.log("accuracy", latest)
        if not all(map(math.isfinite, epoch)):
            self.trainer.should_stop = True

    def on_train_end(self) -> None:
        self.model.load_state_dict(self.best)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["best"] = self.best

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.best = checkpoint["best"]

    def _rates(self, optimiser: torch.optim.Optimizer) -> list[dict[str, Any]]:
        if self.validation.plateau is None:
            return super()._rates(optimiser)
        rates = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimiser, "max", _PLATEAU_FACTOR, self.validation.plateau - 1, threshold=0
        )
        # Counted in steps, it acts before the epoch's checkpoint is written and not after.
        every = {"interval": "step", "frequency": self.plan.batches}
        return [{"scheduler": rates, "monitor": "accuracy", **every}]
