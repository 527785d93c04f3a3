"""Frozen reuse, a fresh network and a fine-tuned copy, on a few digits that are slanted, faint and noisy.

python benches/adaptation.py DATA        # DATA holds mnist; it needs NumPy and Pillow
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from measure import houdini, row, write_task
from PIL import Image

SOURCE, FEW, TEST, DRAWS = 20_000, 240, 3_000, 5
SKETCHES = ["lib.digit", "lib.digit.trunk |> mlp", "cnn", "~lib.digit", None]


def read(data: Path, part: str) -> tuple[Any, Any]:
    images, labels = (
        gzip.decompress((data / f"mnist/{part}-{kind}-ubyte.gz").read_bytes())
        for kind in ["images-idx3", "labels-idx1"]
    )
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28), np.frombuffer(labels, np.uint8, offset=8)


def shifted(images: Any) -> Any:
    turned = np.stack([np.asarray(Image.fromarray(image).rotate(40, Image.Resampling.BILINEAR)) for image in images])
    return (0.6 * turned + np.random.default_rng(0).normal(40, 20, turned.shape)).clip(0, 255).astype(np.uint8)


def main(data: Path, folder: Path) -> None:
    (images, labels), (test_images, test_labels) = read(data, "train"), read(data, "t10k")
    source = write_task(folder, "digit", "class[10]", items=images[:SOURCE], target=labels[:SOURCE])
    houdini("learn", source, "--sketch", "cnn", "--steps", 300, "--no-baseline", "--library", "source", folder=folder)
    np.savez(folder / "test.npz", items=shifted(test_images[:TEST]), target=test_labels[:TEST])
    row("Draw", *(f"`{sketch}`" if sketch else "The search" for sketch in SKETCHES), "Its choice")
    errors = np.zeros((DRAWS, len(SKETCHES)))
    for draw in range(DRAWS):
        unseen = np.random.default_rng(draw).choice(np.arange(SOURCE, len(images)), FEW, replace=False)
        few = {"items": shifted(images[unseen]), "target": labels[unseen]}
        task = write_task(folder, "slanted", "class[10]", 'test = "test.npz"', **few)
        for number, sketch in enumerate(SKETCHES):
            library = shutil.copytree(folder / "source", folder / f"copy{draw}_{number}")
            options = ["--sketch", sketch] if sketch else []
            run = houdini("learn", task, *options, "--no-baseline", "--library", library, folder=folder)
            errors[draw, number] = run.error()
        row(draw, *(f"{error:.1%}" for error in errors[draw]), f"`{run.result['tasks'][0]['program']}`")
    row("Mean", *(f"{error:.1%}" for error in errors.mean(0)), "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
