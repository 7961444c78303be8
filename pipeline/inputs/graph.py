"""`source('graph', ...)`: a graph's files as `nodes`, `edges` and `synonyms`, under fixed names.

Nodes and edges meet on a text key: the file's own index or id, or else the type and name.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError, suggestion
from pipeline.hashing import file_stamp
from pipeline.inputs import Input
from pipeline.inputs.downloads import PRIMEKG_SHA256, PRIMEKG_URL, download
from pipeline.profile import FILE_NAME
from pipeline.sql import identifier

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.project import Project
    from pipeline.reporter import Reporter

_ENDS = ("x", "y")
_END_FIELDS = ("index", "id", "name", "type")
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
_FIELDS = {
    "relation": ("relation", "relation_type", "predicate", "edge_type", "relationship"),
    "display_relation": ("display_relation",),
    "node_index": ("node_index", "index"),
    "node_id": ("node_id", "id"),
    "node_name": ("node_name", "name"),
    "node_type": ("node_type", "type", "kind", "category"),
    "synonym": ("synonym", "alias", "mention"),
}


def _end_columns(words: tuple[str, str]) -> dict[str, tuple[str, ...]]:
    return {
        f"{end}_{field}": (f"{word}_{field}", word) if field == "name" else (f"{word}_{field}",)
        for end, word in zip(_ENDS, words, strict=True)
        for field in _END_FIELDS
    }


def graph_input(project: Project, part: str, reporter: Reporter) -> Input | None:
    graph = project.target.graph
    assert graph
    if part not in ("nodes", "edges", "synonyms"):
        return None
    for field in graph.columns:
        if field not in (fields := _FIELDS | _end_columns(_ENDS)):
            hint = suggestion(field, fields)
            raise PipelineError(f"{FILE_NAME}: graph.columns: there is no field '{field}'.{hint}")
    settings = {
        "nodes": ["path", "nodes", "edges"],
        "edges": ["path", "nodes", "edges"],
        "synonyms": ["synonyms"],
    }[part]
    paths = {name: project.path(value) for name in settings if (value := getattr(graph, name))}
    for name, path in paths.items():
        if not path.is_file():
            raise PipelineError(f"{FILE_NAME}: graph.{name}: there is no file {path}.")
    checksum = (graph.sha256 or PRIMEKG_SHA256).lower()

    def load(connection: DuckDBPyConnection, relation: str) -> None:
        def table(path: Path) -> _Table:
            return _Table(connection, path, graph.columns)

        if part == "synonyms":
            query = _synonyms(table(paths["synonyms"]) if paths else None)
        elif "nodes" in paths:
            query = _from_two_files(table(paths["nodes"]), table(paths["edges"]))[part]
        else:
            url = graph.url or PRIMEKG_URL
            path = paths.get("path") or download(url, checksum, project.cache_dir, reporter)
            query = _from_edge_list(table(path))[part]
        connection.execute(f"create temp view {relation} as {query}")

    return Input(lambda: (file_stamp(paths.values()), checksum, graph.columns), load)


class _Table:
    def __init__(
        self, connection: DuckDBPyConnection, path: Path, mapping: Mapping[str, str]
    ) -> None:
        from pipeline.inputs.files import columns_of, open_table
        from pipeline.inputs.headers import column_names

        self._path = path
        mapped = {field: column_names((name,)) for field, name in mapping.items()}
        readings = [_FIELDS | _end_columns(words) | mapped for words in _END_WORDS]
        known = {name for reading in readings for names in reading.values() for name in names}
        self.relation = open_table(connection, path, known)
        self._columns = columns_of(connection, self.relation)
        self._names = max(readings, key=self._fit)

    def _fit(self, reading: Mapping[str, Sequence[str]]) -> int:
        """How many of the ends' fields the file has for both ends."""
        return sum(
            all(self._columns.keys() & reading[f"{end}_{field}"] for end in _ENDS)
            for field in _END_FIELDS
        )

    def optional(self, *fields: str) -> str | None:
        """SQL for the first of the fields that the file has."""
        for field in fields:
            for name in filter(self._columns.__contains__, self._names[field]):
                text = f"trim({identifier(name)}::varchar)"
                if field.endswith("_index"):  # Spreadsheets and pandas write 8 as 8.0.
                    text = f"if(ends_with({text}, '.0'), {text}[:-3], {text})"
                return f"nullif({text}, '')"
        return None

    def required(self, *fields: str) -> str:
        if column := self.optional(*fields):
            return column
        raise PipelineError(
            f"{self._path}: there is no column {self._names[fields[0]][0]}, only "
            f"{', '.join(self._columns)}. Name yours in {FILE_NAME}: "
            f"graph: {{columns: {{{fields[0]}: YOUR_COLUMN}}}}."
        )


def _from_edge_list(edges: _Table) -> dict[str, str]:
    has_indexes = edges.optional("x_index") and edges.optional("y_index")
    keys, ends = [], []
    for end in _ENDS:
        name, kind = edges.required(f"{end}_name"), edges.required(f"{end}_type")
        own_id = edges.optional(f"{end}_id") or "null::varchar"
        by_name = f"{kind} || ': ' || {name} || coalesce(' #' || {own_id}, '')"
        keys.append(edges.required(f"{end}_index") if has_indexes else by_name)
        own_index = keys[-1] if has_indexes else "null::varchar"
        ends.append(
            f"{{node_key: {keys[-1]}, own_index: {own_index}, "
            f"node_name: {name}, node_type: {kind}}}"
        )
    nodes = f"select unnest([{', '.join(ends)}], recursive := true) from {edges.relation}"
    return {"nodes": nodes, "edges": _edges(edges, *keys)}


def _from_two_files(nodes: _Table, edges: _Table) -> dict[str, str]:
    field = next((each for each in ("index", "id") if edges.optional(f"x_{each}")), None)
    if field:
        key = nodes.required(f"node_{field}", "node_id", "node_index")
    else:  # Columns such as `source` and `target` hold the nodes' ids, if they have any.
        key, field = nodes.required("node_id", "node_index", "node_name"), "name"
    own_index = nodes.optional("node_index") or key
    return {
        "nodes": f"select {key} as node_key, {own_index} as own_index, "
        f"{nodes.required('node_name')} as node_name, "
        f"{nodes.required('node_type')} as node_type from {nodes.relation}",
        "edges": _edges(edges, edges.required(f"x_{field}"), edges.required(f"y_{field}")),
    }


def _edges(edges: _Table, x_key: str, y_key: str) -> str:
    relation = edges.required("relation", "display_relation")
    label = edges.required("display_relation", "relation")
    return (
        f"select {x_key} as x_key, {y_key} as y_key, coalesce({relation}, {label}) as relation, "
        f"coalesce({label}, {relation}) as display_relation from {edges.relation}"
    )


def _synonyms(table: _Table | None) -> str:
    fields = ("synonym", "node_index", "node_name", "node_type")
    if table:
        table.required("synonym")
        table.required("node_name", "node_index")
    columns = (
        f"{(table and table.optional(name)) or 'null::varchar'} as {name}" for name in fields
    )
    return f"select {', '.join(columns)} {f'from {table.relation}' if table else 'where false'}"
