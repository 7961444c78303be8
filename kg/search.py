"""Count the shortest paths between two nodes and return the best of them."""

from typing import NamedTuple

from kg.corridor import INT64_MAX, count_onward_paths, find_corridor
from kg.graph import Graph
from kg.ranking import best_paths
from kg.sampling import sample_paths

ORDERS = ("hubs", "varied", "random")


class ShortestPaths(NamedTuple):
    path_count: int  # Distinct node sequences, saturating at the largest int64.
    paths: list[list[int]]  # Public node ids, from source to target.


def shortest_paths(
    graph: Graph, source: int, target: int, max_hops: int, max_paths: int, order: str = "hubs"
) -> ShortestPaths:
    """The number of shortest paths of at most `max_hops` edges, and `max_paths` of them.

    `hubs` ranks by the sum of inner degrees, lowest first. `varied` also marks a path down for each
    better one with the same sequence of relations. `random` is a uniform sample seeded by the pair.
    An unknown node has no path, nor has a node to itself.
    """
    if order not in ORDERS:
        raise ValueError(f"order must be one of {', '.join(ORDERS)}, not {order!r}")
    if max_paths < 0:
        raise ValueError(f"max_paths must not be negative, got {max_paths}")
    start, end = graph.node_numbers.get(source), graph.node_numbers.get(target)
    if start is None or end is None or start == end:
        return ShortestPaths(0, [])
    corridor = find_corridor(graph, start, end, max_hops)
    if not corridor:
        return ShortestPaths(0, [])

    onward_counts = count_onward_paths(graph, corridor)
    path_count = min(int(onward_counts[start]), INT64_MAX)
    if max_paths == 0:
        return ShortestPaths(path_count, [])
    if order == "random":
        seed = f"{graph.node_orders[start]} {graph.node_orders[end]}"
        paths = sample_paths(corridor, onward_counts, max_paths, seed)
    else:
        paths = best_paths(graph, corridor, path_count, max_paths, varied=order == "varied")
    return ShortestPaths(path_count, graph.node_indexes.take(paths).tolist())
