"""Write a small task from NumPy arrays: lists of points, each labelled with how many lie in a disc.

python examples/make_task.py FOLDER
houdini learn FOLDER/in_disc.toml
"""

import sys
from pathlib import Path

import numpy as np

TASK = """\
name = "in_disc"
output = "real"
train = "train.npz"
test = "test.npz"
"""


def save_lists(path: Path, lengths: np.ndarray, random: np.random.Generator) -> None:
    lists = [random.uniform(-1, 1, (length, 2)) for length in lengths]
    np.savez(
        path,
        items=np.concatenate(lists),
        offsets=np.concatenate([[0], np.cumsum(lengths)]),
        target=[np.sum(np.linalg.norm(points, axis=1) < 0.8) for points in lists],
    )


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    save_lists(folder / "train.npz", random.integers(2, 6, 3000), random)
    save_lists(folder / "test.npz", np.full(100, 500), random)
    (folder / "in_disc.toml").write_text(TASK)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
