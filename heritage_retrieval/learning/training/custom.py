"""Build the loss and the miner that a recipe names by import path."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

from torch import Tensor, nn

from heritage_retrieval.errors import HeritageError, InputError, cause_of
from heritage_retrieval.learning.recipe import Imported, Recipe
from heritage_retrieval.settings.reading import parse


def imported(path: str) -> Any:
    """Return what `package.module.Name` stands for. This runs the module's code."""
    module, _, name = path.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except Exception as error:  # Someone else's module may fail in any way.
        raise InputError(
            f"Cannot import '{path}' ({cause_of(error)}). Write package.module.Name, and install "
            "the package or add its folder to PYTHONPATH."
        ) from error


def build(named: Imported, known: Mapping[str, Any]) -> Callable[..., Any]:
    """Return an instance of a class, or a function with its arguments bound.

    An argument that is a key of `known` is replaced, and one with a `class_path` is built too.
    """

    def value(given: Any) -> Any:
        if isinstance(given, dict) and "class_path" in given:
            return build(parse(Imported, given), known)
        return known.get(given, given) if isinstance(given, str) else given

    found = imported(named.class_path)
    is_class = inspect.isclass(found)
    arguments = {key: value(given) for key, given in named.init_args.items()}
    try:
        return found(**arguments) if is_class else partial(found, **arguments)
    except Exception as error:
        raise InputError(
            f"Cannot build '{named.class_path}' ({cause_of(error)}). Check its init_args."
        ) from error


class CustomLoss(nn.Module):
    """Calls `loss(embeddings, classes)`, with a miner's choice as a third argument."""

    def __init__(self, loss: Imported, miner: Imported | None, classes: int, width: int) -> None:
        super().__init__()
        known = {"$classes": classes, "$width": width}
        self.name, self.loss = loss.class_path, build(loss, known)
        self.miner = build(miner, known) if miner else None

    def forward(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        try:
            mined = [self.miner(embeddings, classes)] if self.miner else []
            return self.loss(embeddings, classes, *mined).reshape(())
        except HeritageError:
            raise
        except Exception as error:
            raise InputError(
                f"The loss '{self.name}' or its miner failed ({cause_of(error)}). A loss takes "
                "embeddings (B, d) and classes (B,), and returns a tensor of one number."
            ) from error


def custom_loss(recipe: Recipe, classes: int, width: int) -> CustomLoss | None:
    return CustomLoss(recipe.loss, recipe.miner, classes, width) if recipe.loss else None
