"""The files of a source as one relation that has the same columns whatever the format."""

import json
from collections.abc import Mapping
from pathlib import Path

import duckdb

from pipeline.errors import PipelineError, suggestion
from pipeline.inputs.files import open_table, open_text, reading
from pipeline.inputs.headers import PROBLEM, Unreadable, column_name
from pipeline.inputs.question_columns import Names
from pipeline.inputs.question_fields import Fields, read_fields
from pipeline.inputs.question_settings import Source
from pipeline.sql import literal

# Two of these mark a header row.
HEADER_WORDS = frozenset(
    {"id", "question", "stem", "prompt", "options", "choices", "opa", "opb", "option_a"}
    | {"option_b", "answer", "answer_idx", "correct_answer", "response", "long_answer"}
    | {"explanation", "problem_text", "question_text", "correct", "answer_key", "messages"}
    | {"conversations"}
)
# The columns of the formats that are published with no header.
DEFAULT_NAMES = {"mmlu": ("question", "a", "b", "c", "d", "answer")}
ID_COLUMNS = ("id", "pubid", "question_id")
SCHEMA = """
    file varchar, row_number bigint, source_row bigint, fields map(varchar, varchar),
    layout map(varchar, varchar[]), columns_read map(varchar, varchar),
    read_problem varchar, is_selected boolean, listed_id varchar
"""


def load_rows(
    connection: duckdb.DuckDBPyConnection,
    table: str,
    source: Source,
    names: Names | None,
    files: Mapping[str, Path],
    id_files: Mapping[str, list[Path]],
) -> None:
    """Rows that a filter leaves out stay, unselected: they show how the file counts answers."""
    if names and source.format == "table":
        for field in map(column_name, source.columns):
            if field not in names:
                raise PipelineError(f"columns: no field '{field}'.{suggestion(field, names)}")
    known = HEADER_WORDS.union(column_name(name.split(".")[0]) for name in source.named_columns)
    id_lists = {setting: _listed_ids(paths) for setting, paths in id_files.items() if paths}
    connection.execute(f"create temporary table {table} ({SCHEMA})")
    row_count = 0
    for label, path in files.items():
        relation = open_table(
            connection,
            path,
            known,
            default_names=DEFAULT_NAMES.get(source.format, ()),
            sheet=source.sheet,
            json_path=source.json_path,
            encoding=source.encoding,
            keep_broken_rows=True,
        )
        fields = read_fields(connection, relation, label, source, names)
        row_id = _id_text(label, fields) if id_lists else "null"
        conditions = [f"({source.where or 'true'}\n)"]
        for setting, ids in id_lists.items():
            conditions.append(f"{row_id} {'in' if setting == 'only_ids' else 'not in'} {ids}")
        try:
            ((added,),) = connection.execute(f"""
                insert into {table}
                select {literal(label)}, _row, _row + {row_count},
                    map({literal(list(fields.texts))}, [{", ".join(fields.texts.values())}]),
                    {_map(fields.layout)}, if(_row = 1, {_map(fields.meanings)}, null), {PROBLEM},
                    {PROBLEM} is not null or coalesce({" and ".join(conditions)}, false), {row_id}
                from (select *, row_number() over () as _row from {relation})
            """).fetchall()
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].rstrip(".!")
            hint = f" Check `where`; the columns are: {', '.join(fields.meanings)}."
            raise PipelineError(f"{label}: {cause}.{hint if source.where else ''}") from None
        row_count += added
        if relation.isidentifier():
            connection.unregister(relation)

    def first(column: str, condition: str) -> list[tuple[str]]:
        return connection.sql(f"select {column} from {table} where {condition} limit 1").fetchall()

    for setting, ids in id_lists.items():
        if row_count and not first("1", f"listed_id in {ids}"):
            [(example,)] = first("listed_id", "listed_id is not null") or [("",)]
            raise PipelineError(
                f"`{setting}`: no id in {getattr(source, setting)} is that of a row. "
                f"The rows have ids such as '{example}'."
            )
    if not first("1", "is_selected"):
        cause = "`where` and the lists of ids leave no row" if row_count else "there are no rows"
        raise PipelineError(f"{cause} in {', '.join(files)}.")


def _map(entries: Mapping[str, object]) -> str:
    return f"map({literal(list(entries))}, {literal(list(entries.values()))})"


def _id_text(label: str, fields: Fields) -> str:
    for name in (*ID_COLUMNS, *fields.layout.get("id", [])):
        if name in fields.texts:
            return _plain_id(fields.texts[name])
    raise PipelineError(f"{label} has no column 'id' to look up in a list of ids. Set `columns`.")


def _plain_id(text: str) -> str:
    """Spreadsheets and pandas write 8 as 8.0, and may quote it."""
    return rf"""regexp_replace(trim({text}, '" '), '^(\d+)\.0$', '\1')"""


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
    return f"(select {_plain_id('id')} from unnest({literal(ids)}::varchar[]) as listed(id))"
