"""The files of a source as one relation that has the same columns whatever the format."""

import json
from collections.abc import Mapping
from pathlib import Path

import duckdb

from pipeline.errors import PipelineError, suggestion
from pipeline.inputs.files import columns_of, open_table, open_text, reading
from pipeline.inputs.question_settings import Source
from pipeline.inputs.headers import PROBLEM, Unreadable, column_name
from pipeline.sql import identifier, literal

# Two of these mark a header row.
HEADER_WORDS = frozenset(
    {"id", "question", "stem", "prompt", "options", "choices", "opa", "opb", "option_a"}
    | {"option_b", "answer", "answer_idx", "correct_answer", "response", "long_answer"}
    | {"explanation", "problem_text"}
)
# The columns of the formats that are published with no header.
DEFAULT_NAMES = {"mmlu": ("question", "a", "b", "c", "d", "answer")}
ID_COLUMNS = ("id", "pubid", "question_id")
SCHEMA = """
    file varchar, row_number bigint, source_row bigint,
    fields map(varchar, varchar), read_problem varchar, is_selected boolean
"""


def load_rows(
    connection: duckdb.DuckDBPyConnection,
    table: str,
    source: Source,
    files: Mapping[str, Path],
    only_ids: list[Path],
    except_ids: list[Path],
) -> None:
    """Rows that a filter leaves out stay, unselected: they show how the file counts answers."""
    mapping = {
        column_name(name): column_name(given)
        if isinstance(given, str)
        else [*map(column_name, given)]
        for name, given in source.columns.items()
    }
    known = HEADER_WORDS.union(_mapped_columns(mapping))
    default_names = DEFAULT_NAMES.get(source.format, ())
    connection.execute(f"create temporary table {table} ({SCHEMA})")
    row_count = 0
    for label, path in files.items():
        relation = open_table(
            connection,
            path,
            known,
            default_names=default_names,
            sheet=source.sheet,
            keep_broken_rows=True,
        )
        columns = columns_of(connection, relation)
        del columns[PROBLEM]
        fields = _fields(label, columns, mapping)
        conditions = [f"({source.where or 'true'}\n)"]
        for operator, paths in (("in", only_ids), ("not in", except_ids)):
            if paths:
                conditions.append(f"{_id_field(label, fields)} {operator} {_listed_ids(paths)}")
        try:
            ((added,),) = connection.execute(f"""
                insert into {table}
                select {literal(label)}, _row, _row + {row_count},
                    map({literal(list(fields))}, [{", ".join(fields.values())}]), {PROBLEM},
                    {PROBLEM} is not null or coalesce({" and ".join(conditions)}, false)
                from (select *, row_number() over () as _row from {relation})
            """).fetchall()
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].rstrip(".!")
            hint = f" Check `where`; the columns are: {', '.join(columns)}." if source.where else ""
            raise PipelineError(f"{label}: {cause}.{hint}") from None
        row_count += added
        if relation.isidentifier():
            connection.unregister(relation)
    if not connection.execute(f"select 1 from {table} where is_selected limit 1").fetchall():
        cause = "`where` and the lists of ids leave no row" if row_count else "there are no rows"
        raise PipelineError(f"{cause} in {', '.join(files)}.")


def _mapped_columns(mapping: Mapping[str, str | list[str]]) -> list[str]:
    groups = [[given] if isinstance(given, str) else given for given in mapping.values()]
    return [name for group in groups for name in group]


def _fields(
    label: str, columns: Mapping[str, str], mapping: Mapping[str, str | list[str]]
) -> dict[str, str]:
    """SQL for each column as text, nested values as JSON, under the name that the reader uses."""
    texts = {}
    for name, sql_type in columns.items():
        is_nested = sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP"))
        texts[name] = f"{'to_json' if is_nested else ''}({identifier(name)})::varchar"
    renamed = _mapped_columns(mapping)
    for name in renamed:
        if name not in texts:
            raise PipelineError(f"{label} has no column '{name}'.{suggestion(name, texts)}")
    fields = {name: text for name, text in texts.items() if name not in renamed}
    for name, given in mapping.items():
        if isinstance(given, str):
            fields[name] = texts[given]
        else:
            fields[name] = f"to_json([{', '.join(texts[each] for each in given)}])::varchar"
    return fields


def _id_field(label: str, fields: Mapping[str, str]) -> str:
    for name in ID_COLUMNS:
        if name in fields:
            return f"trim({fields[name]})"
    raise PipelineError(f"{label} has no column 'id' to look up in a list of ids. Set `columns`.")


def _listed_ids(paths: list[Path]) -> str:
    """A subquery of the ids in JSON lists, in the keys of JSON objects, or one to a line."""
    ids: list[str] = []
    for path in paths:
        with reading(path), open_text(path) as file:
            text = file.read().strip()
            try:
                listed = json.loads(text) if text.startswith(("{", "[")) else text.splitlines()
            except json.JSONDecodeError as error:
                raise Unreadable(f"not valid JSON: {error}") from None
        ids += [str(each).strip() for each in listed]
    return f"(select unnest({literal(ids)}::varchar[]))"
