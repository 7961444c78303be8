"""The journal: every call made and every reply paid for. Rows are never deleted."""

import json
import shutil
import time
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.errors import disk_full
from pipeline.hashing import digest
from pipeline.llm.journal_formats import MIGRATIONS
from pipeline.locks import require_shared_locks
from pipeline.sqlite_file import SqliteFile

_SPARE_BYTES = 64 * 2**20  # Room for the replies in flight.
SPACE_CHECK_SECONDS = 0.25
_LOOKUP_SIZE = 900
_PAGE_SIZE = 50_000


class Batch(NamedTuple):
    name: str  # Ours.
    target: str
    llm: str
    base_url: str
    file_id: str
    batch_id: str | None = None  # The server's, once it is known.

    def __str__(self) -> str:
        return f"batch {self.batch_id or f'of {self.file_id}'} (LLM '{self.llm}')"


class Journal(SqliteFile):
    def __init__(self, path: Path) -> None:
        require_shared_locks(path.parent)
        super().__init__(path, "journal", MIGRATIONS)
        self._space_checked_at = 0.0

    def require_space(self) -> None:
        """Stop before a call is paid for whose reply could not be stored."""
        if time.monotonic() - self._space_checked_at > SPACE_CHECK_SECONDS:
            if shutil.disk_usage(self.path.parent).free < _SPARE_BYTES:
                raise disk_full(self.path)
            self._space_checked_at = time.monotonic()

    def replies(self, keys: Sequence[str]) -> dict[str, tuple[str, bytes]]:
        """The status and body kept for each key that has them."""
        rows = self._lookup("select request_key, status, body from replies where request_key", keys)
        return {key: (status, body) for key, status, body in rows}

    def lacking(self, keys: Sequence[str]) -> set[str]:
        found = self._lookup("select request_key from replies where request_key", keys)
        return {*keys} - {key for (key,) in found}

    def last_call_id(self) -> int:
        return int(self.read("select coalesce(max(call_id), 0) from calls")[0][0])

    def calls(self, columns: str, condition: str, *values: object) -> Iterator[Any]:
        """In order, and a page at a time, so that a running build can write in between."""
        query = f"select {columns} from calls where ({condition}) and call_id between ? and ?"
        for first in range(0, self.last_call_id() + 1, _PAGE_SIZE):
            yield from self.read(
                f"{query} order by call_id", *values, first, first + _PAGE_SIZE - 1
            )

    def open_batches(self) -> list[Batch]:
        rows = self.read(
            "select batch, target, llm, base_url, file_id, batch_id from batches "
            "where ended_as is null order by rowid"
        )
        return [Batch(*row) for row in rows]

    def open_calls(self, batch: Batch) -> dict[str, int]:
        """The id of each call that waits in the batch, by request key."""
        query = "select request_key, call_id from calls where batch = ? and status = 'sent'"
        return dict(self.read(query, batch.name))

    def batches_holding(self, keys: Container[str]) -> dict[Batch, set[str]]:
        """The open batches in which some of these requests wait."""
        return {
            batch: held
            for batch in self.open_batches()
            if (held := {key for key in self.open_calls(batch) if key in keys})
        }

    def has_answers(self, batch: Batch) -> bool:
        query = "select 1 from calls where batch = ? and status in ('ok', 'cut_off') limit 1"
        return bool(self.read(query, batch.name))

    def update_batch(
        self, batch: Batch, batch_id: str | None = None, ended_as: str | None = None
    ) -> None:
        with self.writing() as db:
            db.execute(
                "update batches set batch_id = coalesce(?, batch_id), ended_as = ? where batch = ?",
                (batch_id, ended_as, batch.name),
            )

    def pinned(
        self, namespace: object, items: Sequence[Any], compute: Callable[[list[Any]], Sequence[Any]]
    ) -> list[Any]:
        """Compute a JSON value for each item once, and give the same one ever after.

        For results that vary with the processor or the batch, and that paid prompts depend on.
        """
        keys = [digest(namespace, item) for item in items]
        known = dict(self._lookup("select pin_key, value from pins where pin_key", keys))
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in known}
        if new:
            computed = dict(zip(new, map(json.dumps, compute(list(new.values()))), strict=True))
            with self.writing() as db:
                db.executemany("insert or ignore into pins values (?, ?)", computed.items())
            known |= computed
        return [json.loads(known[key]) for key in keys]

    def _lookup(self, query: str, keys: Sequence[str]) -> Iterator[Any]:
        for start in range(0, len(keys), _LOOKUP_SIZE):
            some = keys[start : start + _LOOKUP_SIZE]
            yield from self.read(f"{query} in ({','.join('?' * len(some))})", *some)
