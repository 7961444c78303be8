"""One file of a graph, and which of its columns holds which field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError
from pipeline.hashing import digest, file_stamp
from pipeline.inputs.headers import column_names
from pipeline.profile import FILE_NAME
from pipeline.sql import identifier

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.inputs.graph_settings import Graph

ENDS = ("x", "y")
# What files call an edge's two ends. One pair must serve both: `source` may be a citation.
_END_WORDS = (
    ("x", "y"),
    ("source", "target"),
    ("head", "tail"),
    ("subject", "object"),
    ("from", "to"),
    ("src", "dst"),
)
# Each field, and the column names that mean it, in order of preference.
_END_FIELDS = {
    "index": ("{}_index",),
    "id": ("{}_id",),
    "name": ("{}_name", "{}"),
    "type": ("{}_type", "{}_kind", "{}_category"),
}
_FIELDS = {
    # In KGX, `relation` beside `predicate` is an ontology's code.
    "relation": ("predicate", "relation", "relation_type", "edge_type", "relationship", "metaedge"),
    "display_relation": ("display_relation",),
    "negated": ("negated",),
    "node_index": ("node_index", "index"),
    "node_id": ("node_id", "id"),
    "node_name": ("node_name", "name"),
    "node_type": ("node_type", "type", "kind", "category"),
    "synonym": ("synonym", "alias", "mention"),
}
_TRIPLE = ("x", "relation", "y")  # The columns of edges with no header.


def _names(words: tuple[str, str]) -> dict[str, tuple[str, ...]]:
    return _FIELDS | {
        f"{end}_{field}": tuple(pattern.format(word) for pattern in patterns)
        for end, word in zip(ENDS, words, strict=True)
        for field, patterns in _END_FIELDS.items()
    }


FIELD_NAMES = tuple(_names(ENDS))


class GraphTable:
    def __init__(
        self, connection: DuckDBPyConnection, path: Path, graph: Graph, has_edges: bool
    ) -> None:
        from pipeline.inputs.files import open_table

        mapped = {field: column_names((name,)) for field, name in graph.columns.items()}
        readings = [_names(words) | mapped for words in _END_WORDS]
        known = {name for reading in readings for names in reading.values() for name in names}
        self.path = path
        # Nodes and edges may come from one large file, which is opened once.
        self._view = f"graph_{digest(file_stamp([path]), has_edges)}"
        views = "select view_name from duckdb_views() where temporary"
        if (self._view,) not in connection.execute(views).fetchall():
            default_names = _TRIPLE if has_edges and not mapped else ()
            rows = open_table(
                connection, path, known, default_names=default_names, encoding=graph.encoding
            )
            connection.execute(f"create temp view {self._view} as from {rows}")
        self.rows = _trimmed(self._view)
        first_rows = connection.sql(f"from {self._view} limit 1000")
        self._columns = first_rows.columns
        self._names = max(readings, key=self._fit)
        # With a file of nodes, any end that it does not list is an error anyway.
        is_unproven = tuple(self._columns) == _TRIPLE and not graph.nodes
        if is_unproven and not _are_triples(first_rows.fetchall()):
            raise PipelineError(
                f"{path}: it has no known header, and its rows do not prove to be head, relation "
                "and tail. Add a header with those three names, or set graph.columns."
            )

    @property
    def has_bare_ends(self) -> bool:
        """As in a file of triples: `head`, and no `head_name`."""
        return self._names["x_name"][0] not in self._columns

    def optional(self, *fields: str) -> str | None:
        """SQL, over `rows`, for the first of the fields that the file has."""
        for field in fields:
            for name in filter(self._columns.__contains__, self._names[field]):
                text = identifier(name)
                if field.endswith("_index"):  # Spreadsheets and pandas write 8 as 8.0.
                    text = f"if(ends_with({text}, '.0'), {text}[:-3], {text})"
                return f"nullif({text}, '')"
        return None

    def required(self, *fields: str) -> str:
        if column := self.optional(*fields):
            return column
        raise PipelineError(
            f"{self.path}: there is no column {fields[0]}, only {', '.join(self._columns)}. "
            f"Name yours in {FILE_NAME}: graph: {{columns: {{{fields[0]}: YOUR_COLUMN}}}}."
        )

    def distinct_rows(self, selections: Sequence[str]) -> str:
        """A query for the union of these select lists. It reads the file once, and trims last."""
        used = [
            ", ".join(name for name in map(identifier, self._columns) if name in selection)
            for selection in selections
        ]
        marks = ", ".join(f"grouping({names}) = 0 as _is_{n}" for n, names in enumerate(used))
        groups = (
            f"select {', '.join(used)}, {marks} from {self._view} "
            f"group by grouping sets ({', '.join(f'({names})' for names in used)})"
        )
        union = " union ".join(
            f"select distinct {selection} from {_trimmed(f'(from groups where _is_{n})')}"
            for n, selection in enumerate(selections)
        )
        return f"with groups as materialized ({groups}) {union}"

    def _fit(self, reading: Mapping[str, Sequence[str]]) -> int:
        """How many of the ends' fields the file has for both ends."""
        return sum(
            all(set(self._columns).intersection(reading[f"{end}_{field}"]) for end in ENDS)
            for field in _END_FIELDS
        )


def _trimmed(relation: str) -> str:
    return f"(select trim(columns(*)::varchar) from {relation})"


def _are_triples(rows: Sequence[tuple[str | None, ...]]) -> bool:
    """Whether the first row is data, and the columns are head, relation and tail in that order."""
    cells = [[(cell or "").strip() for cell in row] for row in rows]
    heads, relations, tails = ({row[n] for row in cells} for n in range(3))
    if not cells or relations & (heads | tails) - {""}:
        return False
    if "::" in cells[0][0] and "::" in cells[0][2]:  # DRKG's relations end in `:Head:Tail`.
        kinds = [(x.split("::")[0], relation, y.split("::")[0]) for x, relation, y in cells]
        ahead = sum(relation.endswith(f":{x}:{y}") for x, relation, y in kinds)
        return ahead >= sum(relation.endswith(f":{y}:{x}") for x, relation, y in kinds)
    is_data = any(cell in row for cell in cells[0] for row in cells[1:])
    return is_data and (bool(heads & tails) or len(relations) <= min(len(heads), len(tails)))
