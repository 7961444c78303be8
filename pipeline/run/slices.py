"""`config(per='column')`: a model runs on the keys whose inputs changed, a slice at a time.

Each such table has a table of stamps. A key's `stamp` is a random number from the build that
computed its rows, and `inputs` is the sum of its stamps in the parents then. In a parent that is
not built this way, a key's stamp is a hash of its rows.
"""

from collections.abc import Mapping

from pipeline import sql
from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.errors import PipelineError
from pipeline.hashing import digest
from pipeline.llm import replies
from pipeline.run.session import Session
from pipeline.run.warehouse import CATALOG, Built
from pipeline.run.work import Work, stored

_ROW = sql.identifier("whole row")
_NO_STAMPS = "select '' as key, 0 as inputs, 0 as stamp where false"


class Slicer:
    def __init__(self, manifest: Manifest, session: Session, records: Mapping[str, Built]) -> None:
        self._manifest = manifest
        self._session = session
        self._execute = session.connection.execute
        self._records = records
        self._temporary: set[str] = set()  # Versions whose stamps are in a temporary table.

    def work(
        self, model: Model, fingerprint: dict[str, str], old: Built | None, retry_refused: bool
    ) -> Work:
        column = model.config.per or ""
        schemas = self._parents_with(column, model)
        if not schemas:
            return Work(fingerprint, [model.query.sql])
        recipe = digest({**fingerprint, **schemas, **self._lookups(model, schemas)})
        work = Work(fingerprint, [], per=column, recipe=recipe)
        key, stamp = f"{sql.identifier(column)}::varchar", int(work.version[-15:], 16)
        valid = _NO_STAMPS
        if old and old.recipe == recipe:
            valid = f"from {_stored_stamps(model.name)}"
            if old.unanswered or old.refused:
                rows = f"{stored(model.name)} where {self._is_unsettled(model, retry_refused)}"
                valid += f" where key not in (select {key} from {rows})"
        every = " union all ".join(f"({self._stamps(name, column)})" for name in schemas)
        stamps = _temporary_stamps(work.version)
        [(count,)] = self._execute(
            f"create temp table {stamps} as select key, inputs, coalesce(stamp, {stamp}) as stamp "
            f"from (select key, sum(stamp) as inputs from ({every}) group by key) "
            f"left join ({valid}) using (key, inputs)"
        ).fetchall()
        self._temporary.add(work.version)

        new_keys = f"select key from {stamps} where stamp = {stamp}"
        ranges = self._ranges(model, new_keys)
        if sum(size for _, _, size in ranges) < count:
            work.is_kept = f"old.{key} in (select key from {stamps} where stamp <> {stamp})"
        elif not ranges:
            ranges = [("", "", 0)]  # The empty table still needs its columns.
        for first, last, _ in ranges:
            # With a range, DuckDB reads only the key column of other slices.
            in_range = f"between {sql.literal(first)} and {sql.literal(last)}"
            is_new = f"{key} in ({new_keys} and key {in_range})"
            # `is true` keeps it a filter on the scan: a join would be moved above other joins.
            is_read = f"{key} {in_range}" + (f" and ({is_new}) is true" if work.is_kept else "")
            work.queries.append(_sliced(model, list(schemas), is_read, is_new))
        return work

    def save(self, name: str, work: Work | None) -> None:
        """Store the stamps of a table that was just written, or drop those that it had."""
        if work and work.per:
            stamps = _temporary_stamps(work.version)
            self._execute(
                "create schema if not exists _pipeline;"
                f"create or replace table {_stored_stamps(name)} as from {stamps};"
                f"drop table {stamps}"
            )
            self._temporary.remove(work.version)
        elif name in self._records and self._records[name].per:
            self._execute(f"drop table if exists {_stored_stamps(name)}")

    def _is_unsettled(self, model: Model, retry_refused: bool) -> str:
        """SQL: whether a row's call is to be sent, or was refused and has been answered since."""
        if retry_refused:
            return f"reply.status in {replies.UNANSWERED + replies.REFUSALS}"
        refused = self._execute(
            f"select reply.request_key from {stored(model.name)} "
            f"where reply.status in {replies.REFUSALS}"
        ).fetchall()
        kept = self._session.journal.replies([key for (key,) in refused])
        answered = [key for key, (status, _) in kept.items() if status not in replies.REFUSALS]
        return (
            f"reply.status in {replies.UNANSWERED} "
            f"or reply.request_key in (select unnest({sql.literal(answered)}::varchar[]))"
        )

    def _parents_with(self, column: str, model: Model) -> dict[str, str]:
        """The parents that are read a slice at a time, each with its columns and their types."""
        schemas = {}
        for name in sorted(model.query.refs - model.udf_reads):
            table = self._session.connection.sql(f"from {sql.identifier(name)}")
            if column.lower() in map(str.lower, table.columns):
                schemas[name] = str([table.columns, table.types])
        return schemas

    def _lookups(self, model: Model, sliced: Mapping[str, str]) -> dict[str, str]:
        """A `distinct_keys` table with every key of a sliced parent may gain and lose keys."""
        origins = {}
        for name in model.query.refs - model.udf_reads - sliced.keys():
            keyed_by, record = self._manifest.models[name].query.keyed_by, self._records[name]
            if keyed_by and keyed_by[0] in sliced:
                is_whole = record.parents.get(keyed_by[0]) == self._records[keyed_by[0]].version
                origins[name] = f"from {record.origin}" if is_whole else record.version
        return origins

    def _stamps(self, name: str, column: str) -> str:
        record = self._records[name]
        if record.per == column:
            is_temporary = record.version in self._temporary
            table = _temporary_stamps(record.version) if is_temporary else _stored_stamps(name)
        else:
            table = _temporary_stamps(f"{record.version}.{column}")
            self._execute(
                f"create temp table if not exists {table} as "
                f"select {sql.identifier(column)}::varchar as key, "
                f"sum(md5_number_lower({sql.literal(name)} || to_json({_ROW}))) as stamp "
                f"from {sql.identifier(name)} as {_ROW} group by all"
            )
        return f"select key, stamp from {table}"

    def _ranges(self, model: Model, keys: str) -> list[tuple[str, str, int]]:
        size = self._session.project.target.slice_size
        ranges = self._execute(
            "select min(key), max(key), count(*), count(key) "
            f"from (select key, row_number() over (order by key) as position from ({keys})) "
            f"group by (position - 1) // {size} order by all"
        ).fetchall()
        if any(count != known for _, _, count, known in ranges):
            raise PipelineError(
                f"{model.where} is built per {model.config.per}, which is NULL in a table it reads."
            )
        return [(first, last, count) for first, last, count, _ in ranges]


def _sliced(model: Model, parents: list[str], is_read: str, is_new: str) -> str:
    """The model's query, with its parents hidden by slices of them."""
    slices = ", ".join(
        f"{name} as not materialized (from {name} where {is_read})"
        for name in map(sql.identifier, parents)
    )
    column = sql.identifier(model.config.per or "")
    problem = sql.literal(
        f"it is built per {model.config.per}, and gives one that it did not read."
    )
    return (
        f"with {slices} select * replace (if({is_new}, {column}, error({problem})) as {column}) "
        f"from {sql.subquery(model.query.sql)}"
    )


def _temporary_stamps(version: str) -> str:
    return sql.identifier(f"stamps:{version}")


def _stored_stamps(name: str) -> str:
    return f"{CATALOG}._pipeline.{sql.identifier(f'stamps:{name}')}"
