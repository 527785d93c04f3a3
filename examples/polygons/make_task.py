"""Write a task for the polygon plugins: the corners of polygons, each labelled with its area.

python examples/polygons/make_task.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

TASK = """\
name = "area"
input = "ring<real[2]>"
train = "train.npz"
test = "test.npz"

[settings]
bilinear = { rank = 3 }
"""


def save_polygons(path: Path, sizes: np.ndarray, random: np.random.Generator) -> None:
    polygons, areas = [], []
    for size in sizes:
        angles, radii = np.sort(random.uniform(0, 2 * np.pi, size)), random.uniform(0.5, 2, size)
        polygons.append(np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1) + random.normal(size=2))
        areas.append(np.sum(radii * np.roll(radii, -1) * np.sin(np.roll(angles, -1) - angles)) / 2)
    np.savez(path, items=np.concatenate(polygons), offsets=np.concatenate([[0], np.cumsum(sizes)]), target=areas)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    save_polygons(folder / "train.npz", random.integers(3, 7, 2000), random)
    save_polygons(folder / "test.npz", np.full(100, 600), random)
    (folder / "area.toml").write_text(TASK)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
