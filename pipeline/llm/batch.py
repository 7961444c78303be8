"""Sending one LLM's requests through the Batch API, and again those that a batch left."""

import asyncio
import math
import uuid
from collections import Counter
from collections.abc import Set
from itertools import chain
from typing import NamedTuple

from pipeline.errors import PipelineError
from pipeline.llm.backlog import Spool
from pipeline.llm.batch_api import ENDPOINT, BatchApi, BatchApiError
from pipeline.llm.collector import Collector, Ending
from pipeline.llm.faults import REWORDINGS, Action
from pipeline.llm.journal import Batch
from pipeline.llm.ledger import Ledger
from pipeline.llm.peer import Peer
from pipeline.llm.requests import Request, probe_for
from pipeline.llm.throttle import backoff

MOST_REQUESTS = 50_000
MOST_BYTES = 190_000_000  # The API's limit is 200 MB.


class _Watched(NamedTuple):
    """What was true of a batch when it was submitted."""

    keys: set[str]  # Its requests that this model needs.
    rewordings: frozenset[Action] = frozenset()
    probe_key: str | None = None
    was_alone: bool = False


class BatchSender:
    def __init__(self, peer: Peer, ledger: Ledger, collector: Collector) -> None:
        self._peer = peer
        self._ledger = ledger
        self._collector = collector
        self._api = BatchApi(peer.llm, ledger)
        self._unsent: set[str] = set()
        self._watched: dict[asyncio.Future[Ending | None], _Watched] = {}
        self._attempts: Counter[str] = Counter()
        self._most_requests = MOST_REQUESTS
        self._is_queue_short = False  # Then one batch runs at a time.
        self._needs_probe = False

    async def run(self, spool: Spool) -> None:
        ledger = self._ledger
        self._unsent = {request.key for request in spool}
        for batch, keys in ledger.journal.batches_holding(self._unsent).items():
            self._watched[self._collector.watch(batch)] = _Watched(keys)
            self._unsent -= keys
        try:
            while (self._unsent or self._watched) and not ledger.stop_reason:
                await self._step(spool)
        except PipelineError as error:
            ledger.stop(error)
        finally:
            await self._api.close()
        await asyncio.gather(*self._watched)  # One may be in the middle of its results.

    async def _step(self, spool: Spool) -> None:
        ledger = self._ledger
        # Under a cap, the first batch shows how much the model thinks.
        is_first = ledger.budget.cap is not None and ledger.dearest.is_unknown(self._peer.llm.model)
        may_submit = self._unsent and not (self._watched and (self._is_queue_short or is_first))
        if may_submit and (lines := self._next_file(spool)):
            await self._submit(lines)
        elif not self._watched:
            if not await ledger.budget.wait_for_change():
                ledger.stop_at_cap()
        else:
            await asyncio.wait(self._watched, return_when=asyncio.FIRST_COMPLETED)
        for watch in [watch for watch in self._watched if watch.done()]:
            watched = self._watched.pop(watch)
            if ending := watch.result():
                await self._follow_up(watched, ending)

    def _next_file(self, spool: Spool) -> dict[Request, bytes]:
        """As many requests as one file and the cap allow, each with its line."""
        lines: dict[Request, bytes] = {}
        size, cost = 0, 0.0
        unsent = (request for request in spool if request.key in self._unsent)
        first = next(unsent)
        probes = [probe_for(first)] if self._needs_probe else []
        for request in chain(probes, [first], unsent):
            line = (
                f'{{"custom_id":"{request.key}","method":"POST","url":"{ENDPOINT}","body":'.encode()
                + self._peer.body(request)
                + b"}\n"
            )
            size, cost = (
                size + len(line),
                cost + self._ledger.dearest.of(request)[len(lines) > len(probes)],
            )
            is_full = len(lines) >= self._most_requests + len(probes) or size > MOST_BYTES
            if (len(lines) > len(probes) and is_full) or not self._ledger.budget.fits(cost):
                break
            lines[request] = line
        return lines if first in lines else {}

    async def _submit(self, lines: dict[Request, bytes]) -> None:
        ledger, peer = self._ledger, self._peer
        keys = {request.key for request in lines} & self._unsent
        probe_key = next(iter(lines)).key if self._needs_probe else None
        watched = _Watched(keys, peer.rewordings, probe_key, not self._watched)
        name, worst = uuid.uuid4().hex, sum(ledger.dearest.of(each)[0] for each in lines)
        ledger.budget.reserve(worst)
        try:
            file_id = await self._api.upload(name, b"".join(lines.values()))
            if ledger.stop_reason:
                return
            # Journalled before it exists: the file's id finds the batch if its own id is lost.
            batch = Batch(
                name, ledger.project.target_name, peer.name, peer.llm.base_url[0], file_id
            )
            ledger.open_batch(batch, list(lines))
        except BatchApiError as error:
            raise peer.error(f"cannot upload a batch file: {error}") from None
        finally:
            ledger.budget.settle(worst, 0)
        self._unsent -= keys
        self._needs_probe = False
        try:
            batch = batch._replace(batch_id=await self._api.create(file_id))
            ledger.journal.update_batch(batch, batch_id=batch.batch_id)
        except BatchApiError as error:
            status = error.response.http_status or 0
            if not error.response.was_sent or (300 <= status < 500 and status not in (408, 409)):
                ending = self._collector.rejected(batch, error.response)
                await self._follow_up(watched, ending, error.response.retry_after)
                return
        self._watched[self._collector.watch(batch)] = watched

    async def _follow_up(
        self, watched: _Watched, ending: Ending, retry_after: float | None = None
    ) -> None:
        """Decide what becomes of the requests that a batch left unanswered."""
        left = {key: ending.unanswered[key] for key in watched.keys & ending.unanswered.keys()}
        errors = {action: reply.error for action, reply in left.values()}
        probe = ending.unanswered.get(watched.probe_key or "")
        if probe and probe.action is Action.EXAMINE:
            raise self._peer.refusal(probe.reply.error, probe.reply, self._ledger.caps)
        for action in errors:
            if action is Action.STOP or action in watched.rewordings:
                raise self._peer.error(errors[action])

        mended = self._adapt(watched, errors.keys())
        for key, (action, reply) in left.items():
            self._attempts[key] += action not in mended
            # Somebody cancelled it on purpose, so this build does not submit it again.
            if self._attempts[key] < self._peer.llm.max_attempts and ending.status != "cancelled":
                self._unsent.add(key)
            elif ending.status == "failed":
                raise self._peer.error(reply.error)
            else:
                self._ledger.failures[key] = reply.error or ""
        if left and ending.status == "failed":
            await self._ledger.sleep(
                backoff(max(map(self._attempts.__getitem__, left)), retry_after)
            )

    def _adapt(self, watched: _Watched, actions: Set[Action]) -> set[Action]:
        """Change the next batches, and say which faults that mends: those use up no attempt."""
        mended, size = set(), len(watched.keys)
        for action in filter(actions.__contains__, REWORDINGS):
            self._peer.reword(action, self._ledger.reporter)
            mended.add(action)
        if Action.EXAMINE in actions:
            self._needs_probe = True
            if not watched.probe_key:
                mended.add(Action.EXAMINE)
        if Action.QUEUE_FULL in actions:
            self._is_queue_short = True
            if watched.was_alone:
                self._most_requests = math.ceil(size / 2)
            if size > 1 or not watched.was_alone:
                mended.add(Action.QUEUE_FULL)
        elif size >= self._most_requests:
            self._most_requests = min(MOST_REQUESTS, size * 5 // 4 + 1)
        return mended
