"""Keeping an edit of the graph from changing prompts that it has no bearing on.

The journal remembers each graph as it was first seen. A later graph with much the same nodes is
an edit of it, and inherits what is arbitrary in it: the order of the nodes, which breaks ties.
"""

from collections import Counter
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from pipeline.llm.journal import Journal
from pipeline.udf import udf
from pipeline.udf_context import Context

FIRST_ADDED = 2**40  # Nodes that an edit added are ordered from here on.
_LEAST_SHARED = 0.8  # Of the nodes that either graph has.


class Original(NamedTuple):
    number: int  # Among the journal's graphs.
    order: dict[int, int]  # By the node_index of the graph as it is now.
    journal: Journal


def find_original(context: Context) -> Original:
    rows = context.query("select node_index, node_name, node_type from stg_kg_nodes order by all")
    namesakes: Counter[tuple[str, str]] = Counter()
    indexes = {}
    for index, name, kind in zip(*rows.to_pydict().values(), strict=True):
        namesakes[name, kind] += 1
        identity = f"{name}\0{kind}\0{namesakes[name, kind]}"
        indexes[blake2b(identity.encode(), digest_size=7).hexdigest()] = index
    for number in count():
        [first] = context.journal.pinned("graph", [number], lambda _: [indexes])
        if len(first.keys() & indexes) >= _LEAST_SHARED * len(first.keys() | indexes):
            break
    order = {index: first.get(node, FIRST_ADDED + int(node, 16)) for node, index in indexes.items()}
    return Original(number, order, context.journal)


@udf(setup=find_original, reads=["stg_kg_nodes"])
def node_order(original: Original, node_index: int) -> int | None:
    """The node's index when its graph was first seen, or a higher number if it was added since."""
    return original.order.get(node_index)


@udf(setup=find_original, reads=["stg_kg_nodes"])
def as_before_edits(original: Original, name: str, value: str) -> str:
    """The first value that was given under this name for this graph."""
    return str(original.journal.pinned(("graph", original.number), [name], lambda _: [value])[0])
