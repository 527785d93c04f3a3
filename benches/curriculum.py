"""How many candidates the abstractions and the guide each spare the later tasks of a curriculum.

    python benches/curriculum.py [SEED]

There are 30 tasks, of six kinds. The first 18 are over plain numbers. In the last 12 each number is hidden in a feature vector, in
a way that is new each time, so a module must be learned. Each of those is solved from the library of the first 18 three times: as
usual, without the abstractions and without the guide. Seed 0 is for the figures, and any other for development.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from measure import houdini, lists, row, write_task

EARLY, LATE, WIDTH, EXAMPLES, NOISE = 18, 12, 5, 2_000, 0.1
SWITCHES = [[], ["--no-abstractions"], ["--no-guide"]]
KINDS: dict[str, Callable[[Any], Any]] = {
    "highest balance": lambda x: max(0, x.cumsum().max()),
    "sum of balances": lambda x: x.cumsum().sum(),
    "sum of records": lambda x: np.maximum.accumulate(x.clip(0)).sum(),
    "heaviest window": lambda x: max(0, np.convolve(np.pad(x, 1, "edge"), np.ones(3), "valid").max()),
    "sum of local peaks": lambda x: np.lib.stride_tricks.sliding_window_view(np.pad(x, 1, "edge"), 3).max(1).sum(),
    "total": lambda x: x.sum(),
}


def write(folder: Path, number: int, random: np.random.Generator) -> tuple[str, float]:
    """A task file, and the error that counts as solving it."""
    items, offsets = lists(random, EXAMPLES, 1 if number < EARLY else WIDTH, 3, 8)
    values = items[:, 0]
    if number >= EARLY:
        along, across = np.linalg.qr(random.normal(size=(WIDTH, 2)))[0].T
        values = np.tanh(items @ along) * 1.5 + 0.4 * (np.abs(items @ across) - 0.8)
    truth = np.array([list(KINDS.values())[number % len(KINDS)](x) for x in np.split(values, offsets[1:-1])])
    target = truth + random.normal(size=EXAMPLES) * NOISE * truth.std() * (number >= EARLY)
    task = write_task(folder, f"task{number}", "real", items=items, offsets=offsets, target=target)
    return task, 1.3 * NOISE * truth.std()


def solve(folder: Path, task: str, error: float, switches: list[str]) -> Any:
    library = shutil.copytree(folder / "houdini-library", folder / f"{task}{''.join(switches)}.library")
    options: list[object] = ["--target-error", error, "--time", "2m", "--candidates", 200, "--jobs", 1, *switches]
    return houdini("learn", task, *options, "--no-baseline", "--library", library, folder=folder).result["tasks"][0]


def main(folder: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    tasks = [write(folder, number, random) for number in range(EARLY + LATE)]
    houdini("learn", *(task for task, _ in tasks[:EARLY]), "--no-baseline", folder=folder)
    for pattern in houdini("library", "abstractions", folder=folder).result:
        print(f"{pattern['name']} = {pattern['body']}")
    row("Task", "Candidates trained", "Without abstractions", "Without the guide", "Program")
    with ThreadPoolExecutor(2) as pool:
        runs = [(*task, switches) for task in tasks[EARLY:] for switches in SWITCHES]
        results, table = pool.map(lambda run: solve(folder, *run), runs), []
        for number in range(EARLY, EARLY + LATE):
            table.append([next(results) for _ in SWITCHES])
            counts = [f"{it['trained']}{'' if it['stop'] == 'target_reached' else ', unsolved'}" for it in table[-1]]
            row(list(KINDS)[number % len(KINDS)], *counts, f"`{table[-1][0]['program']}`")
    row("In all", *(sum(it["trained"] for it in column) for column in zip(*table, strict=True)), "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 0)
