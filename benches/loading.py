"""How fast a million rows and 100,000 image files are read."""

from pathlib import Path

import numpy as np
from measure import houdini, row
from PIL import Image


def inspect(title: str, folder: Path, task: str) -> None:
    (folder / "task.toml").write_text(f'name = "timed"\noutput = "real"\n{task}')
    run = houdini("inspect", "task.toml", folder=folder)
    row(title, f"{run.result['seconds']:.2f} s", f"{run.megabytes:.0f} MB")


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    with (folder / "rows.csv").open("w") as file:
        file.write("id,step,a,b,c,d,e,f,g,h\n")
        for first in range(0, 50_000, 1_000):
            places = np.stack(np.divmod(np.arange(20 * first, 20 * (first + 1_000)), 20), axis=1)
            np.savetxt(file, np.hstack([places, random.normal(size=(20_000, 8))]), fmt="%.6g", delimiter=",")
    for name, count in [("labels", 50_000), ("totals", 10_000)]:
        (folder / f"{name}.csv").write_text("id,y\n" + "".join(f"{at},{at % 7}\n" for at in range(count)))
    (folder / "few.csv").write_text("x,y\n" + "1,2\n" * 10)
    inspect("10 rows, for scale", folder, 'train = "few.csv"\ncolumns.target = "y"')
    lists = 'train = { items = "rows.csv", targets = "labels.csv" }\ncolumns.order = "step"'
    inspect("1,000,000 rows of 10 columns, in 50,000 lists", folder, lists)
    inspect("The same rows, each an example", folder, 'train = "rows.csv"\ncolumns = { target = "h", ignore = ["id"] }')
    for tray in range(10_000):
        (folder / f"trays/{tray}").mkdir(parents=True)
        for place in range(10):
            pixels = random.integers(0, 256, (32, 32, 3), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / f"trays/{tray}/{place}.{['png', 'jpg'][place % 2]}")
    trays = 'train = { items = "trays", targets = "totals.csv" }'
    inspect("100,000 PNG and JPEG files of 32×32, 293 MB decoded", folder, trays)
