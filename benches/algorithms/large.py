"""Counts, sums and shortest paths at sizes far beyond training, in libtorch and after export.

houdini reproduce cs1 --library cs1      # and likewise ss and gs2
python benches/algorithms/large.py DATA cs1 ss gs2

DATA holds mnist, and roads/Chicago-Sketch from Transportation Networks for Research. It needs NumPy.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from development import dijkstra
from inputs import Algorithm, Example, bits, costs, digits, save, sequence, weighted
from run import HOUDINI

RANDOM = np.random.default_rng(0)


def houdini(library: Path, *arguments: str | Path) -> bytes:
    command: list[str | Path] = [HOUDINI, *arguments, "--library", library]
    return subprocess.run(command, check=True, capture_output=True).stdout


def answers(library: Path, name: str | Path, data: Path, *options: str) -> Any:
    houdini(library, "predict", name, data, "--out", data.with_suffix(".npy"), *options)
    return np.load(data.with_suffix(".npy"))


def rmse(found: Any, truth: Any) -> float:
    return float(np.sqrt(np.mean((np.ravel(found) - np.ravel(truth)) ** 2)))


def grid_distances(cost: Any) -> list[float]:
    cells = np.arange(cost.size).reshape(cost.shape)
    sides = [(cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])]
    edges = [(a, b) for one, other in sides for a, b in zip(one.ravel(), other.ravel(), strict=True)]
    example = Example(cost.ravel(), edges=edges + [(b, a) for a, b in edges])
    return dijkstra(example, lambda edge: example.x[example.edges[edge][1]])


def save_grids(path: Path, grids: list[Any], **items: Any) -> None:
    """`grids` has the costs, which are the items too unless others are given."""
    items = items or {"items": np.concatenate([grid.ravel() for grid in grids])}
    offsets, target = np.cumsum([0] + [grid.size for grid in grids]), np.concatenate(list(map(grid_distances, grids)))
    np.savez(path, offsets=offsets, shape=[grid.shape for grid in grids], target=target, **items)


def learn_and_test(title: str, output: str, folder: Path) -> None:
    """Learns from train.npz, and prints the largest error on test.npz in each runtime."""
    library, model = folder / "library", folder / "model.onnx"
    (folder / "task.toml").write_text(f'name = "rule"\noutput = "{output}"\ntrain = "train.npz"\n')
    learned = json.loads(houdini(library, "learn", folder / "task.toml", "--json", "--no-baseline"))
    program = learned["tasks"][0]["program"]
    houdini(library, "export", "rule", "--out", model)
    test, runtimes = folder / "test.npz", {"torch": Path("rule"), "ort": model, "tract": model}
    found = [answers(library, name, test, "--runtime", runtime).ravel() for runtime, name in runtimes.items()]
    print(title, program, *(f"{np.abs(values - np.load(test)['target']).max():.1e}" for values in found), sep=" ; ")


def on_clean_inputs(data: Path, folder: Path) -> None:
    def write(part: str, algorithm: Algorithm, sizes: Any) -> None:
        examples = [algorithm.shape(RANDOM, algorithm.values(RANDOM, size)) for size in sizes]
        save(folder / f"{part}.npz", examples, [algorithm.answer(example) for example in examples])

    for algorithm in [
        Algorithm("count of bits", sequence, bits, "real", lambda e: e.x.sum()),
        Algorithm("count of sevens", sequence, digits, "real", lambda e: (e.x == 7).sum()),
        Algorithm("sum of digits", sequence, digits, "real", lambda e: e.x.sum()),
    ]:
        write("train", algorithm, RANDOM.integers(2, 6, 2_000))
        write("test", algorithm, [1_000] * 100)
        learn_and_test(f"{algorithm.name}, length 1,000", "real", folder)

    for part, sides in [("train", RANDOM.integers(3, 5, 2_000)), ("test", np.array([64, 64]))]:
        save_grids(folder / f"{part}.npz", [costs(RANDOM, side * side).reshape(side, side) for side in sides])
    learn_and_test("64 by 64 grids", "grid<real>", folder)

    paths = Algorithm("", weighted, digits, "graph<real>", lambda e: dijkstra(e, lambda at: e.weights[at]))
    write("train", paths, RANDOM.integers(3, 10, 1_000))
    links = np.loadtxt(next(data.glob("roads/Chicago-Sketch/*net*")), comments=["<", "~"], usecols=(0, 1, 4))
    edges = [(int(start) - 1, int(end) - 1) for start, end, _ in links]
    cities = [Example(np.zeros(933), edges, links[:, 2].tolist(), root=root) for root in (0, 400, 932)]
    save(folder / "test.npz", cities, [paths.answer(city) for city in cities])
    learn_and_test("Chicago", "graph<real>", folder)


def on_images(data: Path, folder: Path, cs1: Path, ss: Path, gs2: Path) -> None:
    def read(name: str, header: int) -> Any:
        return np.frombuffer(
            gzip.decompress((data / f"mnist/t10k-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header
        )

    images, labels, test = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8), folder / "test.npz"
    index = RANDOM.integers(len(images), size=(200, 1_000))
    for library, name, perception, values in [
        (cs1, "count_digit_0", "recognize_digit_0", np.arange(10) == 0),
        (ss, "sum_digits", "classify_digit", np.arange(10)),
    ]:
        np.savez(test, items=images)
        chances = answers(library, perception, test).reshape(len(images), -1)
        seen = chances[:, 0] if chances.shape[1] == 1 else chances @ values
        np.savez(test, items=images, index=index.ravel(), offsets=np.arange(0, index.size + 1, 1_000))
        truth = values[labels[index]].sum(1)
        own, plain = rmse(answers(library, name, test), truth), rmse(seen[index].sum(1, dtype=np.float64), truth)
        print(f"{name}, length 1,000 ; RMSE {own:.3f} ; a true sum over the same perception {plain:.3f}")

    index = RANDOM.choice(np.flatnonzero(labels % 2), (100, 32, 32))
    save_grids(test, list(labels[index].astype(float)), items=images, index=index.ravel())
    print(
        f"32 by 32 grids of digits ; RMSE {rmse(answers(gs2, 'shortest_path_mnist', test), np.load(test)['target']):.3f}"
    )


if __name__ == "__main__":
    source, *libraries = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        on_clean_inputs(source, Path(scratch))
        if libraries:
            on_images(source, Path(scratch), *libraries)
