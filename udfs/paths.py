"""Path search over the warehouse's graph."""

from collections.abc import Callable
from functools import cache

import numpy as np

from kg import search
from kg.graph import Graph
from kg.search import ShortestPaths
from pipeline.udf import udf
from pipeline.udf_context import Context
from udfs.graph_edits import find_original

Graphs = Callable[[bool], Graph]


def load_graph(context: Context) -> Graphs:
    """The graph, or the graph without the node pairs that a negative relation joins."""
    order = context.prepared(find_original).order
    indexes, orders = np.array([[*order], [*order.values()]], dtype=np.int64)
    relations = """
        select relation, is_negative, row_number() over (order by relation, is_negative) as code
        from (select distinct relation, is_negative from stg_kg_edges)
    """
    edges = context.query(
        f"select x_index, y_index, code::integer from stg_kg_edges join ({relations}) "
        "using (relation, is_negative)"
    )
    negative = context.query(f"select code from ({relations}) where is_negative")[0].to_pylist()
    sources, targets, codes = (column.to_numpy() for column in edges.columns)
    whole = Graph.from_edges(indexes, sources, targets, codes, orders)
    return cache(lambda skip: whole.without_relations(negative) if skip else whole)


@udf(setup=load_graph, reads=["stg_kg_nodes", "stg_kg_edges"])
def shortest_paths(
    graphs: Graphs,
    source: int,
    target: int,
    max_hops: int,
    max_paths: int,
    ranking: str = "hubs",
    skip_negative: bool = False,
) -> ShortestPaths:
    return search.shortest_paths(
        graphs(skip_negative), source, target, max_hops, max_paths, ranking
    )
