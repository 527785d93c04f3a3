"""Write trays of handwritten digits as image files, labelled only with how many sevens each holds.

python examples/trays/make_data.py FOLDER        # needs NumPy and Pillow

FOLDER/crops has a folder of crops for each tray. FOLDER/photos has one photo of each tray, with six places.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

SAMPLE = Path(__file__).resolve().parents[2] / "paper/assets/mnist-train.npz"
TRAYS = 700


def main(folder: Path) -> None:
    digits, random = np.load(SAMPLE), np.random.default_rng(0)
    images, is_seven = 255 - digits["images"], digits["labels"] == 7
    odds = np.where(is_seven, 5, 1) / np.where(is_seven, 5, 1).sum()
    for kind in ["crops", "photos"]:
        (folder / kind / "images").mkdir(parents=True)
        totals = ["tray,total"]
        for tray in (f"T{number:04}" for number in range(TRAYS)):
            chosen = random.choice(len(images), random.integers(2, 7) if kind == "crops" else 6, p=odds)
            totals.append(f"{tray},{is_seven[chosen].sum()}")
            if kind == "photos":
                photo = np.vstack([np.hstack(list(images[row])) for row in chosen.reshape(2, 3)])
                Image.fromarray(photo).save(folder / kind / f"images/{tray}.jpg")
                continue
            (folder / kind / "images" / tray).mkdir()
            for place, index in enumerate(chosen):
                width, height = random.integers(22, 36, 2)
                crop = Image.fromarray(images[index]).resize((int(width), int(height)))
                crop.save(folder / kind / f"images/{tray}/{place}.{random.choice(['png', 'jpg'])}")
        (folder / kind / "totals.csv").write_text("\n".join(totals) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
