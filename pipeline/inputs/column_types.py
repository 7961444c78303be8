"""SQL types for the columns of a file that was read as text."""

import duckdb

from pipeline.sql import identifier, literal

# The first type that fits every value. A code such as 007, or one of 19 digits, stays text.
_PATTERNS = {
    "bigint": r"-?(0|[1-9]\d{0,17})",
    "double": r"-?((0|[1-9]\d{0,17})(\.\d+)?|\.\d+)([eE][+-]?\d+)?",
    "boolean": r"(?i)true|false",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?",
}


def with_types_of_text(connection: duckdb.DuckDBPyConnection, relation: str) -> str:
    columns = []
    for name in map(identifier, connection.sql(f"from {relation}").columns):
        text = f"trim({name})"
        fits = ", ".join(
            f"bool_and(regexp_full_match({text}, {literal(pattern)}) "
            f"and try_cast({text} as {kind}) is not null)"
            for kind, pattern in _PATTERNS.items()
        )
        query = f"select {fits} from (select distinct {name} from {relation}) where {text} <> ''"
        [found] = connection.execute(query).fetchall()
        kind = next((kind for kind, is_fit in zip(_PATTERNS, found, strict=True) if is_fit), None)
        columns.append(f"{text}::{kind} as {name}" if kind else name)
    return f"(select {', '.join(columns)} from {relation})"
