"""What the benchmarks share: running a command for its JSON, time and memory, and making tasks."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

HOUDINI = Path(__file__).resolve().parent.parent / "target/release/houdini"


@dataclass
class Run:
    result: Any
    seconds: float
    megabytes: float
    log: str

    def error(self, task: int = 0) -> float:
        """A task's test RMSE, or else its share of errors."""
        test = self.result["tasks"][task]["test"]
        return float(test.get("rmse", test.get("error")))


def run(*command: object, folder: Path | None = None) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if status:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()}")
        return Run(json.loads(output.read() or "null"), seconds, usage.ru_maxrss / 1024, log.read().decode())


def houdini(*arguments: object, folder: Path | None = None) -> Run:
    return run(HOUDINI, *arguments, "--json", folder=folder)


def row(*cells: object) -> None:
    """A row of a Markdown table."""
    print("|", " | ".join(str(cell).replace("|", r"\|") for cell in cells), "|", flush=True)


def write_task(folder: Path, name: str, output: str, *lines: str, **arrays: Any) -> str:
    np.savez(folder / f"{name}.npz", **arrays)
    (folder / f"{name}.toml").write_text(
        "\n".join([f'name = "{name}"\noutput = "{output}"\ntrain = "{name}.npz"', *lines])
    )
    return f"{name}.toml"


def lists(random: np.random.Generator, count: int, width: int, shortest: int = 2, longest: int = 5) -> tuple[Any, Any]:
    """The items and offsets of random lists."""
    offsets = np.concatenate([[0], np.cumsum(random.integers(shortest, longest + 1, count))])
    return random.normal(size=(offsets[-1], width)).astype(np.float32), offsets
