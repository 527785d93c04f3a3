"""Export every task of some libraries, and hold each file to onnx.checker and to libtorch, from Python.

houdini reproduce cs1 --library cs1
python benches/check_winners.py cs1 ...        # needs NumPy, onnx and onnxruntime

It knows single images, lists and grids, which is what the paper's tasks take.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from measure import HOUDINI

SIDES = np.array([[1, 1], [3, 4], [5, 5]])


def check(library: Path, folder: Path) -> int:
    def houdini(*arguments: str) -> Any:
        command: list[str | Path] = [HOUDINI, *arguments, "--json", "--library", library]
        return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)

    tasks = houdini("library", "list")
    for task in tasks:
        card = houdini("export", task["name"], "--out", "model.onnx")["card"]
        onnx.checker.check_model(folder / "model.onnx", full_check=True)
        session = onnxruntime.InferenceSession(folder / "model.onnx")
        lengths = SIDES.prod(axis=1)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        items = np.random.default_rng(0).integers(0, 256, (offsets[-1], *session.get_inputs()[0].shape[1:]))
        structures: dict[str, dict[str, Any]] = {
            "list": {"offsets": offsets},
            "grid": {"offsets": offsets, "shape": SIDES},
        }
        np.savez(folder / "data.npz", items=items, **structures.get(card["type"].split("<")[0], {}))
        plain = {"items": items.astype("float32"), "lengths": lengths, "shape": SIDES, "roots": offsets[:-1]}
        found = session.run(["output"], {each["name"]: plain[each["name"]] for each in card["inputs"]})[0]
        np.testing.assert_allclose(found.ravel(), houdini("predict", task["name"], "data.npz")["values"], 1e-4, 1e-4)
    return len(tasks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(sum(check(Path(library).resolve(), Path(scratch)) for library in sys.argv[1:]), "winners agree")
