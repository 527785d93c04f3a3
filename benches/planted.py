"""How soon each strategy reaches the error of 20 planted programs of size 9 to 15.

    python benches/planted.py [--seed N] [--limit SECONDS] [STRATEGY ...]

The programs are random ones over a library of ten trained modules. In every fourth, one module is withheld, and so must be
learned. Targets have noise of a tenth of their spread, and a run ends once its validation RMSE is within 15% of that noise. Each
run has one core, and two run at once. The search for exact rules is off, since it is the same under every strategy.
Seed 0 is for the figures, and any other for development.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from measure import houdini, lists, row, write_task

PROGRAMS, WIDTH, EXAMPLES, NOISE = 20, 4, 3_000, 0.1
Meaning = Callable[[Any], Any]
READERS: dict[str, Meaning] = {
    "product": lambda x: x[:, 0] * x[:, 1],
    "wave": lambda x: np.sin(2 * x[:, 2]),
    "slope": lambda x: (x[:, 0] - x[:, 3]) / 1.4,
    "radius": lambda x: np.hypot(x[:, 1], x[:, 2]) - 1.2,
    "hinge": lambda x: np.maximum(x[:, 3], -x[:, 1]) - 0.5,
    "ramp": lambda x: np.tanh(x[:, 1] + x[:, 2] + x[:, 3]),
}
SHAPERS: dict[str, Meaning] = {"size": np.abs, "squash": np.tanh, "flip": np.negative, "above": lambda x: x.clip(0)}
WITHHELD: dict[str, Meaning] = {"secret": lambda x: np.abs(x[:, 0] + x[:, 2]) - 1}


def teach(folder: Path, library: str, modules: dict[str, Meaning], width: int) -> None:
    items = np.random.default_rng(0).normal(size=(4_000, width)) * (3 if width == 1 else 1)
    for name, meaning in modules.items():
        task = write_task(folder, name, "real", items=items, target=meaning(items).ravel())
        houdini("learn", task, "--sketch", "mlp", "--no-baseline", "--library", library, folder=folder)


def draw(random: np.random.Generator, first: str | None) -> str:
    """A program from lists to numbers. `first`, if given, is the first module that reads the items."""
    readers = iter([*filter(None, [first]), *random.permutation(list(READERS))])

    def pick(*options: str) -> str:
        return str(random.choice(options))

    def shaper() -> str:
        return f"lib.{pick(*SHAPERS)}"

    def sequence() -> str:
        text = f"map(lib.{next(readers)}{f' |> {shaper()}' if random.random() < 0.15 else ''})"
        if random.random() < 0.6:
            text += " |> " + pick("conv(add)", "conv(max)", "conv(min)", "scan(add, zeros(1))", "scan(max, zeros(1))")
            text += f" |> map({shaper()})" if random.random() < 0.4 else ""
        return text

    def number() -> str:
        text = f"{sequence()} |> {pick('mean', *(f'fold({step}, zeros(1))' for step in ['add', 'max', 'min']))}"
        return text + (f" |> {shaper()}" if random.random() < 0.3 else "")

    return f"both({number()}, {number()}) |> merge({pick('add', 'max')})" if random.random() < 0.5 else number()


def plant(folder: Path, seed: int) -> list[tuple[str, float]]:
    """Writes a task for each program, and returns the programs with the error that counts as reaching them."""
    random, planted = np.random.default_rng(seed), list[tuple[str, float]]()
    while len(planted) < PROGRAMS:
        program = draw(random, "secret" if len(planted) % 4 == 3 else None)
        checked = houdini("check", program, "--type", f"list<real[{WIDTH}]> -> real", "--library", "all", folder=folder)
        if not 9 <= checked.result["size"] <= 15:
            continue
        items, offsets = lists(random, EXAMPLES, WIDTH, 3, 8)
        task = write_task(folder, "truth", "real", items=items, offsets=offsets, target=random.normal(size=EXAMPLES))
        houdini("learn", task, "--sketch", program, "--no-baseline", "--library", "all", folder=folder)
        truth = np.array(houdini("predict", "truth", "truth.npz", "--library", "all", folder=folder).result["values"])
        if truth.std() > 0.1:
            target = truth.ravel() + random.normal(size=EXAMPLES) * NOISE * truth.std()
            write_task(folder, f"planted{len(planted)}", "real", items=items, offsets=offsets, target=target)
            planted.append((program, 1.15 * NOISE * truth.std()))
    return planted


def prepare(folder: Path, seed: int) -> list[tuple[str, float]]:
    teach(folder, "known", READERS, WIDTH)
    teach(folder, "known", SHAPERS, 1)
    shutil.copytree(folder / "known", folder / "all")
    teach(folder, "all", WITHHELD, WIDTH)
    return plant(folder, seed)


def seconds_to(folder: Path, number: int, error: float, strategy: str, limit: int) -> float:
    library = shutil.copytree(folder / "known", folder / f"{strategy}{number}", dirs_exist_ok=True)
    options: list[object] = ["--strategy", strategy, "--time", f"{limit}s", "--target-error", error, "--jobs", 1]
    task = f"planted{number}.toml"
    run = houdini("learn", task, *options, "--no-formulas", "--no-baseline", "--library", library, folder=folder)
    learned = run.result["tasks"][0]
    return min(float(learned["seconds"]), limit) if learned["stop"] == "target_reached" else limit


def compare(folder: Path, planted: list[tuple[str, float]], strategies: list[str], limit: int) -> None:
    runs = [(number, error, strategy) for number, (_, error) in enumerate(planted) for strategy in strategies]
    row("Program", *strategies)
    with ThreadPoolExecutor(2) as pool:
        results, table = pool.map(lambda run: seconds_to(folder, run[0], run[1], run[2], limit), runs), []
        for program, _ in planted:
            table.append([next(results) for _ in strategies])
            row(f"`{program}`", *(f"{seconds:.1f}" for seconds in table[-1]))
    row("Median", *(f"{median(column):.1f}" for column in zip(*table, strict=True)))
    row("Reached", *(sum(seconds < limit for seconds in column) for column in zip(*table, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("strategies", nargs="*", default=["enumerate", "near", "dpads", "evolve", "auto"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=int, default=120)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), prepare(Path(scratch), arguments.seed), arguments.strategies, arguments.limit)
