"""Choose a collection's learner, and give a draft the model that the learner calls for."""

import hashlib
import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from heritage_retrieval.changes.draft import Draft
from heritage_retrieval.encoders import presets
from heritage_retrieval.errors import InputError
from heritage_retrieval.files import creating_folder
from heritage_retrieval.names import printable
from heritage_retrieval.storage.folder import Folder, delete
from heritage_retrieval.storage.records import Entry, LearnerSpec, Method

if TYPE_CHECKING:
    from heritage_retrieval.encoders.exported import Encoder
    from heritage_retrieval.learning.recipe import Recipe


def choose_learner(
    current: LearnerSpec | None, method: Method | None, encoder: str | None, settings: Sequence[str]
) -> LearnerSpec:
    """Fill in what was not asked for: from `current` if the method stays, else with defaults."""
    method = method or (current.method if current else "analytic")
    if method not in get_args(Method):
        raise InputError(f"There is no method '{printable(method)}'. Use analytic or adlfig.")
    kept = current if current and current.method == method else None
    if method == "analytic":
        if settings:
            raise InputError("--set changes the adlfig recipe; the analytic learner has none.")
        name = (
            presets.stored_name(encoder) if encoder else kept.encoder if kept else presets.DEFAULT
        )
        return LearnerSpec(method, name)
    if kept and encoder in (None, kept.encoder) and not settings:
        return kept
    from heritage_retrieval.learning.recipe import load_recipe

    backbone = [f"backbone={encoder}"] if encoder else []
    joined = (*(kept.settings if kept else ()), *backbone, *settings)
    return LearnerSpec(method, load_recipe(joined).backbone, joined)


def refuse_other_learner(current: LearnerSpec, wanted: LearnerSpec) -> None:
    same_encoder = current.encoder == wanted.encoder or (
        current.method == wanted.method == "analytic"
        and presets.resolve(current.encoder) == presets.resolve(wanted.encoder)
    )
    if current.method != wanted.method or not same_encoder:
        raise InputError(
            f"This collection uses {current.method} on '{current.encoder}', and vectors of "
            "different models cannot be mixed. Leave the option out, or move the collection with "
            f"`heritage rebuild --method {wanted.method} --encoder {wanted.encoder}`."
        )


def use_pretrained(draft: Draft, name: str) -> "Encoder":
    from heritage_retrieval.encoders.pretrained import pretrained_encoder

    return _adopt(draft, pretrained_encoder(name, draft.progress))


def train_network(
    draft: Draft, learner: LearnerSpec, entries: Sequence[Entry], *, first: bool
) -> None:
    """Train adlfig on a share of `entries` and no other photo, from ImageNet if it is `first`."""
    from heritage_retrieval.encoders.export.graphs import write_encoder
    from heritage_retrieval.encoders.exported import NETWORK, Encoder
    from heritage_retrieval.learning.recipe import load_recipe
    from heritage_retrieval.learning.training.adlfig import train_step
    from heritage_retrieval.learning.training.describer import trained_describer

    folder, recipe = draft.folder, load_recipe(learner.settings)
    if not entries:
        raise InputError("adlfig needs photos with a style to train on. Sort some into subfolders.")
    chosen = _training_share(entries, recipe)
    draft.edits |= {entry.photo: entry._replace(trained=True) for entry in chosen}
    previous = None if first else folder.models / draft.base.model / NETWORK
    job = repr((None if first else draft.base.model, [(e.sha256, e.style) for e in chosen], recipe))
    # The same job finds the same folder, and so whatever an interrupted attempt finished.
    workshop = folder.training / hashlib.sha256(job.encode()).hexdigest()[:24]
    workshop.mkdir(parents=True, exist_ok=True)
    network, model = workshop / NETWORK, workshop / "model"
    if not network.exists():
        previews = [folder.preview(entry.sha256) for entry in chosen]
        train_step(previews, [e.style for e in chosen], previous, network, recipe, draft.progress)
    if not model.exists():
        draft.progress("Exporting the network", 0, 0)
        with creating_folder(model) as scratch:
            shutil.copyfile(network, scratch / NETWORK)
            write_encoder(trained_describer(network, recipe.side), scratch)
    _adopt(draft, Encoder(model))


def _training_share(entries: Sequence[Entry], recipe: "Recipe") -> list[Entry]:
    from heritage_retrieval.sources.splits import held_out, site_groups

    ordered = sorted(entries, key=lambda entry: entry.sha256)
    if not recipe.held_out:
        return ordered
    groups = site_groups(entry.metadata for entry in ordered)
    held = held_out([entry.style for entry in ordered], groups, recipe.held_out, recipe.seed)
    return [entry for entry, kept_out in zip(ordered, held, strict=True) if not kept_out]


def _adopt(draft: Draft, encoder: "Encoder") -> "Encoder":
    draft.revision = draft.revision._replace(model=encoder.card.fingerprint)
    return install(draft.folder, encoder)


def install(folder: Folder, encoder: "Encoder") -> "Encoder":
    """Copy a model into the collection, so that the collection needs nothing outside itself."""
    from heritage_retrieval.encoders.exported import Encoder, is_intact

    target = folder.models / encoder.card.fingerprint
    if not is_intact(target, target.name):
        delete(target)
        with creating_folder(target) as scratch:
            for source in encoder.folder.iterdir():
                shutil.copyfile(source, scratch / source.name)
    return Encoder(target)
