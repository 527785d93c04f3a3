"""Random lists, graphs and trees, and how they are saved."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Random = np.random.Generator
Values = Callable[[Random, int], Any]


@dataclass
class Example:
    """`x` has a value for each element. A graph has `edges`, and perhaps `weights` on them; a tree has `parents`."""

    x: Any
    edges: list[tuple[int, int]] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    root: int = 0

    def children(self, node: int) -> list[int]:
        return [child for child, parent in enumerate(self.parents) if parent == node]

    def sources(self) -> list[list[int]]:
        """For each node, those with an edge into it."""
        sources: list[list[int]] = [[] for _ in self.x]
        for start, end in self.edges:
            sources[end].append(start)
        return sources


@dataclass
class Algorithm:
    name: str
    shape: Callable[[Random, Any], Example]
    values: Values
    output: str
    answer: Callable[[Example], Any]


def bits(random: Random, size: int) -> Any:
    """The share of ones varies, and is often near 0 or 1, so that long examples have every answer too."""
    rare = min(1.0, 1.5 * random.random() / size)
    return random.random(size) < random.choice([rare, 1 - rare, random.random()])


def digits(random: Random, size: int) -> Any:
    return random.integers(0, 10, size)


def costs(random: Random, size: int) -> Any:
    return random.integers(1, 10, size)


def reals(random: Random, size: int) -> Any:
    return random.normal(size=size).astype(np.float32)


def pairs(random: Random, size: int) -> Any:
    return random.normal(size=(size, 2)).astype(np.float32)


def sequence(_: Random, x: Any) -> Example:
    return Example(x)


def tree(random: Random, x: Any) -> Example:
    """From bushy to deep. Parents come before their children."""
    reach = int(random.choice([2, 4, len(x)]))
    return Example(x, parents=[-1] + [int(random.integers(max(0, node - reach), node)) for node in range(1, len(x))])


def directed(random: Random, x: Any) -> Example:
    """Sparse, so that some nodes are out of the root's reach."""
    ends = random.integers(0, len(x), (int(len(x) * random.uniform(1, 2.5)), 2)).tolist()
    return Example(x, edges=sorted({(a, b) for a, b in ends if a != b}), root=int(random.integers(len(x))))


def undirected(random: Random, x: Any) -> Example:
    edges = directed(random, x).edges[::2]
    return Example(x, edges=sorted({*edges, *((b, a) for a, b in edges)}))


def connected(random: Random, x: Any) -> Example:
    names = random.permutation(len(x)).tolist()
    spanning = [(names[parent], names[node]) for node, parent in enumerate(tree(random, x).parents) if node]
    edges = spanning + directed(random, x).edges[::3]
    return Example(x, edges=sorted({*edges, *((b, a) for a, b in edges)}), root=int(random.integers(len(x))))


def weighted(random: Random, x: Any) -> Example:
    example = connected(random, x)
    example.weights = random.integers(1, 20, len(example.edges)).tolist()
    return example


def save(path: Path, examples: list[Example], answers: list[Any]) -> None:
    starts = np.cumsum([0] + [len(example.x) for example in examples])
    placed = list(zip(examples, starts, strict=False))
    arrays: dict[str, Any] = {
        "items": np.concatenate([example.x for example in examples]),
        "offsets": starts,
        "target": np.concatenate([np.atleast_1d(answer) for answer in answers]).astype(np.float32),
    }
    if any(example.edges for example in examples):
        arrays["edges"] = [(a + start, b + start) for example, start in placed for a, b in example.edges]
        arrays["roots"] = [example.root + start for example, start in placed]
    if any(example.weights for example in examples):
        arrays["edge_features"] = np.concatenate([example.weights for example in examples]).astype(np.float32)
    if examples[0].parents:
        arrays["parents"] = [p if p < 0 else p + start for example, start in placed for p in example.parents]
    np.savez(path, **arrays)
