"""Algorithms that were written down only once the search was fixed, and that it has not been changed for."""

from itertools import accumulate

import numpy as np
from development import depths, dijkstra, subtree_sums
from inputs import (
    Algorithm,
    Example,
    bits,
    connected,
    costs,
    digits,
    directed,
    pairs,
    reals,
    sequence,
    tree,
    undirected,
)


def component_minimum(example: Example) -> list[int]:
    reaches = [
        np.isfinite(dijkstra(Example(example.x, example.edges, root=node), lambda _: 1))
        for node in range(len(example.x))
    ]
    return [example.x[reach].min() for reach in reaches]


def path_sums(example: Example) -> list[float]:
    sums = [float(example.x[0])]
    for node in range(1, len(example.x)):
        sums.append(sums[example.parents[node]] + example.x[node])
    return sums


def bottleneck(example: Example) -> list[int]:
    """For each node, the least that the costliest node on a path to it can be. The root is free."""
    best = [np.inf] * len(example.x)
    best[example.root] = 0
    for _ in example.x:
        for start, end in example.edges:
            best[end] = min(best[end], max(best[start], example.x[end]))
    return [int(value) for value in best]


def is_balanced(example: Example) -> bool:
    """Whether no prefix has more closing brackets than opening ones."""
    return bool(np.cumsum(np.where(example.x, 1, -1)).min() >= 0)


ALGORITHMS = [
    Algorithm("count_of_rises", sequence, digits, "real", lambda e: (np.diff(e.x) > 0).sum()),
    Algorithm("total_variation", sequence, reals, "real", lambda e: np.abs(np.diff(e.x)).sum()),
    Algorithm("best_trade", sequence, digits, "real", lambda e: (e.x - np.minimum.accumulate(e.x)).max()),
    Algorithm("variance", sequence, reals, "real", lambda e: e.x.var()),
    Algorithm("balanced_brackets", sequence, bits, "bool", is_balanced),
    Algorithm("second_largest", sequence, reals, "real", lambda e: np.sort(e.x)[-2]),
    Algorithm(
        "queue_length",
        sequence,
        reals,
        "list<real>",
        lambda e: list(accumulate(e.x, lambda q, x: max(q + x, 0), initial=0))[1:],
    ),
    Algorithm("sum_where_positive", sequence, pairs, "real", lambda e: e.x[e.x[:, 1] > 0, 0].sum()),
    Algorithm("largest_in_degree", directed, digits, "real", lambda e: max(map(len, e.sources()))),
    Algorithm("component_minimum", undirected, digits, "graph<real>", component_minimum),
    Algorithm("bottleneck_paths", connected, costs, "graph<real>", bottleneck),
    Algorithm("eccentricity", connected, digits, "real", lambda e: max(dijkstra(e, lambda _: 1))),
    Algorithm("count_of_leaves", tree, digits, "real", lambda e: len(e.x) - len(set(e.parents[1:]))),
    Algorithm("heaviest_path", tree, reals, "real", lambda e: max(path_sums(e))),
    Algorithm("total_depth", tree, digits, "real", lambda e: sum(depths(e))),
    Algorithm("lightest_subtree", tree, reals, "real", lambda e: min(subtree_sums(e))),
]
