"""What the checks share: small tasks, and the `houdini` command in a folder of its own."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
HOUDINI = ROOT / "target/release/houdini"


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {what}")


def passed(what: str) -> None:
    print(f"ok: {what}", flush=True)


def wait_until(holds: Callable[[], object], what: str, seconds: float = 120) -> None:
    end = time.monotonic() + seconds
    while not holds():
        require(time.monotonic() < end, f"waited {seconds} s until {what}")
        time.sleep(0.02)


def start(folder: Path, *arguments: object, before: tuple[object, ...] = ()) -> "subprocess.Popen[str]":
    command = [str(part) for part in (*before, HOUDINI, "--json", *arguments)]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def result(process: "subprocess.Popen[str]") -> tuple[Any, str]:
    """What a command that must succeed printed, and its progress."""
    output, log = process.communicate(timeout=600)
    require(process.returncode == 0, f"{process.args!r}:\n{log}")
    return json.loads(output), log


def houdini(folder: Path, *arguments: object) -> Any:
    return result(start(folder, *arguments))[0]


def write_task(folder: Path, name: str, seed: int, lists: int = 300) -> str:
    """Lists of points, labelled with how many lie in a wavy region that no short formula gives."""
    random = np.random.default_rng(seed)
    offsets = np.concatenate([[0], np.cumsum(random.integers(2, 6, lists))])
    items = random.normal(size=(offsets[-1], 4)).astype(np.float32)
    inside = np.sin(items @ random.normal(size=4)) + items @ random.normal(size=4) > 0
    np.savez(folder / f"{name}.npz", items=items, offsets=offsets, target=np.add.reduceat(1.0 * inside, offsets[:-1]))
    (folder / f"{name}.toml").write_text(f'name = "{name}"\noutput = "real"\ntrain = "{name}.npz"\n')
    return f"{name}.toml"


def findings(learned: Any) -> Any:
    """A report on some tasks, less how long they took."""
    return [{key: value for key, value in task.items() if key != "seconds"} for task in learned["tasks"]]
