"""Give every baseline of `compare` the same number of trials on validation photos.

    python -m benchmarks.tuning DATA WORK [METHOD]...

Each method tries every combination of three values of three settings. The best mAP over all
classes wins. No test photo is scored, and a stopped search resumes.
"""

import argparse
import json
from itertools import product
from pathlib import Path

from heritage_retrieval.experiments.runner import run_study
from heritage_retrieval.experiments.study import load_study

SHARED = {"rate": [3e-4, 1e-3, 3e-3], "slowdown": [1, 5, 30]}
CENTRES = {"scale": [8, 32, 128], "backbone_rate": [1e-3, 3e-3, 1e-2], "slowdown": [1, 5, 30]}
AT_ONCE = {"rate": [3e-4, 1e-3, 3e-3], "backbone_rate": [3e-4, 1e-3, 3e-3]}
GRIDS: dict[str, dict[str, list]] = {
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("methods", nargs="*", default=list(GRIDS))
    arguments = parser.parse_args()
    study = load_study("compare", ["queries=validation", "seeds=[0]"])
    for method in arguments.methods:
        grid = GRIDS[method]
        trials = {
            f"{method.replace('/', '-')}/{number}": dict(zip(grid, values, strict=True))
            for number, values in enumerate(product(*grid.values()))
        }
        runs = {name: study.runs[method].model_copy(update=keys) for name, keys in trials.items()}
        results = run_study(study._replace(runs=runs), arguments.data, arguments.work)
        scores = {r["name"]: r["metrics"]["map"] for r in results.runs if r["name"] in trials}
        best = max(scores, key=scores.__getitem__)
        found = {"trials": len(scores), "worst": min(scores.values()), "best": scores[best]}
        print(json.dumps({"method": method, **found, **trials[best]}), flush=True)


if __name__ == "__main__":
    main()
