"""`--executor slurm` against the two nodes of scripts/slurm.sh, which this starts and stops.

python checks/cluster.py
"""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from support import ROOT, findings, houdini, passed, require, result, start, wait_until, write_task

SEARCH = ("--seed", 3, "--steps", 500, "--no-formulas")
SLURM = ("--executor", "slurm", "--workers", 2, "--partition", "main", "--job-time", "10m")


def slurm(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def workers() -> str:
    return slurm("squeue", "--noheader", "--states=PD,R")


def holders(folder: Path) -> set[str]:
    """The workers that have an order now."""
    return {claim.name.split("@")[1] for claim in folder.glob("houdini-*/running/*@*")}


def freeze_a_worker(folder: Path) -> tuple[int, str]:
    """Stops a worker in the middle of an order, and returns its process and its node."""
    while True:
        wait_until(lambda: holders(folder), "a worker has an order")
        for name in holders(folder):
            process = int(slurm("pgrep", "--newest", "--full", f"houdini worker .* {name}$"))
            os.kill(process, signal.SIGSTOP)
            node = slurm("squeue", "--noheader", "--jobs", name, "--format=%N")
            if name in holders(folder):
                return process, node
            os.kill(process, signal.SIGCONT)


def finish(folder: Path, process: "subprocess.Popen[str]", local: Any, notice: str, what: str) -> None:
    learned, log = result(process)
    require(notice in log, f"nothing says {notice!r}:\n{log}")
    require(findings(learned) == local, f"{what}: the result differs from the local one")
    wait_until(lambda: not workers(), "the workers are cancelled", 20)
    require(not list(folder.glob("houdini-*/")), "the queue is left behind")
    passed(f"{what}: the local result, in {learned['seconds']:.1f} s")


def refused(folder: Path, command: tuple[object, ...], cause: str) -> None:
    process = start(folder, *command, "--library", "refused")
    log = process.communicate(timeout=120)[1]
    require(process.returncode == 1 and cause in log, f"nothing says {cause!r}:\n{log}")
    require(not (folder / "refused/library.toml").exists(), "a failed search was stored")
    passed(log.splitlines()[-1])


def check(folder: Path, broken: Path) -> None:
    command = ("learn", write_task(folder, "wavy", 0), *SEARCH)
    local = findings(houdini(folder, *command, "--library", "local"))

    def on_slurm(library: str) -> "subprocess.Popen[str]":
        return start(folder, *command, *SLURM, "--library", library)

    finish(folder, on_slurm("plain"), local, "learning", "two nodes")

    process = on_slurm("interrupted")
    wait_until(lambda: len(list(folder.glob("interrupted/searches/*/*"))) > 10, "some candidates have trained")
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    wait_until(lambda: not workers(), "an interrupt has cancelled the workers", 20)
    finish(folder, on_slurm("interrupted"), local, "resuming", "interrupted and resumed")

    process = on_slurm("silent")
    freeze_a_worker(folder)
    finish(folder, process, local, "silent", "a worker hangs")

    refused(folder, (*command, "--executor", "slurm", "--partition", "none"), "partition")
    refused(folder, (*command, "--executor", "slurm", f"--sbatch=--export=ALL,LD_LIBRARY_PATH={broken}"), "libtorch")

    process = on_slurm("down")
    worker, node = freeze_a_worker(folder)
    slurm("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=check")
    # Slurm may have killed it already.
    with suppress(ProcessLookupError):
        os.kill(worker, signal.SIGKILL)
    finish(folder, process, local, "was lost", f"the node {node} stops")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "slurm"), Path(scratch, """it's a "shared" $folder, 100%j; *""")
        # With this on their path, workers cannot start.
        (broken := Path(scratch, "broken")).mkdir()
        (broken / "libtorch_cpu.so").write_text("no library")
        folder.mkdir()
        os.environ["SLURM_CONF"] = str(home / "slurm.conf")
        try:
            subprocess.run([ROOT / "scripts/slurm.sh", "start", home], check=True, stdout=subprocess.DEVNULL)
            check(folder, broken)
        finally:
            subprocess.run([ROOT / "scripts/slurm.sh", "stop", home], check=False)


if __name__ == "__main__":
    main()
