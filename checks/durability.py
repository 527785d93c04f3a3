"""Kills and failing writes must never harm a library, and a search that was killed must resume to the same result.

    python checks/durability.py [--kills N] [--faults]

`--faults` needs strace. It makes each write, sync, rename and so on of each command fail in turn, and then kills it there.
"""

import argparse
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from support import findings, houdini, passed, require, result, start, wait_until, write_task

QUICK = ("--sketch", "map(mlp<bool>) |> fold(add, zeros(1))", "--steps", 40, "--no-baseline", "--jobs", 1)
CALLS = ["write", "fsync", "rename", "renameat", "renameat2", "mkdir", "flock", "unlink", "unlinkat"]


class Library:
    """A library with one old task, whose predictions must never change."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "houdini-library"
        houdini(folder, "learn", write_task(folder, "old", 0), *QUICK)
        houdini(folder, "learn", write_task(folder, "sent", 1), *QUICK, "--library", "other")
        write_task(folder, "new", 2)
        self.answers = self.predict()

    def predict(self) -> Any:
        """JSON holds each number exactly."""
        return houdini(self.folder, "predict", "old@1", "old.npz")

    def check(self, after: str) -> Any:
        audit = houdini(self.folder, "library", "verify")
        require(self.predict() == self.answers, f"the old predictions changed after {after}")
        return audit


def kills(library: Library, count: int) -> None:
    folder, chance, struck = library.folder, random.Random(0), Counter[str]()
    began = time.monotonic()
    houdini(folder, "learn", "new.toml", *QUICK)
    usual, seed = time.monotonic() - began, 0
    while struck.total() < count:
        seed += 1
        # Learning `old` again is the write with most to lose.
        process = start(folder, "learn", "old.toml" if seed % 3 == 0 else "new.toml", *QUICK, "--seed", seed)
        if seed % 2:
            time.sleep(chance.uniform(0, usual))
        else:
            # Writing takes a hundredth of a run, so half the kills are aimed at it.
            objects = library.path / "objects"
            changed = objects.stat().st_mtime_ns
            while process.poll() is None and objects.stat().st_mtime_ns == changed:
                pass
            time.sleep(chance.uniform(0, 0.004))
        process.kill()
        process.communicate()
        if process.returncode < 0:
            struck["at any time" if seed % 2 else "while writing"] += 1
            library.check(f"kill {struck.total()}")
    houdini(folder, "library", "clean")
    audit = library.check("cleaning")
    require(not audit["unused"] and not audit["unfinished_searches"], "cleaning left something")
    passed(f"{dict(struck)} kills; {audit['tasks']} versions verify, and the old predictions are the same to the bit")


def faults(library: Library) -> None:
    folder, trace, saved = library.folder, library.folder / "trace", library.folder / "saved"
    houdini(folder, "learn", "new.toml", *QUICK)
    shutil.copytree(library.path, saved)

    def attempt(command: tuple[object, ...], *options: str) -> tuple[int, str]:
        shutil.rmtree(library.path)
        shutil.copytree(saved, library.path)
        process = start(folder, *command, before=("strace", "-f", "-qq", "-o", trace, *options))
        log = process.communicate()[1]
        return process.returncode, log

    for command in [
        ("learn", "old.toml", *QUICK, "--seed", 1),
        ("library", "merge", "other"),
        ("library", "remove", "new"),
    ]:
        attempt(command, "-e", f"trace={','.join(CALLS)}")
        wanted = library.check("no fault")["tasks"]
        # strace counts each thread's calls apart.
        counts = Counter(re.findall(r"^(\d+) +(\w+)\(", trace.read_text(), re.MULTILINE))
        steps = sorted({(call, at + 1) for (_, call), count in counts.items() for at in range(count)})
        require(steps, "strace saw no writes")
        for call, at in steps:
            for fault in ["error=ENOSPC", "signal=KILL"]:
                code, log = attempt(command, "-e", f"trace={call}", "-e", f"inject={call}:{fault}:when={at}")
                what = f"{fault} in {call} {at} of {command[:2]}"
                tasks = library.check(what)["tasks"]
                require("panicked" not in log, f"{what} gave a panic:\n{log}")
                require(tasks == wanted or code != 0 and tasks == 2, f"{what} left {tasks} tasks, with status {code}")
        passed(f"a full disk, and a kill, at each of the {len(steps)} writing calls of {command[0]} {command[1]}")


def concurrent(folder: Path) -> None:
    tasks = [write_task(folder, name, seed) for seed, name in enumerate("abc")] + ["a.toml"]
    learners = [start(folder, "learn", task, *QUICK, "--seed", seed) for seed, task in enumerate(tasks)]
    scores = sorted(result(learner)[0]["tasks"][0]["validation"]["rmse"] for learner in learners)
    houdini(folder, "library", "verify")
    kept = sorted(task["validation"]["rmse"] for task in houdini(folder, "library", "list"))
    require(kept == scores, f"the learners got {scores}, and the library has {kept}")
    passed("four learners at once, two of them of one name, all kept their results")


def resume(folder: Path) -> None:
    command = (
        "learn",
        write_task(folder, "first", 3),
        write_task(folder, "second", 4),
        "--steps",
        400,
        "--no-formulas",
    )
    began = time.monotonic()
    whole = houdini(folder, *command, "--library", "whole")
    usual, library = time.monotonic() - began, folder / "houdini-library"

    def entries() -> int:
        return len(list(library.glob("searches/*/[0-9a-f]*")))

    for is_due in [entries, (library / "library.toml").exists]:
        process = start(folder, *command)
        wait_until(is_due, "the task has begun")
        enough = entries() + 10
        wait_until(lambda: entries() >= enough, "some candidates have trained")  # noqa: B023
        process.kill()
        process.communicate()
        require(process.returncode < 0, "the search ended before it could be killed")
    began = time.monotonic()
    resumed, log = result(start(folder, *command))
    last = time.monotonic() - began
    require("resuming" in log and findings(resumed) == findings(whole), f"the resumed search differs:\n{log}")
    files = [(folder / name / "library.toml").read_text() for name in ["whole", "houdini-library"]]
    require(files[0] == files[1] and not entries(), "the libraries differ")
    passed(f"killed in each of two tasks, a search of {usual:.1f} s ended in {last:.1f} s more, with the same library")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--faults", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(4)]
        concurrent(folders[0])
        resume(folders[1])
        kills(Library(folders[2]), options.kills)
        if options.faults:
            faults(Library(folders[3]))


if __name__ == "__main__":
    main()
