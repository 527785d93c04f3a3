"""What each of the paper's sequences costs in tuned PyTorch that is told the programs, and only trains them.

    python benches/pytorch.py SEQUENCE --data DIR [--seed N] [--device cuda]

DIR holds mnist/ with the four idx files, and smallnorb/ and gtsrb/ with train.npz and test.npz. It prints the time,
and each task's test error in the order of `houdini reproduce`. The recipe is the paper's CNN, channels last, fused
AdamW, one cycle of 10 epochs or 200,000 images, and bfloat16 where the processor has it.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

DIGITS = [(0, 1), (3, 4), (5, 7), (2, 9), (6, 8)]
TOYS = [(0, 1), (3, 2), (5, 3), (2, 0), (9, 4)]
COSTS = {"mnist": ([1, 3, 5, 7, 9], [1.0, 3, 5, 7, 9]), "gtsrb": ([1, 2, 4, 5, 6], [9.0, 7, 5, 3, 1])}
TRAIN, TEST, BATCH = 12_000, 2_100, 128


class Images:
    def __init__(self, folder: Path, part: str) -> None:
        def idx(kind: str, header: int) -> Tensor:
            file = folder / f"{'t10k' if part == 'test' else part}-{kind}-ubyte.gz"
            return torch.tensor(np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header))

        if folder.name == "mnist":
            pixels, labels = idx("images-idx3", 16).view(-1, 28, 28), idx("labels-idx1", 8)
        else:
            pixels, labels = (torch.tensor(np.load(folder / f"{part}.npz")[name]) for name in ["images", "labels"])
        pixels = pixels.view(*pixels.shape[:3], -1).permute(0, 3, 1, 2).float()
        self.pixels, self.labels = functional.layer_norm(pixels, pixels.shape[1:]), labels.long()
        self.classes = int(self.labels.max()) + 1

    def draw(self, classes: Tensor) -> Tensor:
        drawn = torch.empty_like(classes)
        for label in range(self.classes):
            rows = torch.where(self.labels == label)[0]
            drawn[classes == label] = rows[torch.randint(len(rows), (int((classes == label).sum()),))]
        return drawn

    def draw_where(self, label: int, wanted: Tensor) -> Tensor:
        return self.draw((label + torch.randint(1, self.classes, wanted.shape) * ~wanted) % self.classes)

    def seen_by(self, network: nn.Module) -> Tensor:
        with torch.inference_mode():
            return torch.cat([network(chunk) for chunk in self.pixels.split(256)])


def fit(images: Images, index: Tensor, outputs: int, loss: Callable[[Tensor, Tensor], Tensor]) -> nn.Module:
    """`index` has each example's images, and then -1. `loss` gets a batch's outputs in that shape, and its rows."""
    channels, side = images.pixels.shape[1:3]
    layers: list[nn.Module] = []
    for widths in [(channels, 32), (32, 64)]:
        layers += [nn.Conv2d(*widths, 5), nn.MaxPool2d(2), nn.ReLU()]
    head = [nn.Linear(64 * (side // 4 - 3) ** 2, 128), nn.ReLU(), nn.Dropout(0.25), nn.Linear(128, outputs)]
    network = nn.Sequential(*layers, nn.Flatten(), *head).to(memory_format=torch.channels_last)
    epochs = min(10, max(1, round(200_000 / int((index >= 0).sum()))))
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(index)).split(BATCH // index.shape[1])]
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, len(batches))
    for rows in batches:
        present = index[rows] >= 0
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            seen = network(images.pixels[index[rows][present]])
        optimiser.zero_grad()
        loss(torch.zeros(*present.shape, outputs).index_put((present,), seen.float()), rows).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def rmse(found: Tensor, truth: Tensor) -> float:
    return float((found - truth).square().mean().sqrt())


def lists(count: int, shortest: int, longest: int) -> tuple[Tensor, Tensor]:
    """Which places each list has, and which of them hold what is counted."""
    lengths, places = torch.randint(shortest, longest + 1, (count, 1)), torch.arange(longest)
    return places < lengths, places < (torch.rand(count, 1) * (lengths + 1)).floor()


def spot(train: Images, test: Images, label: int, from_counts: bool) -> tuple[float, float]:
    """The share of errors at recognising a class, and the RMSE at counting it."""
    present, wanted = lists(TRAIN, 2, 5) if from_counts else lists(TRAIN, 1, 1)

    def loss(logits: Tensor, rows: Tensor) -> Tensor:
        if from_counts:
            return ((logits[..., 0].sigmoid() * present[rows]).sum(1) - wanted[rows].sum(1)).square().mean()
        return functional.binary_cross_entropy_with_logits(logits[..., 0], wanted[rows].float())

    chance = test.seen_by(fit(train, train.draw_where(label, wanted).where(present, -1), 1, loss))[:, 0].sigmoid()
    single, (present, wanted) = torch.rand(TEST) < 0.5, lists(TEST, 6, 8)
    error = ((chance[test.draw_where(label, single)] > 0.5) != single).float().mean()
    return float(error), rmse((chance[test.draw_where(label, wanted)] * present).sum(1), wanted.sum(1))


def classify(train: Images, test: Images, labels: list[int]) -> Tensor:
    rows, classes = torch.where(train.labels[:, None] == torch.tensor(labels))
    network = fit(train, rows[:, None], len(labels), lambda seen, at: functional.cross_entropy(seen[:, 0], classes[at]))
    return test.seen_by(network).softmax(1)


def distances(costs: Tensor) -> Tensor:
    known = torch.full_like(costs, torch.inf)
    known[:, 0, 0] = 0
    for _ in range(costs[0].numel()):
        around = functional.pad(known, (1, 1, 1, 1), value=torch.inf).unfold(1, 3, 1).unfold(2, 3, 1).flatten(3)
        known = known.minimum(around[..., 1::2].amin(3) + costs)
    return known


def grids(images: Images, source: str, count: int, side: int) -> tuple[Tensor, Tensor]:
    labels, costs = map(torch.tensor, COSTS[source])
    kinds = torch.randint(len(labels), (count, side, side))
    return images.draw(labels[kinds]), distances(costs[kinds])


def path_error(test: Images, source: str, costs: Tensor) -> float:
    index, truth = grids(test, source, 10_000, 5)
    return rmse(distances(costs[index]), truth)


def read_costs(train: Images, test: Images, source: str) -> list[float]:
    labels, values = COSTS[source]
    costs = classify(train, test, labels) @ torch.tensor(values)
    rows, kinds = torch.where(test.labels[:, None] == torch.tensor(labels))
    return [rmse(costs[rows], torch.tensor(values)[kinds]), path_error(test, source, costs)]


def costs_from_paths(train: Images, test: Images) -> float:
    index, truth = grids(train, "gtsrb", TRAIN, 4)

    def loss(seen: Tensor, rows: Tensor) -> Tensor:
        return functional.smooth_l1_loss(distances(functional.softplus(seen + 5).view(-1, 4, 4)), truth[rows])

    return path_error(test, "gtsrb", functional.softplus(test.seen_by(fit(train, index.flatten(1), 1, loss))[:, 0] + 5))


def sum_digits(train: Images, test: Images) -> list[float]:
    chances, (present, _) = classify(train, test, list(range(10))), lists(TEST, 6, 8)
    digits = torch.randint(10, present.shape)
    totals = ((chances @ torch.arange(10.0))[test.draw(digits)] * present).sum(1)
    return [float((chances.argmax(1) != test.labels).float().mean()), rmse(totals, (digits * present).sum(1))]


def sum15(train: Images, test: Images) -> float:
    def of_sum(logits: Tensor) -> Tensor:
        return torch.fft.irfft(torch.fft.rfft(logits.softmax(2).double(), 136).prod(1), 136).clamp(min=1e-15)

    index, drawn = torch.randperm(len(train.labels)).view(-1, 15), torch.randint(len(test.labels), (10_000, 15))
    sums = train.labels[index].sum(1)
    network = fit(train, index, 10, lambda seen, rows: functional.nll_loss(of_sum(seen).log(), sums[rows]))
    return float((of_sum(test.seen_by(network)[drawn]).argmax(1) != test.labels[drawn].sum(1)).float().mean())


def errors_of(sequence: str, data: Path, seed: int) -> list[float]:
    def read(source: str) -> tuple[Images, Images]:
        return Images(data / source, "train"), Images(data / source, "test")

    if sequence == "gs1":
        return read_costs(*read("gtsrb"), "gtsrb")
    digits = read("mnist")
    if sequence == "gs2":
        return [*read_costs(*digits, "mnist"), costs_from_paths(*read("gtsrb"))]
    if sequence in ("ss", "sum15"):
        return sum_digits(*digits) if sequence == "ss" else [sum15(*digits)]
    labels = (TOYS if sequence == "cs3" else DIGITS)[seed % 5]
    first = spot(*digits, labels[0], from_counts=False)
    second = spot(*(read("smallnorb") if sequence == "cs3" else digits), labels[1], from_counts=sequence != "cs1")
    return [first[0], second[0], first[1], second[1]] if sequence == "cs1" else [*first, second[1], second[0]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sequence", choices=["cs1", "cs2", "cs3", "ss", "gs1", "gs2", "sum15"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_default_device(arguments.device)
    start = time.perf_counter()
    errors = errors_of(arguments.sequence, arguments.data, arguments.seed)
    print(json.dumps({"seconds": time.perf_counter() - start, "errors": errors}))
