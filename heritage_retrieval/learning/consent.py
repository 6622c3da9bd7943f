"""Keep a collection's stored settings from running code that its user has not asked for.

A recipe may name a loss or miner by import path, and a collection may come from anyone. So such a
setting counts only once it has been typed on this machine.
"""

import shlex
from collections.abc import Sequence

from heritage_retrieval.encoders.integrity import leave_mark, mark_for
from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.recipe import load_recipe, setting_key
from heritage_retrieval.names import printable

_MAY_NAME_CODE = ("loss", "miner", "gpu", "dinov2")


def record_consent(typed: Sequence[str]) -> None:
    for setting in _may_name_code(typed):
        leave_mark(mark_for("typed", setting))


def require_consent(settings: Sequence[str]) -> None:
    """Raise `InputError` if training would import something that nobody here has named."""
    recipe = load_recipe(settings)
    if not any(variant.loss for variant in (recipe, recipe.on_gpu(), recipe.on_dinov2())):
        return
    foreign = [each for each in _may_name_code(settings) if not mark_for("typed", each).exists()]
    if foreign:
        options = " ".join(f"--set {shlex.quote(setting)}" for setting in foreign)
        raise InputError(
            "This collection trains with code that it names by import path, and nobody has allowed "
            "that on this machine. To train without it, add --set loss=null --set miner=null. If "
            f"you trust it, add {printable(options)}"
        )


def _may_name_code(settings: Sequence[str]) -> list[str]:
    return [each for each in settings if setting_key(each)[0] in _MAY_NAME_CODE]
