"""Time a list, a graph and a tree model in eager PyTorch, ort and tract, and print a Markdown table.

cargo build --release --bins --examples
python benches/deploy.py            # needs torch, onnxruntime and safetensors
"""

import json
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from safetensors import safe_open

RELEASE = Path(__file__).parent.parent / "target/release"
PROGRAMS = {
    "list": "map(mlp<real[16]>) |> fold(add, zeros(16)) |> mlp",
    "graph": "aggregate(add, mlp<real[16]>) |> fold(add, zeros(16)) |> mlp",
    "tree": "map(mlp<real[16]>) |> fold_up(mlp) |> root |> mlp",
}
# The runtimes take turns this often, so that a slow spell of the machine does not fall on one of them.
ROUNDS = 3
BATCHES = [(f"{size:,}", np.full(count, size)) for count in (1, 256) for size in (5, 1000)]
BATCHES.append(("1 to 1,000", np.random.default_rng(0).permutation(np.geomspace(1, 1000, 256).round().astype(int))))
EXPRESSIONS = {
    "Linear": "torch.nn.functional.linear({0}, {1}, {2})",
    "Calibrate": "torch.addcmul({2}, {0}, {1})",
    "Concat": "torch.cat([{0}, {1}], 1)",
    "Relu": "{0}.relu()",
    "Sigmoid": "{0}.sigmoid()",
    "Add": "{0} + {1}",
    "Sub": "{0} - {1}",
    "Mul": "{0} * {1}",
}
Arrays = dict[str, np.ndarray]
Module = Callable[..., torch.Tensor]


def generate(kind: str, lengths: np.ndarray) -> Arrays:
    """A graph's nodes have four edges each on average. A tree's nodes each have a random earlier one as parent."""
    random, total = np.random.default_rng(0), lengths.sum()
    start, size = np.repeat(np.cumsum(lengths) - lengths, lengths), np.repeat(lengths, lengths)
    rank = np.arange(total) - start
    arrays = {"items": random.normal(size=(total, 8)).astype("float32"), "lengths": lengths}
    if kind == "graph":
        arrays["edges"] = start.repeat(4)[:, None] + random.integers(size.repeat(4)[:, None], size=(4 * total, 2))
    if kind == "tree":
        arrays["parents"] = np.where(rank == 0, -1, start + (random.random(total) * rank).astype(int))
    return arrays


def save(path: Path, arrays: Arrays) -> None:
    offsets = np.concatenate([[0], np.cumsum(arrays["lengths"])])
    contents: dict[str, Any] = {"offsets": offsets, **arrays}
    np.savez(path, target=np.add.reduceat(arrays["items"][:, 0], offsets[:-1]), **contents)


def eager(file: Path) -> Module:
    """A stored module as straight-line PyTorch code, as one would write it by hand."""
    names: dict[str, Any] = {"torch": torch}
    lines = []
    with safe_open(file, "pt") as stored:  # type: ignore[no-untyped-call, unused-ignore]
        for at, (op, operands) in enumerate(json.loads(stored.metadata()["houdini.ir"])["nodes"]):
            name, detail = (op, None) if isinstance(op, str) else next(iter(op.items()))
            if name == "Parameter" and detail:
                names[f"v{at}"] = stored.get_tensor(detail["name"])
            elif name == "Input" and detail:
                lines.append(f"v{at} = inputs[{detail['position']}]")
            else:
                expression = EXPRESSIONS.get(name) or EXPRESSIONS[str(detail)]
                lines.append(f"v{at} = " + expression.format(*(f"v{operand}" for operand in operands)))
    exec(f"def module(*inputs): {'; '.join(lines)}; return v{at}", names)  # noqa: S102
    module: Module = names["module"]
    return module


def total(rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    return torch.zeros(len(lengths), rows.shape[1]).index_add_(0, torch.repeat_interleave(lengths), rows)


def run_list(each: Module, head: Module, items: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    return head(total(each(items), lengths))


def run_graph(
    message: Module, head: Module, items: torch.Tensor, lengths: torch.Tensor, edges: torch.Tensor
) -> torch.Tensor:
    sources, targets = edges.unbind(1)
    messages = message(items.index_select(0, sources), items.index_select(0, targets))
    return head(total(message(items, items).index_add_(0, targets, messages), lengths))


def run_tree(
    each: Module, step: Module, head: Module, items: torch.Tensor, lengths: torch.Tensor, parents: torch.Tensor
) -> torch.Tensor:
    """Level by level across the batch, in place, touching each node once."""
    values, above, depth = each(items), parents, (parents >= 0).long()
    while (rising := above >= 0).any():
        depth, above = depth + depth[above] * rising, torch.where(rising, above[above], -1)
    by_parent, nodes = parents.sort(stable=True)
    rank = torch.arange(len(nodes)) - torch.searchsorted(by_parent, by_parent)
    nodes, rank = nodes[len(lengths) :], rank[len(lengths) :]
    turns, order = (rank - depth[nodes] * len(parents)).sort()
    for children in nodes[order].split(turns.unique_consecutive(return_counts=True)[1].tolist()):
        owners = parents[children]
        values.index_copy_(0, owners, step(values.index_select(0, owners), values.index_select(0, children)))
    return head(values[parents < 0])


def seconds(run: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(kind: str, folder: Path) -> None:
    def command(program: str, *arguments: str) -> str:
        return subprocess.run(
            [RELEASE / program, *arguments], cwd=folder, check=True, capture_output=True, text=True
        ).stdout

    def from_rust() -> list[float]:
        return [float(line.split()[1]) for line in command("examples/timing", "model.onnx", "data.npz").splitlines()]

    save(folder / "data.npz", generate(kind, np.full(200, 5)))
    (folder / "task.toml").write_text('name = "model"\ntrain = "data.npz"')
    command("houdini", "learn", "task.toml", "--sketch", PROGRAMS[kind], "--steps", "100", "--no-baseline")
    command("houdini", "export", "model", "--out", "model.onnx")
    records = tomllib.loads((folder / "houdini-library/library.toml").read_text())["task"][0]["module"][1:]
    modules = [eager(folder / f"houdini-library/objects/{record['object']}.safetensors") for record in records]
    runners: dict[str, Module] = {"list": run_list, "graph": run_graph, "tree": run_tree}
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    for size, lengths in BATCHES:
        arrays = generate(kind, lengths)
        in_torch = partial(runners[kind], *modules, *map(torch.from_numpy, arrays.values()))
        in_ort = partial(session.run, None, arrays)
        np.testing.assert_allclose(in_ort()[0], in_torch(), rtol=1e-3, atol=1e-3 * lengths.max())
        save(folder / "data.npz", arrays)
        rounds = [[seconds(in_torch), seconds(in_ort), *from_rust()] for _ in range(ROUNDS)]
        times = np.median(rounds, axis=0)
        cells = [f"{1e3 * taken:.3g}" if taken < 1 else f"{1e3 * taken:,.0f}" for taken in times]
        print(
            f"| {kind} | {len(lengths)} | {size} | {' | '.join(cells)} | {times[0] / times[1]:.1f} | {times[0] / times[2]:.1f} |"
        )


def main() -> None:
    print("| Model | Batch | Size | PyTorch | ort, Python | ort, Rust | tract | Speed-up, Python | Speed-up, Rust |")
    print("|---" * 9 + "|")
    with torch.inference_mode():
        for kind in PROGRAMS:
            with tempfile.TemporaryDirectory() as folder:
                measure(kind, Path(folder))


if __name__ == "__main__":
    main()
