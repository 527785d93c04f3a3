"""Whether a search stays fast, and still finds the right module, as a library grows to 100 tasks."""

from pathlib import Path

import numpy as np
from measure import houdini, lists, write_task

PAIRS, WIDTH, EXAMPLES = 50, 24, 1_500


def main(folder: Path) -> None:
    """Tasks take turns: to recognise a new concept, and to count one of the concepts so far."""
    random, seconds, right = np.random.default_rng(0), [], 0
    directions, concepts = random.normal(size=(PAIRS, WIDTH)), dict[str, int]()
    for pair in range(PAIRS):
        points, counted = random.normal(size=(2 * EXAMPLES, WIDTH)), int(random.integers(pair + 1))
        items, offsets = lists(random, EXAMPLES // 5, WIDTH)
        counts = np.add.reduceat((items @ directions[counted] > 0).astype(int), offsets[:-1])
        for task in [
            write_task(folder, f"is_{pair}", "bool", items=points, target=points @ directions[pair] > 0),
            write_task(folder, f"count_{pair}", "real", items=items, offsets=offsets, target=counts),
        ]:
            run = houdini("learn", task, "--no-baseline", folder=folder)
            seconds.append(run.seconds)
        # An earlier count of the same concept holds the right module too. A formula, such as a threshold, is of no concept.
        reused = {name.split(".")[0] for name in run.result["tasks"][0]["reused"] if ".formula" not in name}
        concepts[f"is_{pair}"], concepts[f"count_{pair}"] = pair, counted
        if {concepts[name] for name in reused} == {counted}:
            right += 1
        else:
            print(f"count_{pair} counts is_{counted} with `{run.result['tasks'][0]['program']}`.", flush=True)
    early, late = sum(seconds[10:20]), sum(seconds[-10:])
    print(f"Tasks 11 to 20 take {early:.1f} s, and the last ten {late:.1f} s: {late / early:.2f} times as long.")
    print(f"The right module, and no other, is reused in {right} of {PAIRS} counting tasks.")
