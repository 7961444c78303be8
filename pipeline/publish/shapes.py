"""Rows that may be trained on: as they are, or as TRL's conversational prompt and completion."""

from dataclasses import dataclass
from pathlib import Path

from pipeline import sql
from pipeline.compile.manifest import Manifest
from pipeline.errors import PipelineError, suggestion
from pipeline.publish.leak_check import require_leak_check
from pipeline.publish.tables import column_names, find_table
from pipeline.run.session import Session

# What stands before and after the thinking.
STYLES = {
    "think": ("<think>\n", "\n</think>\n\n"),
    "headings": ("## Thinking\n\n", "\n\n## Final Answer\n\n"),
}
TRAINING_TABLES = ("medreason", "medreason_unfiltered", "correct_traces")
_TEMPLATES = Path(__file__).with_name("templates")
_QUESTION_COLUMNS = ("question_id", "question", "options")
_CHAIN_COLUMNS = (*_QUESTION_COLUMNS, "reasoning")
_TRACE_COLUMNS = (*_CHAIN_COLUMNS, "response", "predicted_answer", "predicted_answer_idx")


@dataclass(frozen=True)
class TrainingExamples:
    query: str
    count: int
    left_out: dict[str, int]  # Rows by reason.


def training_examples(session: Session, table: str, style: str) -> TrainingExamples:
    """The query is for this session's connection, and gives `question_id, prompt, completion`."""
    if style not in STYLES:
        raise PipelineError(f"There is no style '{style}'.{suggestion(style, STYLES)}")
    table = find_table(session, table)
    require_leak_check(session)
    statement = _examples(session, table, style)
    shaped = sql.identifier(f"{table} as {style}")
    with session.blaming(table):
        session.provide_functions(statement)
        session.connection.execute(f"create or replace temp table {shaped} as {statement}")
    count, left_out = _tally(session, shaped, "left_out_as")
    query = f"""
        select
            question_id,
            [{{role: 'user', content: request}}] as prompt,
            [{{role: 'assistant', content: reply}}] as completion
        from {shaped}
        where left_out_as is null
    """
    return TrainingExamples(query, count, left_out)


def training_rows(session: Session, table: str) -> TrainingExamples:
    """A table's own columns, less the rows that the leak check bars."""
    require_leak_check(session)
    checked = f"({_checked_rows(session, table, _QUESTION_COLUMNS)})"
    columns = session.connection.sql(f"from {sql.identifier(table)}").columns
    names = ", ".join(map(sql.identifier, columns))
    query = f"select {names} from {checked} where leak_check_failure is null"
    return TrainingExamples(query, *_tally(session, checked, "leak_check_failure"))


def left_out_sentence(left_out: dict[str, int]) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    return f"Rows left out: {sum(left_out.values()):,}" + (f" ({reasons})." if reasons else ".")


def _tally(session: Session, relation: str, reason: str) -> tuple[int, dict[str, int]]:
    """The number of rows that stay, and the others by reason."""
    counts = f"select {reason}, count(*) from {relation} group by all order by 2 desc, 1"
    left_out = dict(session.connection.execute(counts).fetchall())
    return left_out.pop(None, 0), left_out


def _examples(session: Session, table: str, style: str) -> str:
    columns = column_names(session, table)
    is_traces = "predicted_answer_idx" in columns
    opening, closing = STYLES[style]
    return _render(
        session,
        "training_examples.sql",
        checked_rows=_checked_rows(session, table, _TRACE_COLUMNS if is_traces else _CHAIN_COLUMNS),
        columns=columns,
        is_traces=is_traces,
        opening=opening,
        closing=closing,
    )


def _checked_rows(session: Session, table: str, needed: tuple[str, ...]) -> str:
    columns = column_names(session, table)
    if missing := [name for name in needed if name not in columns]:
        raise PipelineError(
            f"{table} has no column {', '.join(missing)}. Training examples come from medreason, "
            "medreason_unfiltered, traces, correct_traces, or a table with the same columns."
        )
    return _render(session, "checked_rows.sql", table=table, columns=columns)


def _render(session: Session, name: str, **values: object) -> str:
    text = (_TEMPLATES / name).read_text(encoding="utf-8")
    return Manifest(session.project).templates.render(text, name, "", **values).sql
