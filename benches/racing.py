"""Whether racing picks as good a winner as training every candidate to the end does."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measure import houdini, lists, row, write_task

TRAIN, TEST, WIDTH = 1_200, 3_000, 5
SAME_FIELD = ["--candidates", 24, "--no-formulas", "--no-baseline"]
Target = Callable[[Any, Any], Any]

# Each gets a list's items, and how far each is along a random direction.
KINDS: dict[str, tuple[str, Target]] = {
    "count": ("real", lambda x, along: (along > 0.3).sum()),
    "smooth sum": ("real", lambda x, along: np.sin(2 * along).sum()),
    "largest": ("real", lambda x, along: np.abs(along).max()),
    "any": ("bool", lambda x, along: (along * x[:, 0] > 1).any()),
    "mean's class": ("class", lambda x, along: np.digitize(along.mean(), [-0.3, 0.3])),
    "last less first": ("real", lambda x, along: along[-1] - along[0]),
    "decaying": ("real", lambda x, along: np.tanh(along) @ 0.6 ** np.arange(len(along))[::-1]),
    "count, with a module that is nearly right": ("real", lambda x, along: (along + 0.25 * x[:, 1] > 0.3).sum()),
    "any, with a module that is nearly right": ("bool", lambda x, along: (along + 0.25 * x[:, 1] > 0.3).any()),
    "count, with the right module": ("real", lambda x, along: (along > 0.3).sum()),
}


def compare(kind: str, seed: int, folder: Path) -> bool:
    """Whether the raced winner's test loss is no more than two standard errors of the paired difference above the other's."""
    (output, target), random = KINDS[kind], np.random.default_rng([seed, len(kind)])
    direction = random.normal(size=WIDTH)
    direction /= np.linalg.norm(direction)
    for name, count in [("test", TEST), ("task", TRAIN)]:
        items, offsets = lists(random, count, WIDTH)
        labels = np.array([target(x, x @ direction) for x in np.split(items, offsets[1:-1])], dtype=float)
        labels += random.normal(size=count) * 0.1 * (output == "real")
        write_task(folder, name, output, items=items, offsets=offsets, target=labels)
    truth, losses, runs = np.load(folder / "test.npz")["target"], [], []
    for options in [[], ["--no-racing"]]:
        shutil.rmtree(folder / "houdini-library", ignore_errors=True)
        if "module" in kind:
            earlier = write_task(folder, "earlier", "bool", items=items, target=items @ direction > 0.3)
            houdini("learn", earlier, "--sketch", "mlp", "--no-baseline", folder=folder)
        runs.append(houdini("learn", "task.toml", "--seed", seed, *SAME_FIELD, *options, folder=folder))
        houdini("predict", "task", "test.npz", "--out", "answers.npy", folder=folder)
        answers = np.load(folder / "answers.npy").reshape(TEST, -1)
        losses.append(((answers - (np.eye(3)[truth.astype(int)] if output == "class" else truth[:, None])) ** 2).sum(1))
    excess = losses[0] - losses[1]
    is_as_good = bool(excess.mean() <= 2 * excess.std() / TEST**0.5)
    programs = [f"`{run.result['tasks'][0]['program']}`" for run in runs]
    figures = [f"{loss.mean():.4f} in {run.seconds:.1f} s" for loss, run in zip(losses, runs, strict=True)]
    row(kind, seed, "yes" if is_as_good else "no", *figures, *programs)
    return is_as_good


def main(folder: Path) -> None:
    row("Task", "Seed", "As good", "Raced", "Trained fully", "Raced winner", "Full winner")
    results = [compare(kind, seed, folder) for kind in KINDS for seed in range(2)]
    print(f"Racing is as good in {sum(results)} of {len(results)} runs.")
