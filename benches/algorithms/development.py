"""The algorithms that the search was developed with."""

import heapq
from collections.abc import Callable
from itertools import accumulate, groupby

import numpy as np
from inputs import Algorithm, Example, bits, connected, costs, digits, directed, pairs, reals, sequence, tree, weighted


def longest_run(flags: list[bool]) -> int:
    return max((len(list(run)) for flag, run in groupby(flags) if flag), default=0)


def best_stretch(example: Example) -> float:
    """The largest sum of a run of one or more elements."""
    totals = np.concatenate([[0], np.cumsum(example.x, dtype=np.float64)])
    return float(np.max(totals[1:] - np.minimum.accumulate(totals[:-1])))


def dijkstra(example: Example, cost: Callable[[int], float]) -> list[float]:
    """`cost` is given an edge's number."""
    leaving: list[list[int]] = [[] for _ in example.x]
    for edge, (start, _) in enumerate(example.edges):
        leaving[start].append(edge)
    distances, waiting = [np.inf] * len(example.x), [(0.0, example.root)]
    while waiting:
        distance, node = heapq.heappop(waiting)
        if distance < distances[node]:
            distances[node] = distance
            for edge in leaving[node]:
                heapq.heappush(waiting, (distance + cost(edge), example.edges[edge][1]))
    return distances


def depths(example: Example) -> list[int]:
    depths = [0]
    for parent in example.parents[1:]:
        depths.append(depths[parent] + 1)
    return depths


def subtree_sums(example: Example) -> list[float]:
    sums = [float(value) for value in example.x]
    for node in range(len(sums) - 1, 0, -1):
        sums[example.parents[node]] += sums[node]
    return sums


ALGORITHMS = [
    Algorithm("longest_run", sequence, bits, "real", lambda e: longest_run(e.x)),
    Algorithm("longest_run_above", sequence, reals, "real", lambda e: longest_run(e.x > -0.23)),
    Algorithm("any", sequence, bits, "bool", lambda e: e.x.any()),
    Algorithm("all", sequence, bits, "bool", lambda e: e.x.all()),
    Algorithm("parity", sequence, bits, "bool", lambda e: e.x.sum() % 2),
    Algorithm("count_above", sequence, reals, "real", lambda e: (e.x > 0.37).sum()),
    Algorithm("range", sequence, reals, "real", lambda e: np.ptp(e.x)),
    Algorithm("best_stretch", sequence, reals, "real", best_stretch),
    Algorithm("dot_product", sequence, pairs, "real", lambda e: (e.x[:, 0] * e.x[:, 1]).sum()),
    Algorithm("running_maximum", sequence, digits, "list<real>", lambda e: list(accumulate(e.x, max))),
    Algorithm("hop_count", connected, digits, "graph<real>", lambda e: dijkstra(e, lambda _: 1)),
    Algorithm("reachable", directed, digits, "graph<bool>", lambda e: np.isfinite(dijkstra(e, lambda _: 1))),
    Algorithm("shortest_paths", weighted, digits, "graph<real>", lambda e: dijkstra(e, lambda at: e.weights[at])),
    Algorithm("tree_height", tree, digits, "real", lambda e: max(depths(e))),
    Algorithm("subtree_sums", tree, costs, "tree<real>", subtree_sums),
]
