"""`distinct_keys`: a model runs on the keys that its table lacks."""

from pipeline import sql
from pipeline.compile.model import Model
from pipeline.compile.templates import KEYS_RELATION
from pipeline.hashing import digest
from pipeline.run.session import Session
from pipeline.run.warehouse import Built
from pipeline.run.work import Work, stored


def keyed_work(
    session: Session, model: Model, fingerprint: dict[str, str], old: Built | None
) -> Work:
    """Also fills the table that `distinct_keys` stands for."""
    assert model.query.keyed_by
    parent, columns = model.query.keyed_by
    names = list(map(sql.identifier, columns))
    keys = f"select distinct {', '.join(names)} from {sql.identifier(parent)}"
    parts = dict(fingerprint)
    if parent not in model.query.refs | model.udf_reads:
        parts[parent] = str(session.connection.sql(keys).types)
    work = Work(fingerprint, [], recipe=digest(parts))
    if old and old.recipe == work.recipe and not model.role:
        same = " and ".join(f"old.{name} is not distinct from keyed.{name}" for name in names)
        work.is_kept = f"exists (from {sql.identifier(parent)} as keyed where {same})"
        keys += f" except select {', '.join(names)} from {stored(model.name)}"
    [(work.key_count,)] = session.connection.execute(
        f"create or replace temp table {KEYS_RELATION} as {keys} order by all"
    ).fetchall()
    if work.key_count or not work.is_kept:
        work.queries.append(model.query.sql)
    return work
