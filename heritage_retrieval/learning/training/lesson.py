"""Take a collection through one step of ADLFIG, from its previews to an exported encoder."""

import hashlib
import shutil
from collections.abc import Sequence

from heritage_retrieval.encoders.exported import NETWORK
from heritage_retrieval.encoders.opening import open_encoder
from heritage_retrieval.errors import InputError
from heritage_retrieval.files import creating_folder
from heritage_retrieval.learning.consent import require_consent
from heritage_retrieval.learning.learner import Learned, Lesson
from heritage_retrieval.learning.recipe import Recipe, load_recipe
from heritage_retrieval.learning.training.adlfig import train_step
from heritage_retrieval.learning.training.describer import export_trained
from heritage_retrieval.sources.splits import held_out, site_groups
from heritage_retrieval.storage.records import Entry, LearnerSpec


def learn(spec: LearnerSpec, lesson: Lesson) -> Learned:
    """Train and export, or go on with an interrupted attempt at the same lesson."""
    folder, progress, recipe = lesson.folder, lesson.progress, load_recipe(spec.settings)
    if not lesson.entries:
        raise InputError("adlfig needs photos with a style to train on. Sort some into subfolders.")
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


def _training_share(entries: Sequence[Entry], recipe: Recipe) -> list[Entry]:
    ordered = sorted(entries, key=lambda entry: entry.sha256)
    if not recipe.held_out:
        return ordered
    groups = site_groups(entry.metadata for entry in ordered)
    held = held_out([entry.style for entry in ordered], groups, recipe.held_out, recipe.seed)
    return [entry for entry, kept_out in zip(ordered, held, strict=True) if not kept_out]
