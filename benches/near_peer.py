"""The NEAR of the `neurosym` package beside houdini, on CalMS21 and in the same small language.

    python benches/near_peer.py DATA investigation        # or mount

It needs `neurosym`, which is several gigabytes, so give it a virtual environment of its own. The language has dense layers, map,
folds of add and max, the mean, if-then-else and composition. Both train on five sixths of the labelled clips and choose on the rest.
Each has one core, and neither is charged for starting or for reading the data. NEAR runs with its default weight on structure and with a tenth of it, and gives up after 40 expansions.
houdini is run with longer and longer limits until its test F1 is as high as the best of those.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import neurosym as ns
import numpy as np
import torch
from measure import houdini, row, write_task
from neurosym.examples import near
from neurosym.examples.near.operations.basic import ite_torch
from neurosym.examples.near.operations.lists import map_torch

WIDTH, EPOCHS, DEPTH, EXPANSIONS = 18, 6, 10, 40
STRUCTURE_WEIGHTS = [0.5, 0.05]
SHARED = {"compose", "map", "fold", "add", "max", "mean", "if", "linear", "zeros", "list"}


def language() -> Any:
    factory = ns.DSLFactory(max_overall_depth=5)
    for width in (WIDTH, 1):
        vector, layer = f"{{f, {width}}}", {"layer": lambda width=width: torch.nn.Linear(width, 1)}
        factory.production(f"linear{width}", f"() -> {vector} -> {{f, 1}}", lambda layer: layer, layer)
        for name, pool in [("sum", torch.sum), ("max", torch.amax), ("mean", torch.mean)]:
            factory.production(
                f"{name}{width}", f"() -> [{vector}] -> {vector}", lambda pool=pool: lambda x: pool(x, 1)
            )
    factory.production("map", "(#a -> #b) -> [#a] -> [#b]", lambda f: lambda x: map_torch(f, x))
    factory.production("if", "(#a -> {f, 1}, #a -> {f, 1}, #a -> {f, 1}) -> #a -> {f, 1}", ite_torch)
    factory.production("compose", "(#a -> #b, #b -> #c) -> #a -> #c", lambda f, g: lambda x: g(f(x)))
    factory.prune_to(f"[{{f, {WIDTH}}}] -> {{f, 1}}")
    return factory.finalize()


def f1(answers: Any, truths: Any) -> float:
    return float(2 * (answers & truths).sum() / (answers.sum() + truths.sum()))


def run_near(clips: Any, labels: Any, test_clips: Any, structure_weight: float) -> tuple[str, Any]:
    """The first complete program that A* reaches, and its answers. It gets clipped, standardised features."""
    least, most = np.percentile(clips, [0.5, 99.5], axis=(0, 1))
    mean, spread = clips.clip(least, most).mean((0, 1)), clips.clip(least, most).std((0, 1))
    clips, test_clips = (((it.clip(least, most) - mean) / spread).astype(np.float32) for it in (clips, test_clips))
    is_held = np.random.default_rng(0).random(len(clips)) < 1 / 6
    parts = (ns.DatasetFromNpy(clips[it], labels[it, None].astype(np.float32), 0) for it in (~is_held, is_held))
    weight = torch.tensor(((1 - labels.mean()) / labels.mean()) ** 0.5)
    search = near.NEAR(max_depth=DEPTH, lr=0.02, n_epochs=EPOCHS)
    search.register_search_params(
        language(),
        ns.TypeDefiner(),
        near.GenericMLPRNNNeuralHoleFiller(hidden_size=16),
        ns.search.bounded_astar,
        torch.nn.BCEWithLogitsLoss(pos_weight=weight),
        {"structural_cost_weight": structure_weight},
    )
    with contextlib.redirect_stdout(io.StringIO()):
        data, signature = ns.DatasetWrapper(*parts, batch_size=128), f"[{{f, {WIDTH}}}] -> {{f, 1}}"
        programs = search.fit(data, signature, validation_max_epochs=3 * EPOCHS, max_iterations=EXPANSIONS)
    if not programs:
        return "none", np.zeros(len(test_clips), bool)
    [program] = programs
    logits = near.TorchProgramModule(search.neural_dsl, program)(torch.tensor(test_clips), environment=())
    return ns.render_s_expression(program.uninitialize()), logits.detach().numpy().ravel() > 0


def main(data: Path, behaviour: str, folder: Path) -> None:
    (clips, labels), (test_clips, truths) = (
        (np.load(data / f"{split}_data.npy"), np.load(data / f"{split}_{behaviour}_labels.npy").ravel() > 0)
        for split in ["val", "test"]
    )
    row("Always yes", "", f"{f1(np.ones_like(truths), truths):.3f}", "")
    torch.set_num_threads(1)
    best = 0.0
    for weight in STRUCTURE_WEIGHTS:
        torch.manual_seed(0)
        start, (program, answers) = time.perf_counter(), run_near(clips, labels, test_clips, weight)
        row(f"neurosym, {weight}", f"{time.perf_counter() - start:.1f} s", f"{f1(answers, truths):.3f}", f"`{program}`")
        best = max(best, f1(answers, truths))

    others = [f"{name} = false" for name in {it["name"].split("(")[0] for it in houdini("plugins").result} - SHARED]
    for name, items, target in [("test", test_clips, truths), ("task", clips, labels)]:
        lines = ['test = "test.npz"', "[settings]", *others]
        offsets = np.arange(len(items) + 1) * items.shape[1]
        write_task(folder, name, "bool", *lines, items=items.reshape(-1, WIDTH), offsets=offsets, target=target)
    for milliseconds in (250 << doublings for doublings in range(8)):
        options = ["--time", f"{milliseconds}ms", "--jobs", "1", "--no-formulas", "--no-baseline"]
        run = houdini("learn", "task.toml", *options, folder=folder)
        learned = run.result["tasks"][0]
        row("houdini", f"{learned['seconds']:.2f} s", f"{learned['test']['f1']:.3f}", f"`{learned['program']}`")
        if learned["test"]["f1"] >= best:
            break


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) / "calms21", sys.argv[2], Path(scratch))
