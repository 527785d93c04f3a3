"""Learn textbook algorithms from small examples, and test each at 50 times the size.

python benches/algorithms/run.py development [NAME ...]      # or held_out; needs NumPy

An algorithm counts as exact if every answer is within 1e-3 * (1 + |truth|), which leaves room only for rounding.
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from inputs import Algorithm, save

HOUDINI = Path(__file__).resolve().parents[2] / "target/release/houdini"
LARGEST, FACTOR = 8, 50
EXAMPLES = {"train": 1_500, "test": 40}


def measure(algorithm: Algorithm, folder: Path) -> bool:
    def houdini(*arguments: str) -> bytes:
        command: list[str | Path] = [HOUDINI, *arguments]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout

    random = np.random.default_rng(0)
    for part, count in EXAMPLES.items():
        sizes = random.integers(2, LARGEST + 1, count) if part == "train" else [FACTOR * LARGEST] * count
        examples = [algorithm.shape(random, algorithm.values(random, size)) for size in sizes]
        save(folder / f"{part}.npz", examples, [algorithm.answer(example) for example in examples])
    (folder / "task.toml").write_text(f'name = "rule"\noutput = "{algorithm.output}"\ntrain = "train.npz"\n')
    learned = json.loads(houdini("learn", "task.toml", "--json"))
    houdini("predict", "rule", "test.npz", "--out", "answers.npy")
    answers, truth = np.load(folder / "answers.npy").ravel(), np.load(folder / "test.npz")["target"]
    is_exact = bool(np.all(np.abs(answers - truth) <= 1e-3 * (1 + np.abs(truth))))
    program = learned["tasks"][0]["program"].replace("|", r"\|")
    print(
        f"| {algorithm.name} | {'yes' if is_exact else 'no'} | {learned['seconds']:.1f} s | `{program}` |", flush=True
    )
    return is_exact


if __name__ == "__main__":
    algorithms = [
        it for it in importlib.import_module(sys.argv[1]).ALGORITHMS if it.name in (sys.argv[2:] or [it.name])
    ]
    exact = 0
    for algorithm in algorithms:
        with tempfile.TemporaryDirectory() as scratch:
            exact += measure(algorithm, Path(scratch))
    print(f"{exact} of {len(algorithms)} are exact")
