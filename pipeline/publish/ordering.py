"""Sorting wide rows in parts: DuckDB holds 122,880 of them for each thread while it sorts."""

from pipeline import sql
from pipeline.run.session import Session

PART_BYTES = 128_000_000


def sorted_parts(session: Session, query: str) -> list[str]:
    """Queries that together give the rows in order of `question_id`, and then of every column."""
    execute = session.connection.execute
    [(width,)] = execute(
        f"select avg(strlen(sampled::varchar)) from (from ({query}) limit 2048) as sampled"
    ).fetchall()
    size = max(1, int(PART_BYTES / (width or 1)))
    rows = execute(
        f"select question_id::varchar from (select distinct question_id from ({query}) "
        f"qualify row_number() over (order by question_id) % {size} = 0) as bounds "
        "where question_id is not null order by bounds.question_id"
    ).fetchall()
    bounds = [sql.literal(bound) for (bound,) in rows]
    starts = ["true", *(f"question_id > {bound}" for bound in bounds)]
    conditions = [f"{s} and question_id <= {b}" for s, b in zip(starts, bounds, strict=False)]
    conditions += [starts[-1], "question_id is null"] if bounds else ["true"]
    return [f"from ({query}) where {each} order by question_id, columns(*)" for each in conditions]
