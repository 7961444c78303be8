"""One data file as a SQL relation."""

from __future__ import annotations

import csv
import gzip
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

import duckdb

from pipeline.errors import PipelineError
from pipeline.inputs.column_types import with_types_of_text
from pipeline.inputs.delimited import delimited_rows, fault_in_rows, find_layout, path_literal
from pipeline.inputs.headers import PROBLEM, Unreadable, column_names, rows_under
from pipeline.inputs.json_files import json_records, to_arrow, to_typed_arrow
from pipeline.sql import identifier

DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".sif")
JSON = (".json", ".jsonl", ".ndjson")
_SPARE_COLUMNS = 32


def open_table(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    known_columns: Collection[str] = (),
    *,
    default_names: Sequence[str] = (),
    sheet: str | None = None,
    json_path: str | None = None,
    encoding: str | None = None,
    keep_broken_rows: bool = False,
    is_typed: bool = False,
) -> str:
    """A relation to put after `from`, with its column names in lower case and `_` for spaces.

    known_columns: names that mark the header row, when there are title rows above it.
    default_names: the columns of a file that turns out to have no header.
    keep_broken_rows: add the column `_problem`, which says why a row could not be read.
        Without it such a row is an error.
    is_typed: numbers, booleans, dates and lists get their SQL types, and are not text.
    """
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    name = f"file_{uuid4().hex}"
    with reading(path, encoding):
        path.stat()
        if json_path and kind not in JSON:
            raise Unreadable("`json_path` is for JSON files")
        if kind == ".parquet":
            return _parquet_relation(connection, path, keep_broken_rows)
        if kind in JSON:
            with open_text(path, encoding) as file:
                records = json_records(file, known_columns, json_path)
                connection.register(name, (to_typed_arrow if is_typed else to_arrow)(records))
            return _checked(connection, name, keep_broken_rows)
        if kind == ".xlsx":
            from pipeline.inputs.workbooks import sheet_cells

            header, cells = sheet_cells(path, known_columns, default_names, sheet, not is_typed)
            connection.register(name, cells)
            rows = rows_under(header, name, cells.num_columns)
        elif kind in DELIMITED:
            with open_text(path, encoding) as file:
                separator, header = find_layout(file, known_columns, default_names)
                width = len(header.names) + (_SPARE_COLUMNS if keep_broken_rows else 0)
                copy = _scratch_folder(connection) / f"{name}.csv"
                rows = delimited_rows(file, separator, header, copy, width)
        else:
            endings = ", ".join((*DELIMITED, *JSON, ".parquet"))
            raise Unreadable(f"the name must end in {endings} or .xlsx")
        relation = f"({rows})"
        try:
            if keep_broken_rows:  # The caller goes over them several times.
                connection.register(relation := name, connection.sql(rows).to_arrow_table())
            relation = _checked(connection, relation, keep_broken_rows)
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            raise Unreadable(fault_in_rows(error, header)) from None
        return with_types_of_text(connection, relation) if is_typed else relation


def columns_of(connection: duckdb.DuckDBPyConnection, relation: str) -> dict[str, str]:
    """The names and SQL types of a relation's columns."""
    rows = connection.sql(f"from {relation}")
    return dict(zip(rows.columns, map(str, rows.types), strict=True))


def open_text(path: Path, encoding: str | None = None) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding or "utf-8-sig")
    return path.open(encoding=encoding or "utf-8-sig")


@contextmanager
def reading(path: Path, encoding: str | None = None) -> Iterator[None]:
    """Turn a failure to read the file into one message that names it."""
    try:
        yield
    except UnicodeError:
        raise PipelineError(
            f"{path}: not {encoding or 'UTF-8'} text. Save the file as UTF-8. A graph or a source "
            "of questions can also set `encoding`, such as cp1252 or utf-16."
        ) from None
    except (Unreadable, OSError, EOFError, RecursionError, csv.Error, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise PipelineError(f"{path}: {cause}{'' if cause.endswith(('.', '?')) else '.'}") from None


def _scratch_folder(connection: duckdb.DuckDBPyConnection) -> Path:
    [(folder,)] = connection.execute("select current_setting('temp_directory')").fetchall()
    Path(folder).mkdir(exist_ok=True)
    return Path(folder)


def _parquet_relation(
    connection: duckdb.DuckDBPyConnection, path: Path, keep_broken_rows: bool
) -> str:
    relation = f"read_parquet({path_literal(path)}, hive_partitioning = false)"
    try:
        spellings = tuple(columns_of(connection, relation))
    except duckdb.Error:
        raise Unreadable("not a parquet file, or a damaged one") from None
    names = ", ".join(map(identifier, column_names(spellings)))
    problem = f", null::varchar as {PROBLEM}" if keep_broken_rows else ""
    return f"(select *{problem} from {relation} as file_rows({names}))"


def _checked(connection: duckdb.DuckDBPyConnection, relation: str, keep_broken_rows: bool) -> str:
    has_columns = len(columns_of(connection, relation)) > 1
    counts = f"select count(*), count({PROBLEM}) from {relation}"
    [(row_count, broken_count)] = connection.execute(counts).fetchall()
    if not row_count and (keep_broken_rows or not has_columns):
        raise Unreadable("the file has no rows")
    if keep_broken_rows and has_columns:
        return relation
    if broken_count:
        problems = connection.execute(f"select {PROBLEM} from {relation}").fetchall()
        raise Unreadable(next(f"row {n}: {each}" for n, (each,) in enumerate(problems, 1) if each))
    if not has_columns:
        raise Unreadable("the file has no columns")
    return f"(select * exclude ({PROBLEM}) from {relation})"
