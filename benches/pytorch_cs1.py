"""What CS1 costs in tuned PyTorch when the programs are known: train two recognisers, and add up their outputs.

    python benches/pytorch_cs1.py --data DIR [--seed N]

DIR holds mnist/ with the four idx files. Compare the time with that of `houdini reproduce cs1`.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

PAIRS = [(0, 1), (3, 4), (5, 7), (2, 9), (6, 8)]
TRAIN, TEST, EPOCHS, BATCH = 12_000, 2_100, 10, 128


class Digits:
    def __init__(self, folder: Path, stem: str) -> None:
        def read(kind: str, header: int) -> Tensor:
            contents = gzip.decompress((folder / f"{stem}-{kind}-ubyte.gz").read_bytes())
            return torch.tensor(np.frombuffer(contents, np.uint8, offset=header))

        self.pixels = read("images-idx3", 16).view(-1, 1, 28, 28)
        labels = read("labels-idx1", 8)
        self.rows = [torch.where(labels == digit)[0] for digit in range(10)]

    def images(self, rows: Tensor) -> Tensor:
        return nn.functional.layer_norm(self.pixels[rows].float(), (1, 28, 28))

    def draw(self, digit: int, wanted: Tensor) -> Tensor:
        """A row of `digit` where it is wanted, and of another digit elsewhere."""
        classes = (digit + torch.randint(1, 10, wanted.shape) * ~wanted) % 10
        drawn = torch.empty_like(classes)
        for label, rows in enumerate(self.rows):
            drawn[classes == label] = rows[torch.randint(len(rows), (int((classes == label).sum()),))]
        return drawn


def train(digits: Digits, digit: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in [(1, 32), (32, 64)]:
        layers += [nn.Conv2d(*channels, 5), nn.MaxPool2d(2), nn.ReLU()]
    layers += [nn.Flatten(), nn.Linear(1024, 128), nn.ReLU(), nn.Dropout(0.25), nn.Linear(128, 1), nn.Flatten(0)]
    network = nn.Sequential(*layers).to(memory_format=torch.channels_last)
    wanted = torch.rand(TRAIN) < 0.5
    images = digits.images(digits.draw(digit, wanted))
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(TRAIN).split(BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, len(batches))
    for rows in batches:
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            logits = network(images[rows])
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits.float(), wanted[rows].float()).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


@torch.inference_mode()
def score(network: nn.Module, digits: Digits, digit: int) -> dict[str, float]:
    chunks = torch.arange(len(digits.pixels)).split(BATCH)
    probability = torch.cat([network(digits.images(rows)) for rows in chunks]).sigmoid()
    wanted = torch.rand(TEST) < 0.5
    error = ((probability[digits.draw(digit, wanted)] > 0.5) != wanted).float().mean()
    lengths = torch.randint(6, 9, (TEST, 1))
    counts = (torch.rand(TEST, 1) * (lengths + 1)).floor()
    places = torch.arange(8)
    totals = (probability[digits.draw(digit, places < counts)] * (places < lengths)).sum(1, keepdim=True)
    return {"digit": digit, "error": float(error), "count_rmse": float((totals - counts).square().mean().sqrt())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    start = time.perf_counter()
    training, test = (Digits(arguments.data / "mnist", stem) for stem in ["train", "t10k"])
    results = [score(train(training, digit), test, digit) for digit in PAIRS[arguments.seed % 5]]
    print(json.dumps({"seconds": time.perf_counter() - start, "digits": results}))


if __name__ == "__main__":
    main()
