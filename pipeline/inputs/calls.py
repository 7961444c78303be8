"""`source('journal', 'calls')`: the target's calls, priced."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from pipeline.inputs import Input

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.llm.journal import Journal
    from pipeline.project import Project

_STORED = {
    "call_id": "int64",
    "request_key": "string",
    "stage": "string",
    "role": "string",
    "llm": "string",
    "model": "string",
    "subject": "string",
    "batch": "string",
    "started_at": "float64",
    "latency": "float64",
    "status": "string",
    "http_status": "int64",
    "error": "string",
}
_COMPUTED = {
    "input_tokens": "int64",
    "output_tokens": "int64",
    "cached_tokens": "int64",
    "reasoning_tokens": "int64",
    "dollars": "float64",
    "dollars_at_most": "float64",
}


def calls_input(project: Project, journal: Journal) -> Input:
    def stamp() -> object:
        # A call is added, or a batch of them ends: nothing else changes one between builds.
        [marks] = journal.read(
            "select (select max(call_id) from calls), (select max(rowid) from replies), "
            "(select count(ended_as) from batches)"
        )
        prices = {name: (llm.model, llm.price) for name, llm in project.target.llms.items()}
        return project.target_name, marks, prices, project.target.max_cost is None

    def load(connection: DuckDBPyConnection, relation: str) -> None:
        import pyarrow as pa

        from pipeline.llm.budget import costed_calls

        schema = pa.schema((_STORED | _COMPUTED).items())
        connection.register("some_calls", schema.empty_table())
        connection.execute(f"create temp table {relation} as from some_calls")
        calls = costed_calls(
            project, journal, ", ".join(_STORED), "target = ?", project.target_name
        )
        while rows := list(islice(calls, 50_000)):
            columns = [list(column) for column in zip(*rows, strict=True)]
            connection.register("some_calls", pa.table(columns, schema=schema))
            connection.execute(f"insert into {relation} from some_calls")
        connection.unregister("some_calls")

    return Input(stamp, load)
