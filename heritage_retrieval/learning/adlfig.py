"""The learner that trains a network on each new style, under distillation from the old one."""

import hashlib
import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from heritage_retrieval.encoders import presets
from heritage_retrieval.errors import InputError
from heritage_retrieval.extras import require_extra
from heritage_retrieval.files import creating_folder
from heritage_retrieval.learning.learner import Learned, Lesson
from heritage_retrieval.storage.records import Entry, LearnerSpec

if TYPE_CHECKING:
    from heritage_retrieval.learning.recipe import Recipe


class Adlfig:
    trains = True

    def specify(
        self, kept: LearnerSpec | None, encoder: str | None, settings: Sequence[str]
    ) -> LearnerSpec:
        if kept and encoder in (None, kept.encoder) and not settings:
            return kept
        self.require_installed()
        from heritage_retrieval.learning.consent import record_consent
        from heritage_retrieval.learning.recipe import joined_settings, load_recipe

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

    def same_encoder(self, stored: LearnerSpec, wanted: LearnerSpec) -> bool:
        return stored.encoder == wanted.encoder

    def require_installed(self) -> None:
        require_extra("train", "Training with adlfig")

    def learn(self, spec: LearnerSpec, lesson: Lesson) -> Learned:
        self.require_installed()
        from heritage_retrieval.encoders.exported import NETWORK
        from heritage_retrieval.encoders.opening import open_encoder
        from heritage_retrieval.learning.consent import require_consent
        from heritage_retrieval.learning.recipe import load_recipe
        from heritage_retrieval.learning.training.adlfig import train_step
        from heritage_retrieval.learning.training.describer import export_trained

        folder, progress, recipe = lesson.folder, lesson.progress, load_recipe(spec.settings)
        if not lesson.entries:
            raise InputError(
                "adlfig needs photos with a style to train on. Sort some into subfolders."
            )
        require_consent(spec.settings)
        chosen = _training_share(lesson.entries, recipe)
        previous = folder.models / lesson.previous / NETWORK if lesson.previous else None
        job = repr((lesson.previous, [(entry.sha256, entry.style) for entry in chosen], recipe))
        # The same job finds the same folder, and so whatever an interrupted attempt finished.
        workplace = folder.training / hashlib.sha256(job.encode()).hexdigest()[:24]
        workplace.mkdir(parents=True, exist_ok=True)
        network, model = workplace / NETWORK, workplace / "model"
        if not network.exists():
            previews = [folder.preview(entry.sha256) for entry in chosen]
            train_step(previews, [e.style for e in chosen], previous, network, recipe, progress)
        if not model.exists():
            progress("Exporting the network", 0, 0)
            with creating_folder(model) as scratch:
                shutil.copyfile(network, scratch / NETWORK)
                export_trained(scratch, recipe.side)
        return Learned(open_encoder(model), chosen)


def _naming(backbone: str) -> str:
    return f"backbone={json.dumps(backbone, ensure_ascii=False)}"  # A path may hold " #" or ": ".


def _stored_name(backbone: str) -> str:
    """Return a name that means the same from any working directory."""
    is_timm_name = re.fullmatch(r"\w[\w.-]*", backbone) and not Path(backbone).is_dir()
    return backbone if is_timm_name else presets.stored_name(backbone)


def _check_backbone(recipe: "Recipe") -> None:
    """Refuse, before any photo is read, a backbone that cannot be trained or exported."""
    from heritage_retrieval.learning.training.backbones import names_dinov2

    if names_dinov2(recipe.backbone) and recipe.on_dinov2().head != "projection":
        raise InputError("A collection trains DINOv2 with head=projection. Leave `head` out.")


def _training_share(entries: Sequence[Entry], recipe: "Recipe") -> list[Entry]:
    from heritage_retrieval.sources.splits import held_out, site_groups

    ordered = sorted(entries, key=lambda entry: entry.sha256)
    if not recipe.held_out:
        return ordered
    groups = site_groups(entry.metadata for entry in ordered)
    held = held_out([entry.style for entry in ordered], groups, recipe.held_out, recipe.seed)
    return [entry for entry, kept_out in zip(ordered, held, strict=True) if not kept_out]
