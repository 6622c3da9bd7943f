"""Settle the backbone and settings that an ADLFIG collection trains with."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from heritage_retrieval.encoders import presets
from heritage_retrieval.errors import InputError
from heritage_retrieval.learning.consent import record_consent
from heritage_retrieval.learning.recipe import Recipe, joined_settings, load_recipe
from heritage_retrieval.storage.records import LearnerSpec


def specify(kept: LearnerSpec | None, encoder: str | None, settings: Sequence[str]) -> LearnerSpec:
    """Lay what was typed over what the collection has. Raises `InputError` for a bad setting."""
    typed = [_naming(encoder), *settings] if encoder else settings
    joined = joined_settings(kept.settings if kept else (), typed)
    recipe = load_recipe(joined)
    name = recipe.backbone
    if not kept or name != kept.encoder:
        name = _stored_name(name)
        if name != recipe.backbone:
            joined = joined_settings(joined, [_naming(name)])
    if not kept:
        _check_backbone(recipe)
    record_consent(settings)
    return LearnerSpec("adlfig", name, joined)


def _naming(backbone: str) -> str:
    return f"backbone={json.dumps(backbone, ensure_ascii=False)}"  # A path may hold " #" or ": ".


def _stored_name(backbone: str) -> str:
    """Return a name that means the same from any working directory."""
    is_timm_name = re.fullmatch(r"\w[\w.-]*", backbone) and not Path(backbone).is_dir()
    return backbone if is_timm_name else presets.stored_name(backbone)


def _check_backbone(recipe: Recipe) -> None:
    """Refuse, before any photo is read, a backbone that cannot be trained or exported."""
    from heritage_retrieval.learning.training.backbones import names_dinov2

    if names_dinov2(recipe.backbone) and recipe.on_dinov2().head != "projection":
        raise InputError("A collection trains DINOv2 with head=projection. Leave `head` out.")
