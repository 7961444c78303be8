"""Running one model. A build writes its table in a transaction that commits if its tests pass."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import duckdb

from pipeline import sql
from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.llm import replies
from pipeline.run.checks import run_tests, store_descriptions
from pipeline.run.distinct_keys import keyed_work
from pipeline.run.freshness import Freshness
from pipeline.run.session import Session
from pipeline.run.slices import Slicer
from pipeline.run.warehouse import CATALOG, Built
from pipeline.run.work import Work, stored

if TYPE_CHECKING:
    from pipeline.llm.function import Pass


class _NeedsCalls(Exception):
    pass


class Materializer:
    def __init__(self, manifest: Manifest, session: Session, freshness: Freshness) -> None:
        self._manifest = manifest
        self._session = session
        self._freshness = freshness
        self._records = freshness.records
        self._slicer = Slicer(manifest, session, self._records)

    def work(self, model: Model, fingerprint: dict[str, str], may_reuse: bool = True) -> Work:
        old = self._records.get(model.name) if may_reuse else None
        with self._session.blaming(model.where):
            if model.query.keyed_by:
                return keyed_work(self._session, model, fingerprint, old)
            if model.config.per:
                return self._slicer.work(model, fingerprint, old, self._freshness.retry_refused)
        return Work(fingerprint, [model.query.sql])

    def build(
        self, model: Model, work: Work, calls: Pass | None = None, may_be_pending: bool = False
    ) -> Built | None:
        """None, with nothing changed, if the query needs replies that the journal lacks."""
        session, table = self._session, sql.identifier(model.name)
        execute, old = session.connection.execute, self._records.get(model.name)
        is_replacing_other = model.name in self._names_in_use and (
            not old or old.kind != model.config.materialized
        )
        create = f"create or replace {model.config.materialized} {table} as"
        insert = f"insert into {table} from"
        with self._running(model, work) as queries:
            with suppress(_NeedsCalls), self._transaction(model):
                if work.is_kept:
                    execute(f"delete from {table} as old where not {work.is_kept}")
                    if calls and work.per:
                        self._count_kept_replies(model, work.per, calls)
                elif is_replacing_other:
                    session.drop(table, CATALOG)
                for number, query in enumerate(queries):
                    execute(f"{insert if number or work.is_kept else create} {query}")
                    if calls and len(calls.backlog) and not may_be_pending:
                        raise _NeedsCalls
                self._slicer.save(model.name, work)
                return self._check_and_save(model, self._record(model, work, calls))
            self._discard(queries)
        return None

    def collect(self, model: Model) -> None:
        """Run the query only so that `llm` notes its requests."""
        work = self.work(model, self._freshness.fingerprint(model))
        with self._running(model, work) as queries:
            self._discard(queries)

    def note_kept_requests(self, model: Model, work: Work, calls: Pass | None) -> None:
        """Rows that are not computed again still ask for their replies."""
        if calls and work.is_kept and work.per:
            rows = f"{stored(model.name)} as old where {work.is_kept}"
            keys = self._session.connection.execute(f"select reply.request_key from {rows}")
            calls.backlog.kept_keys.update(key for (key,) in keys.fetchall())

    def preview(self, model: Model, calls: Pass | None) -> None:
        """Hide the table with a temporary one, and take that as built."""
        execute, table = self._session.connection.execute, sql.identifier(model.name)
        work = self.work(model, self._freshness.fingerprint(model))
        self.note_kept_requests(model, work, calls)
        with self._running(model, work) as queries:
            kept = work.is_kept and f"from {stored(model.name)} as old where {work.is_kept}"
            execute(f"create temp table {table} as {kept or next(queries)}")
            for query in queries:
                execute(f"insert into {table} from {query}")
            self._records[model.name] = self._record(model, work, None)

    def recheck(self, model: Model) -> None:
        """For a fresh table whose tests or descriptions changed."""
        with self._session.blaming(model.where), self._transaction(model):
            self._check_and_save(model, self._records[model.name])

    def drop(self, name: str) -> None:
        self._session.drop(sql.identifier(name), CATALOG)
        self._slicer.save(name, None)
        self._session.warehouse.save(name, None)
        del self._records[name]

    @cached_property
    def _names_in_use(self) -> set[str]:
        """Before the first table is written. Looking for each model is slow."""
        return {name.lower() for name in self._session.warehouse.table_names()}

    @contextmanager
    def _running(self, model: Model, work: Work) -> Iterator[Iterator[str]]:
        """The work's queries, with all that they need."""
        session = self._session

        def queries() -> Iterator[str]:
            for done, query in enumerate(work.queries):
                if len(work.queries) > 1:
                    session.reporter.progress("slices", done, len(work.queries))
                yield sql.subquery(query)

        blaming = session.blaming(model.where, is_sliced=bool(work.per))
        with blaming, session.configured(model.config.settings):
            session.provide(model.query, has_work=bool(work.queries))
            session.count_udf_rows(work.key_count)
            yield queries()

    def _discard(self, queries: Iterator[str]) -> None:
        for query in queries:
            self._session.connection.execute(f"explain analyze from {query}")

    def _count_kept_replies(self, model: Model, column: str, calls: Pass) -> None:
        for status, count, error, keys in self._session.connection.execute(
            "select reply.status, count(*), min(reply.error), "
            f"count(distinct {sql.identifier(column)}) "
            f"from {stored(model.name)} where reply.status is not null group by rollup (1)"
        ).fetchall():
            if status is None:
                calls.kept_subjects = keys
                continue
            calls.statuses[status] += count
            if error:
                calls.errors[status] = error

    @contextmanager
    def _transaction(self, model: Model) -> Iterator[None]:
        connection = self._session.connection
        for test in model.tests:
            self._session.provide(test.query)
        connection.begin()
        try:
            yield
            connection.commit()
        except BaseException:
            with suppress(duckdb.Error):
                connection.rollback()
            raise

    def _check_and_save(self, model: Model, record: Built) -> Built:
        run_tests(self._session, model, self._records.keys() | {model.name})
        store_descriptions(self._session, model, self._manifest.properties.glossary)
        record = replace(record, checks=self._freshness.checks(model))
        self._session.warehouse.save(model.name, record)
        self._records[model.name] = record
        return record

    def _record(self, model: Model, work: Work, calls: Pass | None) -> Built:
        project = self._session.project
        count = f"select count(*) from {sql.identifier(model.name)}"
        [(rows,)] = self._session.connection.execute(count).fetchall()
        record = Built(work.version, work.fingerprint, "", rows, model.config.materialized)
        record.parents = {name: work.fingerprint[name] for name in sorted(model.parents)}
        record.per, record.recipe = work.per, work.recipe
        record.origin = self._records[model.name].origin if work.is_kept else work.version
        record.limit, record.vars, record.role = project.limit, model.query.vars, model.role
        if calls:
            names = project.target.llms_for(model.role or "")
            record.llms = {name: project.target.llms[name].model for name in names}
            record.unanswered = calls.count(replies.UNANSWERED)
            record.refused = calls.count(replies.REFUSALS)
            record.subjects = calls.subject_count
            record.witnesses = calls.witnesses
        record.shares = self._shares(model, rows, calls)
        return record

    def _shares(self, model: Model, rows: int, calls: Pass | None) -> dict[str, float]:
        units = calls.statuses.total() if calls else rows
        callers = {
            name: self._records[name]
            for name in self._manifest.ancestors(model.name) & self._records.keys()
            if self._manifest.models[name].role
        }
        if any(record.unanswered > record.subjects / 20 for record in callers.values()):
            old = self._records.get(model.name)  # A run half done would measure too low.
            return old.shares if old else {}
        # Some models serve only a few of the questions that pass them, as a second ask does.
        reached = calls.subject_count if calls else 0
        return {
            name: units / max(reached, self._reach(name, callers))
            for name, record in callers.items()
            if record.subjects
        }

    def _reach(self, name: str, callers: dict[str, Built]) -> int:
        later = (each for each in callers if name in {each, *self._manifest.ancestors(each)})
        return max(callers[each].subjects for each in later)
