"""Every speed benchmark, one thing at a time. It prints Markdown.

    python benches/compare.py --data DIR [PART ...] [--seed N] [--device cuda]

The parts are the sequences by name, and files, loading, deploy, small, jobs, growth, hub, racing and stream. All of them
take about an hour on 2 cores. It needs NumPy, torch and Pillow; `files` needs RDKit, and `deploy` what deploy.py does.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import loading
import public_data
import racing
import scaling
import stream
from measure import houdini, row, run

HERE = Path(__file__).resolve().parent
SEQUENCES = ["cs1", "cs2", "cs3", "ss", "gs1", "gs2", "sum15"]


def sequence(name: str, options: list[object], _: Path) -> None:
    """Its time, PyTorch's and their ratio; both errors on each task, and their mean ratio; both peaks of memory."""
    own, other = houdini("reproduce", name, *options), run(sys.executable, HERE / "pytorch.py", name, *options)
    tasks, seconds = own.result["tasks"], [own.result["seconds"], other.result["seconds"]]
    errors = [tasks[0]["test"]["error"]] if name == "sum15" else [own.error(at) for at in range(len(tasks))]
    pairs = list(zip(errors, other.result["errors"], strict=True))
    times = [*(f"{time:.0f} s" for time in seconds), f"{seconds[0] / seconds[1]:.2f}"]
    quality = [", ".join(f"{a:.3g} ({b:.3g})" for a, b in pairs), f"{geometric_mean(a / b for a, b in pairs):.2f}"]
    row(name, *times, *quality, f"{own.megabytes:.0f} ({other.megabytes:.0f})")


def files(data: Path, folder: Path) -> None:
    public_data.main(data.resolve(), folder / "tasks")
    row("Task", "Search", "Training its winner alone", "Test", "Plain network", "Peak MB", "Program")
    for name in ["vowels", "investigation", "mount", "esol", "sign_pngs"]:
        search = houdini("learn", f"tasks/{name}.toml", "--library", name, folder=folder)
        task = search.result["tasks"][0]
        told = houdini(
            "learn",
            f"tasks/{name}.toml",
            "--library",
            name,
            "--sketch",
            task["program"],
            "--no-baseline",
            folder=folder,
        )
        scores = [
            ", ".join(f"{key} {value:.3g}" for key, value in it["test"].items()) for it in (task, task["baseline"])
        ]
        row(
            name,
            f"{search.seconds:.0f} s",
            f"{told.seconds:.1f} s",
            *scores,
            f"{search.megabytes:.0f}",
            f"`{task['program']}`",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    options: list[object] = ["--data", arguments.data, "--seed", arguments.seed, "--device", arguments.device]
    parts: dict[str, Callable[[Path], object]] = {name: partial(sequence, name, options) for name in SEQUENCES}
    parts |= {
        "files": partial(files, arguments.data),
        "loading": loading.main,
        "deploy": lambda _: subprocess.run([sys.executable, HERE / "deploy.py"], check=True),
        "small": scaling.small_things,
        "jobs": scaling.jobs,
        "growth": scaling.growth,
        "hub": scaling.hub,
        "racing": racing.main,
        "stream": stream.main,
    }
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(parts)}")
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
