"""Writing a drain's calls to the journal, many to a commit, since each waits for the disk."""

import asyncio
import time
from collections.abc import Callable

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.journal import Journal
from pipeline.reporter import Reporter
from pipeline.sqlite_file import Busy

_PATIENCE = 0.5  # Seconds to wait for a reader, with the event loop standing still.
_REPLACEABLE = (*replies.REFUSALS, replies.FAILED)


class Writer:
    def __init__(
        self, journal: Journal, reporter: Reporter, on_failure: Callable[[PipelineError], None]
    ) -> None:
        self._journal = journal
        self._reporter = reporter
        self._on_failure = on_failure
        self._statements: list[tuple[str, tuple[object, ...]]] = []
        self._commit: asyncio.Task[None] | None = None
        self._rests_until = 0.0

    def add(self, statement: str, *values: object) -> None:
        self._statements.append((statement, values))
        self._commit = self._commit or asyncio.create_task(self._commit_soon())

    def keep_reply(self, key: str, call_id: int, status: str, body: bytes) -> None:
        """A usable reply is never replaced. Another is, and its body is set aside."""
        self.add(
            "insert or ignore into set_aside select call_id, request_key, null, null, body "
            f"from replies where request_key = ? and status in {_REPLACEABLE}",
            key,
        )
        self.add(
            "insert into replies values (?, ?, ?, ?) on conflict do update set "
            "call_id = excluded.call_id, status = excluded.status, body = excluded.body "
            f"where replies.status in {_REPLACEABLE}",
            *(key, call_id, status, body),
        )

    async def written(self) -> None:
        """Until all that was added is on the disk, or the failure is reported."""
        if self._commit:
            await asyncio.shield(self._commit)

    def flush(self, patience: float) -> None:
        try:
            self._write(_PATIENCE)
        except Busy as error:
            self._reporter.say(f"{error} Waiting up to {patience:.0f} s, with replies in hand.")
            self._write(patience)

    def _write(self, patience: float) -> None:
        if not self._statements:
            return
        started = time.monotonic()
        try:
            with self._journal.writing(patience) as db:
                for statement, values in self._statements:
                    db.execute(statement, values)
        except PipelineError as error:
            if not isinstance(error, Busy):  # They would only fail again.
                self._statements.clear()
            raise
        self._statements.clear()
        # A commit locks readers out, so they get as much time as it took.
        ended = time.monotonic()
        self._rests_until = ended + min(ended - started, _PATIENCE)

    async def _commit_soon(self) -> None:
        await asyncio.sleep(self._rests_until - time.monotonic())
        waits = 0
        while self._statements:
            try:
                self._write(_PATIENCE)
            except Busy as error:
                if (waits := waits + 1) == 4:
                    self._reporter.say(f"{error} The build waits, with replies in hand.")
                await asyncio.sleep(0.05)
            except PipelineError as error:
                self._on_failure(error)
        self._commit = None
