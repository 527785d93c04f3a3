"""How time and memory grow with jobs, examples, list length and edges, and what the small things cost."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measure import Run, houdini, lists, row, write_task

RANDOM = np.random.default_rng(0)
LISTS, GRAPHS = "fold(mlp<real>, zeros(1))", "aggregate(add, mlp<real[16]>) |> mean |> mlp<real>"


def list_task(folder: Path, count: int, shortest: int, longest: int) -> str:
    items, offsets = lists(RANDOM, count, 8, shortest, longest)
    totals = np.add.reduceat(np.sin(2 * items[:, 0]) * np.tanh(items[:, 1] + items[:, 2]), offsets[:-1])
    return write_task(folder, "task", "real", items=items, offsets=offsets, target=totals)


def graph_task(folder: Path, count: int, nodes: int, edges: int) -> str:
    items, offsets = lists(RANDOM, count, 8, nodes, nodes)
    ends = RANDOM.integers(nodes, size=(count, edges, 2)) + offsets[:-1, None, None]
    return write_task(
        folder,
        "task",
        "real",
        items=items,
        offsets=offsets,
        edges=ends.reshape(-1, 2),
        target=RANDOM.normal(size=count),
    )


def learn(folder: Path, task: str, *options: Any) -> Run:
    return houdini("learn", task, "--no-baseline", *options, folder=folder)


def epoch(folder: Path, task: str, sketch: str, examples: int, batch: int) -> tuple[float, float]:
    """The seconds of one epoch, from the times of a race's first and last scores in the best of three, and the peak memory."""
    runs, paces = [learn(folder, task, "--sketch", sketch, "--steps", 900, "--verbose") for _ in range(3)], []
    for run in runs:
        (start, first), *_, (end, last) = re.findall(r"([\d.]+) s +(\d+) steps", run.log)
        paces.append((float(end) - float(start)) / (int(last) - int(first)))
    return min(paces) * examples / batch, runs[0].megabytes


def growth(folder: Path) -> None:
    row("Ten times the", "Seconds an epoch", "Ratio", "Peak MB", "Ratio")
    measures: dict[str, Callable[[int], tuple[float, float]]] = {
        "examples": lambda k: epoch(folder, list_task(folder, 20_000 * k, 8, 8), LISTS, 20_000 * k, 16),
        "list length": lambda k: epoch(folder, list_task(folder, 1_000, 10 * k, 10 * k), LISTS, 1_000, 16),
        "edges": lambda k: epoch(folder, graph_task(folder, 500, 50, 200 * k), GRAPHS, 500, 16),
    }
    for title, measure in measures.items():
        pairs = zip(measure(1), measure(10), strict=True)
        row(
            title, *(cell for small, large in pairs for cell in (f"{small:.3g} to {large:.3g}", f"{large / small:.1f}"))
        )


def hub(folder: Path) -> None:
    items, leaves = RANDOM.normal(size=(100_001, 4)), np.arange(1, 100_001)
    edges, target = np.stack([leaves, 0 * leaves], 1), np.sin(2 * items[:, 0]) + items[0, 1]
    arrays = {"items": items, "offsets": [0, len(items)], "edges": edges, "undirected": True, "target": target}
    run = learn(folder, write_task(folder, "task", "graph<real>", **arrays), "--time", "30s")
    print(
        f"A search on a hub of degree 100,000 takes {run.megabytes:.0f} MB, and finds {run.result['tasks'][0]['program']}."
    )


def jobs(folder: Path) -> None:
    task, options = list_task(folder, 2_000, 2, 5), ["--no-racing", "--no-formulas", "--candidates", 16]
    one, two, again = (learn(folder, task, *options, "--jobs", count) for count in (1, 2, 2))
    repeats = two.result["tasks"][0]["top"] == again.result["tasks"][0]["top"]
    print(f"16 candidates take {one.seconds:.1f} s with one job and {two.seconds:.1f} s with two:", end=" ")
    print(
        f"{one.seconds / two.seconds:.2f} times as fast. A second run {'repeats' if repeats else 'does not repeat'} it."
    )


def small_things(folder: Path) -> None:
    for size in (6, 9):
        run = houdini("enumerate", "list<real[3]> -> real", "--size", size, "--library", "none", folder=folder)
        count = sum(len(level["programs"]) for level in run.result)
        print(f"Up to size {size}, {count:,} distinct programs are listed and printed in {run.seconds:.2f} s.")
    run = houdini("learn", list_task(folder, 3_000, 2, 5), folder=folder)
    print(
        f"A search on 3,000 short lists takes {run.seconds:.1f} s with its baseline, and finds {run.result['tasks'][0]['program']}."
    )
    print(
        f"Exporting and checking it takes {houdini('export', 'task', '--out', 'model.onnx', folder=folder).seconds:.2f} s."
    )
    row("Predicting, with start and reading", "libtorch", "ort", "tract")
    for count, length in [(10, 5), (200_000, 5), (1_000, 1_000)]:
        list_task(folder, count, length, length)
        commands = [["task"], ["model.onnx", "--runtime", "ort"], ["model.onnx", "--runtime", "tract"]]
        runs = [houdini("predict", *words, "task.npz", "--out", "answers.npy", folder=folder) for words in commands]
        row(f"{count:,} lists of {length:,}", *(f"{run.seconds:.2f} s" for run in runs))
