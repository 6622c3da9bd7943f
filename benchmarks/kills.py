"""Kill add, register, rebuild and undo at random moments, and check the collection after each.

    python -m benchmarks.kills [--kills 200] [--seed 0]

Uses small random networks on made-up photos, so that most of each command's time goes to writing.
Each command runs in a fork that has its imports done. Linux and macOS only.
"""

import argparse
import multiprocessing
import random
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

from heritage_retrieval import Collection
from tests.samples import STYLES, TINY_ADLFIG, save_photo, save_tiny_dinov2

COMMANDS = ("first add", "add", "register", "rebuild", "undo")
_PRELOAD = (
    "changes.checking",
    "evaluation.receipt",
    "learning.training.adlfig",
    "encoders.export.graphs",
)
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([f"heritage_retrieval.{module}" for module in _PRELOAD])


def perform(command: str, home: Path, root: Path, learner: dict) -> None:
    collection = Collection(home)
    if command == "first add":
        collection.add(root / "first", **learner)
    elif command == "add":
        collection.add(root / "more")
    elif command == "register":
        collection.register("Red", root / "Red")
    elif command == "rebuild":
        collection.rebuild()
    else:
        collection.undo()


def run(
    command: str, home: Path, root: Path, learner: dict, kill_after: float | None
) -> float | None:
    """Return how long the command took, or None if it was killed first."""
    process = _forks.Process(target=perform, args=(command, home, root, learner))
    process.start()
    began = time.monotonic()
    process.join(kill_after)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9), f"{command} failed"
    return time.monotonic() - began if process.exitcode == 0 else None


def state(home: Path, probe: Path) -> tuple:
    """Return the revision and every photo with its style, as a query sees them."""
    collection = Collection(home)
    if not (home / "collection.sqlite").exists():
        return (0,)
    checked, status = collection.check(), collection.status()
    assert checked.ok, checked.problems
    matches = collection.query(probe, 10_000)[0].matches if status.photos else []
    return (status.revision, *sorted((match.path, match.style) for match in matches))


def kill_many(root: Path, learner: dict, kills: int, seed: int) -> Counter[str]:
    """Count, by outcome, kills that landed while the command ran. Raises if one did harm."""
    for style, folder, seeds in (
        *((style, f"first/{style}", range(40)) for style in list(STYLES)[:2]),
        *((style, f"more/{style}", range(30, 70)) for style in list(STYLES)[1:3]),
        ("Red", "Red", range(70)),
    ):
        for number in seeds:
            save_photo(root / folder / f"{number}.png", style, number)
    probe, home = root / "Red/0.png", root / "collection"

    def reset(step: int) -> None:
        shutil.rmtree(home, ignore_errors=True)
        if step:
            shutil.copytree(root / f"after-{step - 1}", home)

    states, seconds = [(0,)], []
    for step, command in enumerate(COMMANDS):
        seconds.append(run(command, home, root, learner, None))
        states.append(state(home, probe))
        shutil.copytree(home, root / f"after-{step}")
    rng, outcomes = random.Random(seed), Counter[str]()
    while outcomes.total() < kills:
        step = outcomes.total() % len(COMMANDS)
        reset(step)
        if run(COMMANDS[step], home, root, learner, rng.uniform(0, seconds[step])) is not None:
            continue
        found = state(home, probe)
        assert found in states[step : step + 2], f"{COMMANDS[step]} left half a change"
        if found == states[step]:
            run(COMMANDS[step], home, root, learner, None)
            assert state(home, probe) == states[step + 1], f"{COMMANDS[step]} did not finish"
        outcomes[
            f"{COMMANDS[step]}: {'finished on rerun' if found == states[step] else 'done'}"
        ] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        save_tiny_dinov2(encoder := Path(scratch, "encoder"))
        Collection(Path(scratch, "warm")).add(
            save_photo(Path(scratch, "warm.png"), "Red", 0), encoder=str(encoder)
        )
        trained = options.kills // 4
        for name, learner, kills in (
            ("analytic", {"encoder": str(encoder)}, options.kills - trained),
            ("adlfig", {"method": "adlfig", "settings": TINY_ADLFIG}, trained),
        ):
            outcomes = kill_many(Path(scratch, name), learner, kills, options.seed)
            print(
                f"{name}: {kills} kills, none did harm", dict(sorted(outcomes.items())), flush=True
            )


if __name__ == "__main__":
    main()
