"""An undirected graph in compressed sparse rows, laid out for path search."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are numbered from 0 by degree, then by their order, whatever the order of the input.

    The neighbours of node `n`, ascending, fill the slots `offsets[n]:offsets[n + 1]`.
    """

    node_indexes: Integers  # Node number to public id.
    node_orders: Integers  # Node number to what breaks ties: by default, the public id.
    node_numbers: dict[int, int]  # Public id to node number.
    degrees: Integers  # Distinct neighbours in the whole graph, before any relation is dropped.
    offsets: Integers
    neighbours: Integers
    relations: Integers  # The lowest relation code of each slot.
    further_slots: Integers  # A slot stands here once for each further relation it has.
    further_relations: Integers
    relation_bits: int  # Bits that hold any relation code.

    @classmethod
    def from_edges(
        cls,
        node_indexes: Integers,
        sources: Integers,
        targets: Integers,
        relations: Integers,
        node_orders: Integers | None = None,
    ) -> Self:
        """Build from edge rows in any order and direction. Repeats and self-loops are ignored."""
        ids = np.sort(np.asarray(node_indexes, dtype=np.int64))
        orders = ids if node_orders is None else node_orders[np.argsort(node_indexes)]
        if (ids[1:] == ids[:-1]).any():
            raise ValueError("node indexes must be unique")
        if not len(sources) == len(targets) == len(relations):
            raise ValueError("sources, targets and relations must have the same length")
        if np.min(relations, initial=0) < 0:
            raise ValueError("relation codes must not be negative")
        packing = _Packing(len(ids).bit_length(), int(np.max(relations, initial=0)).bit_length())
        if 2 * packing.node_bits + packing.relation_bits > 63:
            raise ValueError("relation codes are too large: number them from 0")

        lows, highs, codes = _distinct_edges(
            _positions(ids, sources), _positions(ids, targets), relations, packing
        )
        is_new_pair = starts_run(lows) | starts_run(highs)
        degrees = np.bincount(lows[is_new_pair], minlength=len(ids))
        degrees += np.bincount(highs[is_new_pair], minlength=len(ids))
        by_degree = np.lexsort((orders, degrees))
        numbers = np.argsort(by_degree).astype(np.int32)

        lows, highs = numbers[lows], numbers[highs]
        keys = np.concatenate([packing.pack(lows, highs, codes), packing.pack(highs, lows, codes)])
        keys.sort()
        tails, heads, codes = packing.unpack(keys)
        is_new_pair = starts_run(tails) | starts_run(heads)
        further = np.flatnonzero(~is_new_pair)
        return cls(
            node_indexes=ids[by_degree],
            node_orders=orders[by_degree],
            node_numbers=dict(zip(ids.tolist(), numbers.tolist(), strict=True)),
            degrees=degrees[by_degree],
            offsets=np.concatenate([[0], np.cumsum(degrees[by_degree])]),
            neighbours=heads[is_new_pair],
            relations=codes[is_new_pair],
            further_slots=further - np.arange(1, len(further) + 1),
            further_relations=codes[further],
            relation_bits=packing.relation_bits,
        )

    def without_relations(self, codes: Iterable[int]) -> Self:
        """Drop every pair of nodes that any of these relations joins. `degrees` do not change."""
        unwanted = list(codes)
        is_dropped = np.isin(self.relations, unwanted)
        is_dropped[self.further_slots[np.isin(self.further_relations, unwanted)]] = True
        dropped = np.flatnonzero(is_dropped)
        keeps_further = ~is_dropped[self.further_slots]
        further_slots = self.further_slots[keeps_further]
        return replace(
            self,
            offsets=self.offsets - dropped.searchsorted(self.offsets),
            neighbours=self.neighbours[~is_dropped],
            relations=self.relations[~is_dropped],
            further_slots=further_slots - dropped.searchsorted(further_slots),
            further_relations=self.further_relations[keeps_further],
        )

    @cached_property
    def slot_counts(self) -> Integers:
        """How many neighbours each node has in this graph."""
        return np.diff(self.offsets)


def starts_run(values: Integers) -> NDArray[np.bool_]:
    """Mark each value that differs from the one before it."""
    starts = np.empty(len(values), dtype=np.bool_)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def concatenated_ranges(starts: Integers, lengths: Integers) -> Integers:
    """`range(start, start + length)` for each start and length, end to end."""
    positions: Integers = (starts + lengths - lengths.cumsum()).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


@dataclass(frozen=True)
class _Packing:
    """An edge as one integer, so that a plain sort orders by tail, head and relation."""

    node_bits: int
    relation_bits: int

    def pack(self, tails: Integers, heads: Integers, relations: Integers) -> Integers:
        keys = tails.astype(np.int64)
        keys <<= self.node_bits
        keys |= heads
        keys <<= self.relation_bits
        np.bitwise_or(keys, relations, out=keys, dtype=np.int64, casting="unsafe")
        return keys

    def unpack(self, keys: Integers) -> tuple[Integers, Integers, Integers]:
        """Split the keys, overwriting them."""
        relation_mask = (1 << self.relation_bits) - 1
        relations = keys.astype(np.min_scalar_type(relation_mask)) & relation_mask
        keys >>= self.relation_bits
        heads = keys.astype(np.int32) & ((1 << self.node_bits) - 1)
        keys >>= self.node_bits
        return keys.astype(np.int32), heads, relations


def _distinct_edges(
    sources: Integers, targets: Integers, relations: Integers, packing: _Packing
) -> tuple[Integers, Integers, Integers]:
    """Each edge once, from its lower end, sorted, with no self-loop."""
    keys = packing.pack(np.minimum(sources, targets), np.maximum(sources, targets), relations)
    keys = keys[sources != targets]
    keys.sort()
    return packing.unpack(keys[starts_run(keys)])


def _positions(sorted_ids: Integers, ends: Integers) -> Integers:
    """Where each end of an edge stands among the ids."""
    if not len(ends):
        return np.empty(0, dtype=np.int32)
    if len(sorted_ids) and sorted_ids[0] <= ends.min() and ends.max() <= sorted_ids[-1]:
        if sorted_ids[0] >= 0 and sorted_ids[-1] < len(sorted_ids) + len(ends):
            table = np.full(sorted_ids[-1] + 1, -1, dtype=np.int32)
            table[sorted_ids] = np.arange(len(sorted_ids))
            positions = table[ends]
        else:
            positions = sorted_ids.searchsorted(ends.astype(np.int64)).astype(np.int32)
            positions[sorted_ids[positions] != ends] = -1
        if positions.min() >= 0:
            return positions
    unknown = ends[~np.isin(ends, sorted_ids)][0]
    raise ValueError(f"an edge ends at {unknown}, which is not a node index")
