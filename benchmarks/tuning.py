"""Choose the settings of every baseline of `compare` by one rule, on validation photos.

    python -m benchmarks.tuning DATA WORK [METHOD]... [--skip-grid]

A method first tries every combination of three values of three settings. Then each setting whose
best value lies at an edge takes steps outwards for as long as they pay. The score is the mAP over
all classes. No test photo is scored, and a stopped search resumes.
"""

import argparse
import json
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from heritage_retrieval.experiments.compare.executor import Executor
from heritage_retrieval.experiments.compare.settings import Run
from heritage_retrieval.experiments.dataset import load_dataset
from heritage_retrieval.experiments.records import read_json, write_json
from heritage_retrieval.experiments.study import load_study
from heritage_retrieval.learning.training.inputs import fingerprint
from heritage_retrieval.progress import silent

Grid = dict[str, list[float]]
Choice = dict[str, float]

LEAST_GAIN = 0.005
MOST_STEPS = 8

SHARED: Grid = {"rate": [3e-4, 1e-3, 3e-3], "slowdown": [1, 5, 30]}
CENTRES: Grid = {"scale": [8, 32, 128], "backbone_rate": [1e-3, 3e-3, 1e-2], "slowdown": [1, 5, 30]}
AT_ONCE: Grid = {"rate": [3e-4, 1e-3, 3e-3], "backbone_rate": [3e-4, 1e-3, 3e-3]}
GRIDS: dict[str, Grid] = {
    "finetune/slow": {"triplet": [0.3, 1, 3], **SHARED, "slowdown": [5, 30, 150]},
    "adlfig/paper": {"distillation": [1, 3, 10], "mmd": [1, 5, 20], "slowdown": [1, 5, 30]},
    "lwf": {"lwf": [1, 3, 10], **SHARED},
    "ewc": {"ewc": [1e3, 1e5, 1e7], **SHARED},
    "replay": {"triplet": [0.3, 1, 3], **SHARED},
    "dgcrl": CENTRES,
    "dgpcrl": CENTRES,
    "dgpcrl/clamp": CENTRES,
    "asen": {"margin": [0.2, 0.5, 0.8], **SHARED},
    "joint": {"triplet": [0.3, 1, 3], **AT_ONCE},
    "dgpcrl/joint": {**AT_ONCE, "scale": CENTRES["scale"], "rate": [1e-4, 1e-3, 1e-2]},
    "asen/joint": {"margin": [0.2, 0.5, 0.8], **AT_ONCE},
}
# What each grid chose on nepal-temples, from which --skip-grid starts.
BEST_IN_GRID: dict[str, Choice] = {
    "finetune/slow": {"triplet": 0.3, "rate": 1e-3, "slowdown": 150},
    "adlfig/paper": {"distillation": 10, "mmd": 1, "slowdown": 30},
    "lwf": {"lwf": 10, "rate": 1e-3, "slowdown": 30},
    "ewc": {"ewc": 1e5, "rate": 3e-3, "slowdown": 1},
    "replay": {"triplet": 1, "rate": 1e-3, "slowdown": 1},
    "dgcrl": {"scale": 128, "backbone_rate": 1e-2, "slowdown": 30},
    "dgpcrl": {"scale": 8, "backbone_rate": 1e-2, "slowdown": 30},
    "dgpcrl/clamp": {"scale": 8, "backbone_rate": 1e-2, "slowdown": 30},
    "asen": {"margin": 0.8, "rate": 1e-3, "slowdown": 30},
    "joint": {"triplet": 0.3, "rate": 3e-3, "backbone_rate": 3e-3},
    "dgpcrl/joint": {"rate": 1e-4, "backbone_rate": 3e-3, "scale": 32},
    "asen/joint": {"margin": 0.2, "rate": 1e-3, "backbone_rate": 3e-3},
}


def widened(grid: Grid, best: Choice, score: Callable[[Choice], float]) -> tuple[Choice, int]:
    """Return the choice after stepping past the grid's edges, and the number of trials it took.

    The settings at an edge take turns. Each steps by the ratio of its two outermost values, and
    drops out at the first step that gains too little.
    """
    outwards = deque(
        (key, values[edge] / values[1])
        for key, values in grid.items()
        for edge in (0, -1)
        if best[key] == values[edge]
    )
    trials = 0
    while outwards and trials < MOST_STEPS:
        key, ratio = outwards.popleft()
        beyond = best | {key: float(f"{best[key] * ratio:.2g}")}
        trials += 1
        if score(beyond) >= score(best) + LEAST_GAIN:
            best = beyond
            outwards.append((key, ratio))
    return best, trials


def validation_map(executor: Executor, work: Path, run: Run, choice: Choice) -> float:
    trial = executor.adapted(run.model_copy(update=choice))
    path = work / f"{fingerprint(executor.dataset.hash, trial.model_dump())}.json"
    if read_json(path) is None:
        measured = executor.measure(trial, work / "last.safetensors", silent)
        write_json(path, {"choice": choice, "map": measured["metrics"]["map"]})
    return read_json(path)["map"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("methods", nargs="*", default=list(GRIDS))
    parser.add_argument("--skip-grid", action="store_true", help="only step past the edges")
    arguments = parser.parse_args()
    study = load_study("compare", ["queries=validation", "seeds=[0]"])
    dataset = load_dataset(arguments.data, study.protocol, silent)
    executor = Executor(dataset, study.protocol, arguments.work / "cache")
    for method in arguments.methods:
        grid, score = (
            GRIDS[method],
            partial(validation_map, executor, arguments.work, study.runs[method]),
        )
        choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        start = BEST_IN_GRID[method] if arguments.skip_grid else max(choices, key=score)
        best, steps = widened(grid, start, score)
        found = {"best in grid": score(start), "steps": steps, "best": score(best)}
        print(json.dumps({"method": method, **found, **best}), flush=True)


if __name__ == "__main__":
    main()
