"""Printing what is new in a model that sets `announce`."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from pipeline import sql
from pipeline.compile.model import Model
from pipeline.run.session import Session


@contextmanager
def announcing(session: Session, model: Model) -> Iterator[None]:
    """Around the building of a table: print each value that the old table did not hold."""
    if not model.config.announce:
        yield
        return
    column = sql.identifier(model.config.announce)
    query = f"select {column}::varchar from {sql.identifier(model.name)} where {column} is not null"
    try:
        known = set(session.connection.execute(query).fetchall())
    except (duckdb.CatalogException, duckdb.BinderException):  # No such table or column yet.
        known = set()
    yield
    with session.blaming(model.where):
        rows = session.connection.execute(query).fetchall()
    for (text,) in (row for row in rows if row not in known):
        session.reporter.say(text)
