"""Write task files for public data sets, in the forms that people have such data in.

python benches/public_data.py DATA OUT        # needs NumPy, Pillow and RDKit
houdini learn OUT/vowels.toml                 # and so on

DATA holds timeseries/JapaneseVowels, calms21, esol, gtsrb, tu/MUTAG and sst. docs/results.md describes them.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
COUNTED_SIGN = 2
# These come once for each of the two mice, and the rest once for the pair.
OF_A_MOUSE = ["head_body_angle", "axis_ratio", "speed", "acceleration", "tangential_velocity", "social_angle"]
MOUSE_FEATURES = [f"{name}_{mouse}" for name in OF_A_MOUSE for mouse in (1, 2)]
MOUSE_FEATURES += ["angle_between", "facing_angle_1", "facing_angle_2", "box_overlap", "area_ratio", "nose_distance"]


def task(out: Path, name: str, *lines: str) -> None:
    (out / f"{name}.toml").write_text("\n".join([f'name = "{name}"', *lines, ""]))


def mice(data: Path, out: Path) -> None:
    """Windows of 13 frames, as a table of frames and a table of labels."""
    for split in ["val", "test"]:
        frames = np.load(data / f"{split}_data.npy")
        clips, length, width = frames.shape
        places = np.stack(np.divmod(np.arange(clips * length), length), axis=1)
        header = ",".join(["clip", "frame", *MOUSE_FEATURES])
        rows = np.hstack([places, frames.reshape(-1, width)])
        np.savetxt(out / f"{split}_frames.csv", rows, fmt="%.7g", delimiter=",", header=header, comments="")
        labels = [np.load(data / f"{split}_{name}_labels.npy").ravel() for name in ["investigation", "mount"]]
        rows, header = np.stack([np.arange(clips), *labels], axis=1), "clip,investigation,mount"
        np.savetxt(out / f"{split}_clips.csv", rows, fmt="%d", delimiter=",", header=header, comments="")
    files = '{{ items = "{0}_frames.csv", targets = "{0}_clips.csv" }}'
    for name in ["investigation", "mount"]:
        splits = [f"train = {files.format('val')}", f"test = {files.format('test')}"]
        lines = ['output = "bool"', *splits, "[columns]", 'order = "frame"', f'target = "{name}"']
        task(out, name, *lines)
        task(out, f"{name}_readable", *lines, "[settings]", *(f"{it} = false" for it in ["mlp", "lstm", "gru"]))


def signs(data: Path, out: Path) -> None:
    """The same trays of traffic signs three times: as arrays, as PNG files, and as PNG and JPEG files of mixed sizes."""
    random = np.random.default_rng(0)
    for split, trays, sizes in [("train", 2500, (2, 6)), ("test", 1000, (6, 9))]:
        source = np.load(data / f"{split}.npz")
        images, is_counted = source["images"], source["labels"] == COUNTED_SIGN
        odds = np.where(is_counted, 1 / is_counted.sum(), 1 / (~is_counted).sum()) / 2
        lengths = random.integers(*sizes, trays)
        index, offsets = random.choice(len(images), lengths.sum(), p=odds), np.concatenate([[0], np.cumsum(lengths)])
        totals = np.add.reduceat(is_counted[index].astype(int), offsets[:-1])
        np.savez(out / f"signs_{split}.npz", items=images[index], offsets=offsets, target=totals)
        for tray in range(trays):
            (folder := out / f"signs_{split}/{tray}").mkdir(parents=True)
            (out / f"pngs_{split}/{tray}").mkdir(parents=True)
            for place, image in enumerate(images[index[offsets[tray] : offsets[tray + 1]]]):
                Image.fromarray(image).save(out / f"pngs_{split}/{tray}/{place}.png")
                side = int(random.choice([32, 32, 32, 48, 64]))
                file = folder / f"{place}.{random.choice(['png', 'jpg'])}"
                Image.fromarray(image).resize((side, side), Image.Resampling.LANCZOS).save(file, quality=95)
        rows = [f"{tray},{total}" for tray, total in enumerate(totals)]
        (out / f"signs_{split}.csv").write_text("\n".join(["tray,total", *rows]))
    task(out, "sign_arrays", 'output = "real"', 'train = "signs_train.npz"', 'test = "signs_test.npz"')
    files = [f'{split} = {{ items = "signs_{split}", targets = "signs_{split}.csv" }}' for split in ["train", "test"]]
    task(out, "sign_files", 'output = "real"', *files)
    task(out, "sign_pngs", 'output = "real"', *(line.replace('items = "signs', 'items = "pngs') for line in files))


def main(data: Path, out: Path) -> None:
    out.mkdir(parents=True)
    vowels = data / "timeseries/JapaneseVowels/JapaneseVowels"
    task(out, "vowels", f'train = "{vowels}_TRAIN.ts"', f'test = "{vowels}_TEST.ts"')
    task(out, "mutag", 'output = "bool"', f'train = "{data / "tu/MUTAG"}"')
    files = {"train": "train", "validation": "dev", "test": "test"}
    trees = [f'{key} = "{data / "sst" / name}.txt"' for key, name in files.items()]
    task(out, "phrases", 'output = "tree<class>"', *trees)
    task(out, "sentences", 'output = "class"', *trees)
    columns = ["SMILES", "measured log solubility in mols per litre"]
    script, molecules = ROOT / "examples/molecules/make_tables.py", data / "esol/delaney-processed.csv"
    subprocess.run([sys.executable, script, molecules, *columns, out], check=True)
    tables = 'train = { items = "atoms.csv", edges = "bonds.csv", targets = "targets.csv" }'
    task(out, "esol", tables, "test = 0.2", "[columns]", 'node = "atom"', "undirected = true")
    mice(data / "calms21", out)
    signs(data / "gtsrb", out)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
