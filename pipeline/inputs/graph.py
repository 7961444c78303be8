"""`source('graph', ...)`: a graph's files as `nodes`, `edges` and `synonyms`, under fixed names.

Nodes and edges meet on a text key: the file's own index or id, or else the type and name.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pipeline.errors import PipelineError, suggestion
from pipeline.hashing import file_stamp
from pipeline.inputs import Input
from pipeline.inputs.downloads import PRIMEKG_SHA256, PRIMEKG_URL, download
from pipeline.inputs.graph_tables import ENDS, FIELD_NAMES, GraphTable
from pipeline.profile import FILE_NAME

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.project import Project
    from pipeline.reporter import Reporter


def graph_input(project: Project, part: str, reporter: Reporter) -> Input | None:
    graph = project.target.graph
    assert graph
    if part not in ("nodes", "edges", "synonyms"):
        return None
    for field in graph.columns:
        if field not in FIELD_NAMES:
            hint = suggestion(field, FIELD_NAMES)
            raise PipelineError(f"{FILE_NAME}: graph.columns: there is no field '{field}'.{hint}")
    settings = ["synonyms"] if part == "synonyms" else ["path", "nodes", "edges"]
    paths = {name: project.path(value) for name in settings if (value := getattr(graph, name))}
    for name, path in paths.items():
        if not path.is_file():
            raise PipelineError(f"{FILE_NAME}: graph.{name}: there is no file {path}.")
    checksum = (graph.sha256 or PRIMEKG_SHA256).lower()

    def load(connection: DuckDBPyConnection, relation: str) -> None:
        def table(path: Path, has_edges: bool = False) -> GraphTable:
            return GraphTable(connection, path, graph, has_edges)

        if part == "synonyms":
            query = _synonyms(table(paths["synonyms"]) if paths else None)
            connection.execute(f"create temp view {relation} as {query}")
            return
        if "nodes" in paths:
            listing, edges = table(paths["nodes"]), table(paths["edges"], has_edges=True)
            nodes, keys = _from_two_files(listing, edges)
        else:
            url = graph.url or PRIMEKG_URL
            path = paths.get("path") or download(url, checksum, project.cache_dir, reporter)
            listing = edges = table(path, has_edges=True)
            nodes, keys = _from_edge_list(edges)
        if part == "edges":
            connection.execute(f"create temp view {relation} as {_edges(edges, *keys)}")
        else:
            _load_nodes(connection, relation, listing, nodes)

    return Input(
        lambda: (file_stamp(paths.values()), checksum, graph.columns, graph.encoding), load
    )


class _Node(NamedTuple):
    """SQL for a node of a row."""

    node_key: str
    own_index: str
    node_name: str
    node_type: str

    def __str__(self) -> str:
        return ", ".join(f"{sql} as {name}" for name, sql in self._asdict().items())


def _from_edge_list(edges: GraphTable) -> tuple[list[_Node], list[str]]:
    has_indexes = edges.optional("x_index") and edges.optional("y_index")
    nodes = []
    for end in ENDS:
        name = edges.required(f"{end}_name")
        if edges.has_bare_ends and not edges.optional("x_type", "y_type"):  # Disease::scurvy
            kind = f"coalesce(nullif(regexp_extract({name}, '^(.+?)::.', 1), ''), 'entity')"
            name = f"regexp_replace({name}, '^.+?::(.)', '\\1')"
        else:
            kind = edges.required(f"{end}_type")
        if has_indexes:
            key = own_index = edges.required(f"{end}_index")
        else:
            own_id, own_index = edges.optional(f"{end}_id") or "null::varchar", "null::varchar"
            key = f"{kind} || ': ' || {name} || coalesce(' #' || {own_id}, '')"
        nodes.append(_Node(key, own_index, name, kind))
    return nodes, [node.node_key for node in nodes]


def _from_two_files(nodes: GraphTable, edges: GraphTable) -> tuple[list[_Node], list[str]]:
    field = next((each for each in ("index", "id") if edges.optional(f"x_{each}")), None)
    if field:
        key = nodes.required(f"node_{field}", "node_id", "node_index")
    else:  # Columns such as `source` and `target` hold the nodes' ids, if they have any.
        key, field = nodes.required("node_id", "node_index", "node_name"), "name"
    kind = nodes.required("node_type")
    name = f"coalesce({nodes.required('node_name')}, if({kind} like '%biolink:%', {key}, null))"
    node = _Node(key, nodes.optional("node_index") or key, name, kind)  # KGX needs no names.
    return [node], [edges.required(f"{end}_{field}") for end in ENDS]


def _load_nodes(
    connection: DuckDBPyConnection, relation: str, table: GraphTable, nodes: list[_Node]
) -> None:
    listed = table.distinct_rows([str(node) for node in nodes])
    meaning = "(own_index, nfc_normalize(node_name), lower(node_type))"
    connection.execute(f"create temp table {relation} as {listed}")
    [(key,)] = connection.execute(
        f"select min(node_key) from (select node_key from {relation} "
        f"group by node_key having count(distinct {meaning}) > 1)"
    ).fetchall()
    if key is None:
        return
    numbered = f"(select *, row_number() over () as _row from {table.rows})"
    rows = " union all ".join(f"select _row, {node} from {numbered}" for node in nodes)
    places = connection.execute(
        "select format('{} ({}) in row {}', min(node_name), min(node_type), min(_row)) "
        f"from ({rows}) where node_key = ? group by {meaning} order by min(_row) limit 2",
        [key],
    ).fetchall()
    raise PipelineError(
        f"{table.path}: two nodes have the id '{key}': "
        f"{' and '.join(place or 'one with no name or type' for (place,) in places)}."
    )


def _edges(edges: GraphTable, x_key: str, y_key: str) -> str:
    first = edges.required("relation", "display_relation")
    second = edges.required("display_relation", "relation")
    relation, label = f"coalesce({first}, {second})", f"coalesce({second}, {first})"
    if negated := edges.optional("negated"):
        prefix = f"if(try_cast({negated} as boolean), 'not ', '')"
        relation, label = f"{prefix} || {relation}", f"{prefix} || {label}"
    return (
        f"select {x_key} as x_key, {y_key} as y_key, {relation} as relation, "
        f"{label} as display_relation from {edges.rows}"
    )


def _synonyms(table: GraphTable | None) -> str:
    fields = ("synonym", "node_index", "node_name", "node_type")
    if table:
        table.required("synonym")
        table.required("node_name", "node_index")
    columns = (
        f"{(table and table.optional(name)) or 'null::varchar'} as {name}" for name in fields
    )
    return f"select {', '.join(columns)} {f'from {table.rows}' if table else 'where false'}"
