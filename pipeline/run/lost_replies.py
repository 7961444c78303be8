"""Noticing a journal that is missing, empty or older than the warehouse."""

from collections.abc import Mapping

from pipeline import sql
from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.run.session import Session
from pipeline.run.warehouse import CATALOG, Built
from pipeline.run.work import stored


def require_whole_journal(
    session: Session, records: Mapping[str, Built], is_thorough: bool
) -> None:
    """A build would pay for the lost replies again, and overwrite the last copy of them."""
    callers = {name: record for name, record in records.items() if record.role}
    if not callers:
        return
    lost = session.journal.lacking([key for each in callers.values() for key in each.witnesses])
    if lost or is_thorough:
        for table, column in _reply_columns(session):
            if table in callers:
                keys = session.connection.execute(
                    f"select {column}.request_key from {stored(table)} "
                    f"where {column}.status not in {replies.UNANSWERED} order by all"
                ).fetchall()
                lost |= session.journal.lacking([key for (key,) in keys])
    if lost:
        project = session.project
        raise PipelineError(
            f"{project.target.path} holds replies that {project.label(project.journal_path)} lacks "
            f"({len(lost):,} found), so nothing was built or sent. Restore the journal folder. "
            "If it is gone for good, move the warehouse away and build: that pays for them again."
        )


def _reply_columns(session: Session) -> list[tuple[str, str]]:
    columns = session.connection.execute(
        "select table_name, column_name from duckdb_columns() "
        f"where database_name = '{CATALOG}' and schema_name = 'main' "
        "and starts_with(data_type, 'STRUCT(request_key VARCHAR, status') and data_type like '%)'"
    ).fetchall()
    return [(table, sql.identifier(column)) for table, column in columns]
