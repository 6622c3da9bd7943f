"""Run what a study still lacks, and write up all that is finished."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from heritage_retrieval.errors import HeritageError, InputError, ModelError
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.executor import Executor
from heritage_retrieval.experiments.kinds import part_of
from heritage_retrieval.experiments.provenance import hardware, versions
from heritage_retrieval.experiments.queries import write_queries
from heritage_retrieval.experiments.records import Json, read_json, write_json
from heritage_retrieval.experiments.study import Study
from heritage_retrieval.experiments.writeup import write_up
from heritage_retrieval.learning.training.inputs import fingerprint
from heritage_retrieval.progress import Progress, silent
from heritage_retrieval.settings.reading import Settings
from heritage_retrieval.sources.listing import Skipped


@dataclass(frozen=True)
class Results:
    runs: list[Json]
    """The entries of `results.json`."""
    skipped: list[Skipped]
    outdated: list[str]
    """Finished runs that are left out, because their data or settings differ from today's."""
    failures: dict[str, str]
    """Why a run could not be done, by name. The others went on."""
    validation_is_test: bool


def run_study(
    study: Study, data: Path, out: Path, only: Sequence[str] = (), progress: Progress = silent
) -> Results:
    """Do each chosen run for each seed, unless `out` holds it already."""
    names = study.chosen(only)
    kind, executor_type = study.protocol.kind, part_of(study.protocol.kind, "executor").Executor
    if data.expanduser().resolve() in (out.resolve(), *out.resolve().parents):
        raise InputError(f"{out} lies inside the data. Choose another folder with --out.")
    dataset = load_dataset(data, study.protocol, progress)
    executor: Executor = executor_type(dataset, study.protocol, out / "cache")
    # Adapting a run may download its model, so it waits until the run is needed.
    adapted = cache(lambda name: executor.adapted(study.runs[name]))
    own_files = cache(lambda name: executor.own_files(study.runs[name]))
    conditions = fingerprint(dataset.hash, executor.conditions())

    def is_current(record: Json) -> bool:
        name, alike = record["name"], record["conditions"] == conditions
        if not alike or name not in study.runs:
            return alike
        wanted = _seeded(adapted(name), record["seed"]).model_dump()
        same_files = record.get("own_files") in (None, own_files(name))
        return same_files and executor.deciding(record["config"]) == executor.deciding(wanted)

    def belongs(record: Json) -> bool:
        alike = record["protocol"]["kind"] == kind
        return alike and (record["dataset"] != dataset.name or is_current(record))

    for record in _finished(out):
        if record["study"] != study.name and not belongs(record):
            raise InputError(
                f"{out} holds results of the study '{record['study']}', which '{study.name}' "
                "would replace. Choose another folder with --out."
            )

    for name in names:
        try:
            executor.check(study.runs[name])
        except HeritageError as error:
            raise InputError(f"The run '{name}' cannot start. {error}") from error

    failures: dict[str, str] = {}
    jobs = [(name, seed) for seed in study.protocol.seeds for name in names]
    for number, (name, seed) in enumerate(jobs, 1):
        place = Path(dataset.name, name.replace("/", "+"), f"seed-{seed}")
        path = (out / "runs" / place).with_suffix(".json")
        if name in failures or ((record := read_json(path)) and is_current(record)):
            continue
        label = f"{number}/{len(jobs)} {name}, seed {seed}"
        checkpoint = Path("checkpoints", place).with_suffix(".safetensors")
        try:
            run, hashes = _seeded(adapted(name), seed), own_files(name)
            measured = executor.measure(run, out / checkpoint, _prefixed(progress, label))
        except ModelError as error:
            failures[name] = str(error)
            continue
        queries = Path("queries", place).with_suffix(".csv")
        write_queries(out / queries, measured.pop("queries"))
        about = {"name": name, "dataset": dataset.name, "seed": seed, "conditions": conditions}
        origin = {
            "study": study.name,
            "data": dataset.describe() | measured.pop("data", {}),
            "config": run.model_dump(),
            "own_files": hashes,
            "protocol": study.protocol.model_dump(),
            "versions": versions(),
            "hardware": hardware(run),
            "checkpoint": checkpoint.as_posix() if (out / checkpoint).exists() else None,
            "queries": queries.as_posix(),
        }
        write_json(path, about | measured | origin)

    order = {name: index for index, name in enumerate(study.runs)}
    finished = _finished(out)
    finished.sort(
        key=lambda r: (r["dataset"], order.get(r["name"], len(order)), r["name"], r["seed"])
    )
    kept, outdated = [], []
    for record in finished:
        if belongs(record):
            kept.extend(_with_variants(record))
        else:
            outdated.append(f"{record['name']}, seed {record['seed']}")
    write_up(kept, part_of(kind, "presentation").PRESENTATION, study.protocol.reference, out)
    return Results(kept, dataset.skipped, outdated, failures, dataset.validation_is_test)


def _finished(out: Path) -> list[Json]:
    return [record for path in out.glob("runs/*/*/seed-*.json") if (record := read_json(path))]


def _with_variants(record: Json) -> list[Json]:
    variants = record.pop("variants", {})
    stem = record["name"] + ("-" if "/" in record["name"] else "/")
    return [record, *(record | keys | {"name": stem + end} for end, keys in variants.items())]


def _seeded(run: Settings, seed: int) -> Settings:
    return run.model_copy(update={"seed": seed})


def _prefixed(progress: Progress, label: str) -> Progress:
    return lambda stage, done, total: progress(f"{label}: {stage}", done, total)
