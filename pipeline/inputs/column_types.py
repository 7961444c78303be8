"""SQL types for the columns of a file that was read as text."""

import re

import duckdb

from pipeline.inputs.headers import Unreadable
from pipeline.sql import identifier, literal

# The first type that fits every value. A code such as 007, or one of 19 digits, stays text.
_PATTERNS = {
    "bigint": r"-?(0|[1-9]\d{0,17})",
    "double": r"-?((0|[1-9]\d{0,17})(\.\d+)?|\.\d+)([eE][+-]?\d+)?",
    "boolean": r"(?i)true|false",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?",
}
# A name or a unit, and no missing value.
_HEADING = re.compile(r"(?i)(?!(?:n/?a|nan|null|none|unknown)$)\D+$")


def with_types_of_text(connection: duckdb.DuckDBPyConnection, relation: str) -> str:
    names = list(map(identifier, connection.sql(f"from {relation}").columns))
    [cells] = connection.execute(f"from {relation} limit 1").fetchall() or [(None,)]
    commas = rf"select bool_or(regexp_full_match(columns(*), '[\d.]+,\d\d?')) from {relation}"
    has_decimal_commas = any(connection.execute(commas).fetchall()[0])

    def type_of(name: str, rows: str) -> str | None:
        text = f"trim({name})"
        # Beside 1,5 the value 2.000 may be two thousand.
        is_plain = rf"not ({has_decimal_commas} and {text} similar to '-?[1-9]\d*\.\d\d\d')"
        fits = ", ".join(
            f"bool_and(regexp_full_match({text}, {literal(pattern)}) "
            f"and try_cast({text} as {kind}) is not null and {is_plain})"
            for kind, pattern in _PATTERNS.items()
        )
        query = f"select {fits} from (select distinct {name} from {rows}) where {text} <> ''"
        [found] = connection.execute(query).fetchall()
        return next((kind for kind, is_fit in zip(_PATTERNS, found, strict=True) if is_fit), None)

    kinds = {name: type_of(name, relation) for name in names}
    filled = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
    if not any(kinds[name] for name in filled):
        below = f"(from {relation} offset 1)"
        words = [
            cell for name, cell in filled.items() if _HEADING.match(cell) and type_of(name, below)
        ]
        if len(words) > 1 or (words and not cells[0]):
            raise Unreadable(
                f"row 1 has '{words[0]}' above numbers or dates, like a second row of the header. "
                "Make the header one row, or leave such cells empty"
            )
    columns = (f"trim({name})::{kind or 'varchar'} as {name}" for name, kind in kinds.items())
    return f"(select {', '.join(columns)} from {relation})"
