"""Writing a table as a folder that `datasets.load_dataset` opens."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duckdb.sqltypes import DuckDBPyType

from pipeline import sql
from pipeline.errors import PipelineError
from pipeline.hashing import digest
from pipeline.publish import leak_check, shapes
from pipeline.publish.attribution import restricted_sources
from pipeline.publish.card import Contents, dataset_card
from pipeline.publish.features import Portable, portable
from pipeline.publish.folder import file_digests, replacing
from pipeline.publish.ordering import sorted_parts
from pipeline.publish.provenance import provenance
from pipeline.publish.splits import Split, name_splits
from pipeline.publish.tables import column_names, find_table
from pipeline.run.session import Session

_ROWS = sql.identifier("rows to export")
_SPLIT, _SOURCE, _POSITION = '"export split"', '"export source"', '"export position"'
# A table with none of these columns holds figures, which any source allows to be shared.
_ABOUT_QUESTIONS = {"question_id", "question", "source_row", "id_in_dataset"}
# Row groups that a streaming reader, or the Hub's viewer, can hold in memory.
_FORMATS = {
    "parquet": "format parquet, compression zstd, row_group_size 8192",
    "jsonl": "format json",
}


@dataclass
class _Selection:
    query: str
    columns: set[str]
    left_out: dict[str, int] = field(default_factory=dict)
    is_checked: bool = False  # Whether its training rows were held to the leak check.


def export_table(
    session: Session, table: str, output: Path, format: str, shape: str, with_restricted: bool
) -> Contents:
    table = find_table(session, table)
    is_training = shape in shapes.STYLES
    restricted = restricted_sources(session)
    with replacing(output) as folder, session.blaming(table):
        selection = _training(session, table, shape) if is_training else _as_table(session, table)
        _label_rows(session, selection, restricted)
        if not selection.is_checked and "question_id" in selection.columns:
            _drop_benchmark_rows(session, table, selection)
        holds_text = selection.columns & _ABOUT_QUESTIONS
        is_restricted = f"list_contains({sql.literal(restricted if holds_text else [])}, {_SOURCE})"
        restricted_rows = _counts(session, f"coalesce({is_restricted}, false)").get(True, 0)
        if restricted_rows and not with_restricted:
            session.connection.execute(f"delete from {_ROWS} where {is_restricted}")
            selection.left_out["from HLE or MedXpertQA, which may not be shared"] = restricted_rows
        split_counts = _counts(session, _SPLIT)
        if is_training and not split_counts:
            reasons = shapes.left_out_sentence(selection.left_out)
            raise PipelineError(f"{table} gives no training example. {reasons}")
        splits = name_splits(split_counts or {"train": 0})
        features = _write(session, folder, splits, format)
        contents = Contents(
            table=table,
            shape=shape,
            format=format,
            splits=splits,
            features=features,
            digest=digest(file_digests(folder)),
            source_rows=_counts(session, _SOURCE) if holds_text else {},
            left_out=selection.left_out,
            is_restricted=bool(restricted_rows and with_restricted),
            origin=provenance(session, table, *[leak_check.LEAK_CHECK] * selection.is_checked),
        )
        (folder / "README.md").write_text(dataset_card(session, contents), encoding="utf-8")
    return contents


def _training(session: Session, table: str, style: str) -> _Selection:
    examples = shapes.training_examples(session, table, style)
    columns = {"question_id", "prompt", "completion"}
    return _Selection(examples.query, columns, examples.left_out, is_checked=True)


def _as_table(session: Session, table: str) -> _Selection:
    columns = column_names(session, table)
    if table.lower() in shapes.TRAINING_TABLES:
        rows = shapes.training_rows(session, table)
        return _Selection(rows.query, columns, rows.left_out, is_checked=True)
    return _Selection(f"from {sql.identifier(table)}", columns)


def _label_rows(session: Session, selection: _Selection, restricted: list[str]) -> None:
    """Copy the rows, each with its split and source: its own, or else its question's.

    A restricted question is known by its text too, since a table may have no other sign of it.
    """
    columns = selection.columns
    split, joins = "'train'", []
    sources = [f"given.{name}::varchar" for name in ("source", "dataset_name") if name in columns]
    if "question" in columns and restricted:
        joins.append(f"""
            left join (
                select question, min(source) as source from base_question_rows
                where list_contains({sql.literal(restricted)}, source)
                group by question
            ) as restricted on given.question::text = restricted.question
        """)
        sources.insert(0, "restricted.source")
    if "question_id" in columns and "base_questions" in session.warehouse.records():
        joins.append(
            "left join base_questions on given.question_id::text = base_questions.question_id"
        )
        split, sources = "base_questions.split", ["base_questions.source", *sources]
    # A table of questions has no order of its own, so it gets one that every build repeats.
    is_sorted = "question_id" in columns
    labelled = f"""
        select
            given.* exclude ({_POSITION}),
            {"given.split" if "split" in columns else split}::varchar as {_SPLIT},
            coalesce({", ".join([*sources, "null::varchar"])}) as {_SOURCE}
        from (
            select *, {"0" if is_sorted else "row_number() over ()"} as {_POSITION}
            from ({selection.query})
        ) as given
        {" ".join(joins)}
    """
    parts = sorted_parts(session, labelled) if is_sorted else [f"{labelled} order by {_POSITION}"]
    session.connection.execute(f"create temp table {_ROWS} as {parts[0]}")
    for part in parts[1:]:
        session.connection.execute(f"insert into {_ROWS} {part}")


def _drop_benchmark_rows(session: Session, table: str, selection: _Selection) -> None:
    """From `train`, and from any other split in which the table has put a training question."""
    is_training = f"{_SPLIT} = 'train'"
    if "base_questions" in session.warehouse.records():
        training = "select question_id from base_questions where split = 'train'"
        is_training += f" or given.question_id::text in ({training})"
    if not (leak_check.has_benchmarks(session) and True in _counts(session, is_training)):
        return
    leak_check.require_leak_check(session)
    is_of_questions = "base_questions" in provenance(session, table).upstream
    reason = leak_check.benchmark_reason(selection.columns, is_of_questions)
    barred = f"if({is_training}, {reason}, null)"
    counts = _counts(session, barred)
    selection.left_out |= {why: counts[why] for why in sorted(filter(None, counts))}
    selection.is_checked = True
    session.connection.execute(f"delete from {_ROWS} as given where {barred} is not null")


def _counts(session: Session, expression: str) -> dict[Any, int]:
    query = f"select value, count(*) from (select {expression} as value from {_ROWS} as given)"
    return dict(session.connection.execute(f"{query} group by all").fetchall())


def _write(
    session: Session, folder: Path, splits: list[Split], format: str
) -> list[dict[str, Any]]:
    """Returns the columns' types, as a dataset card declares them."""
    rows = session.connection.sql(f"select * exclude ({_SPLIT}, {_SOURCE}) from {_ROWS}")
    columns = {
        name: _portable_column(session, sql.identifier(name), kind, is_json=format == "jsonl")
        for name, kind in zip(rows.columns, rows.types, strict=True)
    }
    values = ", ".join(f"{each.expression} as {sql.identifier(n)}" for n, each in columns.items())
    (folder / "data").mkdir()
    # With several threads, JSON is gathered in memory 122,880 rows at a time.
    with session.configured({"threads": "1"} if format == "jsonl" else {}):
        for split in splits:
            session.connection.execute(
                f"copy (select {values} from {_ROWS} "
                f"where {_SPLIT} is not distinct from {sql.literal(split.value)}) "
                f"to {sql.literal(folder / split.path(format))} ({_FORMATS[format]})"
            )
    return [{"name": name, **each.feature} for name, each in columns.items()]


def _portable_column(session: Session, column: str, kind: DuckDBPyType, is_json: bool) -> Portable:
    """128-bit integers are written in 64 bits if all of the column's fit, and else as text."""
    narrow, wide = (portable(column, kind, is_json, is_wide) for is_wide in (False, True))
    overflows = f"{column} is not null and try({narrow.expression}) is null"
    return wide if wide != narrow and True in _counts(session, overflows) else narrow
