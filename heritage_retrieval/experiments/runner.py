"""Run what a study still lacks, and write up all that is finished."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from heritage_retrieval.errors import InputError, ModelError
from heritage_retrieval.experiments.continual import class_counts, forgetting, scenario
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.learners import LEARNERS
from heritage_retrieval.experiments.provenance import hardware, versions
from heritage_retrieval.experiments.scoring import Json, final_scores
from heritage_retrieval.experiments.study import Run, Study
from heritage_retrieval.experiments.workshop import Workshop, read_json, write_json
from heritage_retrieval.experiments.writeup import write_up
from heritage_retrieval.learning.training.increment import for_this_machine
from heritage_retrieval.learning.training.inputs import fingerprint
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.sources.listing import Skipped

_MEASURES = ("accuracy", "map")


@dataclass(frozen=True)
class Results:
    runs: list[Json]
    """The entries of `results.json`."""
    skipped: list[Skipped]
    outdated: list[str]
    """Finished runs that are left out, because their data or settings differ from today's."""
    failures: dict[str, str]
    """Why a run could not be done, by name. The others went on."""


def run_study(
    study: Study, data: Path, out: Path, only: Sequence[str] = (), progress: Progress = silent
) -> Results:
    """Do each chosen run for each seed, unless `out` holds it already."""
    names = study.chosen(only)
    runs = {name: for_this_machine(run) for name, run in study.runs.items()}
    if data.expanduser().resolve() in (out.resolve(), *out.resolve().parents):
        raise InputError(f"{out} lies inside the data. Choose another folder with --out.")
    dataset = load_dataset(data, study.protocol, progress)
    counts = class_counts(len(dataset.styles), study.protocol)
    steps, single_step = scenario(dataset, counts), scenario(dataset, [sum(counts)])
    workshop = Workshop(dataset, steps, single_step, out / "cache", progress)
    conditions = fingerprint(dataset.hash, counts)

    def is_current(record: Json) -> bool:
        run = runs.get(record["name"])
        same = run is None or record["config"] == _seeded(run, record["seed"]).model_dump()
        return same and record["conditions"] == conditions

    failures: dict[str, str] = {}
    jobs = [(name, seed) for seed in study.protocol.seeds for name in names]
    for number, (name, seed) in enumerate(jobs, 1):
        place = Path(dataset.name, name.replace("/", "+"), f"seed-{seed}")
        path = (out / "runs" / place).with_suffix(".json")
        if name in failures or ((record := read_json(path)) and is_current(record)):
            continue
        label = f"{number}/{len(jobs)} {name}, seed {seed}"
        labelled = replace(workshop, progress=_prefixed(progress, label))
        checkpoint = Path("checkpoints", place).with_suffix(".safetensors")
        try:
            measured = _measure(labelled, _seeded(runs[name], seed), out / checkpoint)
        except ModelError as error:
            failures[name] = str(error)
            continue
        about = {"name": name, "dataset": dataset.name, "seed": seed, "conditions": conditions}
        saved = {"protocol": study.protocol.model_dump(), "checkpoint": checkpoint.as_posix()}
        write_json(path, about | measured | saved)

    order = {name: index for index, name in enumerate(runs)}
    finished = [record for path in out.glob("runs/*/*/seed-*.json") if (record := read_json(path))]
    finished.sort(
        key=lambda r: (r["dataset"], order.get(r["name"], len(runs)), r["name"], r["seed"])
    )
    kept = [r for r in finished if r["dataset"] != dataset.name or is_current(r)]
    outdated = [f"{r['name']}, seed {r['seed']}" for r in finished if r not in kept]
    write_up(kept, out)
    return Results(kept, dataset.skipped, outdated, failures)


def _measure(workshop: Workshop, run: Run, checkpoint: Path) -> Json:
    learned = LEARNERS[run.learner](workshop, run, checkpoint)
    dataset, history = workshop.dataset, [step["by_step"] for step in learned.steps]
    falls = {key: [[scores[key] for scores in row] for row in history] for key in _MEASURES}
    return {
        "seconds": sum(step["seconds"] for step in learned.steps),
        "parameters": {"total": learned.total, "trainable": learned.trainable},
        "keeps_old_photos": bool(run.replay) or not run.incremental,
        **final_scores(dataset, learned.embeddings),
        "steps": learned.steps,
        "forgetting": {key: forgetting(falls[key]) if run.incremental else None for key in falls},
        "data": {
            "hash": dataset.hash,
            "gallery": int((~dataset.is_query).sum()),
            "queries": int(dataset.is_query.sum()),
            "skipped": len(dataset.skipped),
            "class_order": [[dataset.styles[i] for i in step.classes] for step in workshop.steps],
        },
        "config": run.model_dump(),
        "versions": versions(),
        "hardware": hardware(run),
    }


def _seeded(run: Run, seed: int) -> Run:
    return run.model_copy(update={"seed": seed})


def _prefixed(progress: Progress, label: str) -> Progress:
    return lambda stage, done, total: progress(f"{label}: {stage}", done, total)
