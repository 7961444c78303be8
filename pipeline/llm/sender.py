"""Sending one LLM's requests through a sliding window, and trying again when that can help."""

import asyncio
import time
from collections.abc import Iterator
from typing import Protocol

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.faults import REWORDINGS, Action, Judgement, Response, judge
from pipeline.llm.ledger import Call, Ledger
from pipeline.llm.peer import Peer
from pipeline.llm.replies import Reply
from pipeline.llm.requests import Request, probe_for
from pipeline.llm.throttle import Window, backoff

_LONGEST_RETRY_AFTER = 600  # A longer wait stops the run instead.
_RATE_LIMITS_PER_ATTEMPT = 4  # This many "slow down" answers use up one attempt.
UNREACHABLE_AT_START, UNREACHABLE_LATER = 2, 8  # Seconds until a dead endpoint stops the run.
_FAILURES_IN_A_ROW = 8
_DROPS_AT_START = 8  # With no response between them, these call for a probe.


class Engine(Protocol):
    async def send(self, body: bytes) -> Response: ...
    async def close(self) -> None: ...


class Sender:
    def __init__(self, peer: Peer, engine: Engine, ledger: Ledger) -> None:
        self._peer = peer
        self._engine = engine
        self._ledger = ledger
        self._window = Window(peer.llm.concurrency)
        self._has_responded = False
        self._in_flight = 0
        self._drops = 0
        self._unreachable_since: float | None = None
        self._failures_in_a_row = 0
        self._kept = 0
        self._started_at = time.time()
        self._probing = asyncio.Lock()
        self._probe_passed_at = 0.0
        self._trial = ledger.trials[peer.name]
        self._is_paused = False

    async def run(self, requests: Iterator[Request]) -> None:
        try:
            await self._work_through(requests)
            if self._is_paused:
                self._ledger.judge_trial(self._peer.name)
                self._is_paused = False
                await self._work_through(requests)
        finally:
            await self._engine.close()

    async def _work_through(self, requests: Iterator[Request]) -> None:
        async def work() -> None:
            while not self._is_paused and (request := next(requests, None)):
                if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                    last = next(reversed(self._ledger.failures.values()))
                    self._ledger.stop(self._peer.error(f"every request fails: {last}"))
                if self._ledger.stop_reason:
                    return
                try:
                    await self._settle(request)
                except PipelineError as error:
                    self._ledger.stop(error)

        # Twice the window, so that requests waiting to be tried again leave it full.
        await asyncio.gather(*(work() for _ in range(2 * self._peer.llm.concurrency)))

    async def _settle(self, request: Request, is_probe: bool = False) -> bool:
        """Send until there is a reply to keep, or give up for this build."""
        attempts, sends, kept_before = 0.0, 0, self._kept
        while True:
            rewordings = self._peer.rewordings
            if not (sent := await self._send(request)):
                return False
            call, response, (action, reply) = sent
            if is_probe and reply.status in replies.REFUSALS and not reply.is_completion:
                cause = f"a harmless prompt fails too: {reply.error}"
                raise self._peer.refusal(cause, reply, self._ledger.caps)
            if action is Action.EXAMINE and await self._accepts_settings(request, reply):
                action = Action.KEEP
                self._ledger.record(call, response, Judgement(action, reply))
            if action is Action.KEEP:
                self._is_paused |= self._trial.calls_for_a_pause
                self._failures_in_a_row = 0
                self._kept += 1
                return True
            if action in REWORDINGS and action not in rewordings:
                self._peer.reword(action, self._ledger.reporter)
                continue
            if action in (Action.STOP, *REWORDINGS):
                raise self._peer.error(reply.error)
            if (response.retry_after or 0) > _LONGEST_RETRY_AFTER:
                raise self._peer.error(f"asked to wait {response.retry_after:.0f} s: {reply.error}")
            await self._require_an_answer(request)

            if action is Action.RECONNECT:
                self._note_unreachable(call.started_at, reply.error)
                await self._ledger.sleep(backoff(1))
                continue
            sends += 1
            if action is not Action.SLOW_DOWN:
                attempts += 1
            elif self._kept == kept_before:  # While others get through, its turn will come.
                attempts += 1 / _RATE_LIMITS_PER_ATTEMPT
            kept_before = self._kept
            if attempts >= self._peer.llm.max_attempts:
                self._give_up(request, reply.error or "")
                return False
            await self._ledger.sleep(backoff(sends, response.retry_after))

    async def _send(self, request: Request) -> tuple[Call, Response, Judgement] | None:
        ledger = self._ledger
        async with self._window:
            if delay := self._peer.pace.delay(request):
                await ledger.sleep(delay)
            if not await ledger.budget.wait_for_room(lambda: ledger.dearest.of(request)):
                ledger.stop_at_cap()
            if ledger.stop_reason or not (call := await ledger.open(request)):
                return None
            self._in_flight += 1
            try:
                response = await self._engine.send(self._peer.body(request))
            except PipelineError as error:
                ledger.stop(error)
                response = Response(None, str(error).encode("utf-8", "replace"), was_sent=False)
            self._in_flight -= 1
            judgement = judge(response, request, self._peer.llm.normal_finish_reasons)
            if judgement.action is Action.STOP:  # Before the window lets another request go.
                ledger.stop(self._peer.error(judgement.reply.error))
            ledger.close(call, response, judgement)
            if response.was_sent:
                self._unreachable_since = None
                self._has_responded |= response.http_status is not None
                self._drops += response.http_status is None
            if judgement.action is Action.KEEP:
                self._window.grow()
            elif judgement.action is Action.SLOW_DOWN or response.http_status == 503:
                self._window.shrink(call.started_at)
        return call, response, judgement

    async def _accepts_settings(self, request: Request, refusal: Reply) -> bool:
        """Whether a harmless prompt with the same settings is answered: then the prompt is why."""
        if refusal.status == replies.TOO_LONG and (self._trial.has_passed or self._probe_passed_at):
            return True
        refused_at = time.monotonic()
        async with self._probing:
            if self._probe_passed_at < refused_at:
                started_at = time.monotonic()
                if not await self._settle(probe_for(request), is_probe=True):
                    return False
                self._probe_passed_at = started_at
        return True

    async def _require_an_answer(self, request: Request) -> None:
        """Stop if the server has dropped every request so far, and drops a harmless one too."""
        # A request in flight may be a slow reply, which drops would always outrun.
        if self._has_responded or self._in_flight or self._drops < _DROPS_AT_START:
            return
        self._drops = 0
        if (sent := await self._send(probe_for(request))) and not self._has_responded:
            raise self._peer.error(f"it connects and never answers ({sent[2].reply.error})")

    def _note_unreachable(self, tried_at: float, error: str | None) -> None:
        self._unreachable_since = self._unreachable_since or tried_at
        patience = UNREACHABLE_LATER if self._has_responded else UNREACHABLE_AT_START
        if time.time() - self._unreachable_since > patience:
            raise self._peer.error(f"cannot connect. Is the server running? ({error})")

    def _give_up(self, request: Request, error: str) -> None:
        self._ledger.failures[request.key] = error
        failed_before = self._ledger.journal.read(
            "select 1 from calls where request_key = ? and status = 'failed' and started_at < ?",
            request.key,
            self._started_at,
        )
        # Requests that always fail say nothing about the server, and must not block the rest.
        self._failures_in_a_row += not failed_before
