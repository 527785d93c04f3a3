"""Run `houdini reproduce` over seeds, and print each task's mean test error and each sequence's time and memory.

    python benches/sequences.py --data DIR --results DIR [SEQUENCE ...] [-- OPTIONS OF reproduce]

Each run's JSON is kept in the results folder, and a run that is there already is not repeated.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from statistics import mean
from typing import Any

from measure import houdini

SEEDS = {"cs1": 5, "cs2": 5, "cs3": 5, "ss": 3, "gs1": 3, "gs2": 3, "ls": 1}


def recorded(arguments: list[str], kept: Path) -> dict[str, Any]:
    if not kept.exists():
        run = houdini(*arguments)
        kept.write_text(json.dumps({**run.result, "megabytes": run.megabytes}))
    result: dict[str, Any] = json.loads(kept.read_text())
    return result


def report(sequence: str, runs: list[dict[str, Any]]) -> None:
    seconds = [run["seconds"] for run in runs]
    print(f"{sequence}: {min(seconds):.0f} to {max(seconds):.0f} s, at most {max(r['megabytes'] for r in runs):.0f} MB")
    for tasks in zip(*(run["tasks"] for run in runs), strict=True):
        errors = [task["test"].get("rmse", task["test"].get("error")) for task in tasks]
        name = re.sub(r"_\d$", "", tasks[0]["name"])
        print(f"  {name:22} {mean(errors):.4f}  ({', '.join(f'{error:.4f}' for error in errors)})")
        for task in tasks:
            print(f"      {task['program']}")


def main() -> None:
    own, extra = (sys.argv[1:], []) if "--" not in sys.argv else split_at_dashes(sys.argv[1:])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequences", nargs="*", default=list(SEEDS))
    parser.add_argument("--data", required=True)
    parser.add_argument("--results", type=Path, required=True)
    arguments = parser.parse_args(own)
    arguments.results.mkdir(parents=True, exist_ok=True)
    for sequence in arguments.sequences:
        command = ["reproduce", sequence, "--data", arguments.data, *extra, "--seed"]
        seeds = range(SEEDS.get(sequence, 1))
        report(sequence, [recorded([*command, str(s)], arguments.results / f"{sequence}_{s}.json") for s in seeds])


def split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    return words[: words.index("--")], words[words.index("--") + 1 :]


if __name__ == "__main__":
    main()
