"""Run each deployment example on a freshly exported model, and compare it with libtorch.

It needs numpy, onnx and onnxruntime, `npm install` in this folder, and `cargo build --release --examples`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).resolve().parent
RELEASE = HERE.parent.parent / "target/release"
ITEMS = [[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0], [0.5, -0.5], [0.0, 1.0]]


def check(kind: str, sketch: str, folder: Path) -> None:
    def run(*command: str | Path) -> str:
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    if kind == "list":
        np.savez(folder / "data.npz", items=ITEMS[:4], offsets=[0, 3, 4], target=[0.5, 2.5])
    else:
        np.savez(
            folder / "data.npz",
            items=ITEMS,
            offsets=[0, 3, 5],
            edges=[[0, 1], [1, 2], [2, 0], [4, 3]],
            target=[0.5, 2.5],
        )
    (folder / "task.toml").write_text('name = "model"\ntrain = "data.npz"')
    run(RELEASE / "houdini", "learn", "task.toml", "--sketch", sketch, "--steps", "5", "--no-baseline")
    run(RELEASE / "houdini", "export", "model", "--out", "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    expected = json.loads(run(RELEASE / "houdini", "predict", "model", "data.npz", "--json"))["values"]
    commands: list[list[str | Path]] = [
        [RELEASE / f"examples/run_{kind}"],
        [sys.executable, HERE / f"run_{kind}.py"],
        ["node", HERE / f"run_{kind}.mjs"],
    ]
    for command in commands:
        np.testing.assert_allclose(json.loads(run(*command, "model.onnx")), expected, rtol=1e-4, atol=1e-4)
        print(f"{Path(command[-1]).name} agrees with libtorch")


if __name__ == "__main__":
    for name, program in [("list", "lstm"), ("graph", "aggregate(add, mlp<real>) |> conv(mlp<real>) |> mean")]:
        with tempfile.TemporaryDirectory() as scratch:
            check(name, program, Path(scratch))
