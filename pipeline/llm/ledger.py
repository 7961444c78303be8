"""One drain's books: each call goes into the journal before it is sent, and again when it ends."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from pipeline.errors import PipelineError, Stopped
from pipeline.llm import replies
from pipeline.llm.budget import Budget, Dearest, Overruns, cost_of, price_of
from pipeline.llm.faults import Action, Judgement, Response
from pipeline.llm.journal import Batch, Journal
from pipeline.llm.replies import Reply
from pipeline.llm.requests import PROBE, Request
from pipeline.llm.settings import Price
from pipeline.llm.trial import Trial
from pipeline.llm.usage import Usage
from pipeline.llm.weights import Weights
from pipeline.llm.writer import Writer
from pipeline.project import Project
from pipeline.reporter import Reporter, counted, dollars


class Call(NamedTuple):
    call_id: int
    request: Request
    model: str
    reserved: float
    started_at: float
    price: Price | None

    @property
    def bounds(self) -> tuple[int, int]:
        return self.request.input_bound, self.request.max_tokens


@dataclass
class Tally:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __str__(self) -> str:
        parts = [counted(self.calls, "call"), counted(self.tokens, "token")]
        return ", ".join(parts + [dollars(self.dollars)] * bool(self.dollars))


@dataclass
class Ledger:
    project: Project
    journal: Journal
    budget: Budget
    reporter: Reporter
    stage: str
    role: str
    caps: str  # What sets the stage's token cap, for messages.
    trials: dict[str, Trial]  # By LLM.
    tally: Tally = field(default_factory=Tally)
    answered: int = 0
    in_flight: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    stop_reason: PipelineError | None = None
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def __post_init__(self) -> None:
        llms = self.project.target.llms
        self.writer = Writer(self.journal, self.reporter, self.stop)
        self.dearest = Dearest(self.project, self.journal)
        self._overruns_at_start = Overruns(self.dearest.overruns)
        self._held: dict[int, float] = {}  # For each call that this drain put in a batch.
        self._weights = Weights(self.project, self.journal)
        self._call_ids = count(self.journal.last_call_id() + 1)
        self._prices = {
            name: llm.price.model_dump_json() if llm.price else None for name, llm in llms.items()
        }

    def stop(self, reason: PipelineError) -> None:
        """Send nothing more. What is in flight is paid for, so it is still awaited."""
        self.stop_reason = self.stop_reason or reason
        self.stopping.set()

    def stop_at_cap(self) -> None:
        self.stop(
            Stopped(
                f"Stopped in {self.stage} before passing max_cost: {dollars(self.budget.spent)} of "
                f"{dollars(self.budget.cap or 0)} is spent, and the next call could pass it. "
                "Every reply is kept. Build with a higher --max-cost to go on, or with --offline "
                "to use what is finished."
            )
        )

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)

    def flush(self) -> None:
        self.writer.flush(self.project.target.lock_timeout)

    def judge_trial(self, name: str) -> None:
        if error := self.trials[name].verdict(self.caps, self.writer):
            self.stop(error)

    async def open(self, request: Request) -> Call | None:
        """None if the run stops before the call is on the disk."""
        self.journal.require_space()
        call = self._insert(request)
        self.budget.reserve(call.reserved)
        self.in_flight += 1
        try:
            await self.writer.written()
        except asyncio.CancelledError:
            self._withdraw(call)
            raise
        if not self.stop_reason:
            return call
        self._withdraw(call)
        return None

    def _withdraw(self, call: Call) -> None:
        self.in_flight -= 1
        self.budget.settle(call.reserved, 0)
        self.writer.add("delete from calls where call_id = ?", call.call_id)

    def close(self, call: Call, response: Response, judgement: Judgement) -> None:
        cost = self._count(call, response, judgement.reply, is_batch=False)
        self.in_flight -= 1
        self.budget.settle(call.reserved, cost)
        self.record(call, response, judgement)

    def open_batch(self, batch: Batch, requests: list[Request]) -> None:
        """Its calls count as spent, at their dearest, until their results are read."""
        self.journal.require_space()
        self.writer.add("insert into batches values (?, ?, ?, ?, ?, ?, null)", *batch)
        calls = [self._insert(request, batch.name) for request in requests]
        self.flush()
        self.budget.spent += sum(map(self._hold, calls))

    def reopen(self, call_id: int) -> Call:
        """A call that waits in a batch."""
        [(*fields, target, model, price, started_at)] = self.journal.read(
            "select request_key, llm, body, output_bound, subject, variant, revision, sample, "
            "target, model, price, started_at from calls join requests using (request_key) "
            "where call_id = ?",
            call_id,
        )
        request = Request(*fields)
        is_ours = target == self.project.target_name  # Else it counts against another cap.
        price = price_of(self.project, request.llm, model, price) if is_ours else None
        return Call(call_id, request, model, 0.0, started_at, price)

    def close_batched(self, call: Call, response: Response, judgement: Judgement) -> None:
        held = self._at_most(call, self._overruns_at_start)
        cost = self._count(call, response, judgement.reply, is_batch=True)
        self.budget.spent += cost - self._held.pop(call.call_id, held)
        self.record(call, response, judgement)

    def _hold(self, call: Call) -> float:
        self._held[call.call_id] = self._at_most(call, self.dearest.overruns)
        return self._held[call.call_id]

    def _at_most(self, call: Call, overruns: Overruns) -> float:
        bounds = overruns.widen(call.model, call.bounds)
        return cost_of(call.price, Usage(), bounds, may_be_billed=True, is_batch=True).at_most or 0

    def _insert(self, request: Request, batch: str | None = None) -> Call:
        llm, now = self.project.target.llms[request.llm], time.time()
        call = Call(
            next(self._call_ids), request, llm.model, self.dearest.of(request)[1], now, llm.price
        )
        self.writer.add(
            "insert or ignore into requests values (?, ?, ?, ?)",
            *(request.key, request.revision, request.sample, request.body),
        )
        self.writer.add(
            "insert into calls (call_id, request_key, target, stage, role, llm, model, subject, "
            "variant, started_at, batch, input_bound, output_bound, price) "
            "values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(call.call_id, request.key, self.project.target_name, self.stage, self.role),
            *(request.llm, llm.model, request.subject, request.variant, now, batch),
            *(*call.bounds, self._prices[request.llm]),
        )
        return call

    def _count(self, call: Call, response: Response, reply: Reply, is_batch: bool) -> float:
        """Add the call to the tally, and say what it counts against the cap."""
        usage = reply.usage
        self.dearest.learn(call.model, call.bounds, reply)
        bounds = self.dearest.overruns.widen(call.model, call.bounds)
        cost = cost_of(call.price, usage, bounds, response.may_be_billed, is_batch)
        self.tally.calls += 1
        self.tally.tokens += (usage.input_tokens or 0) + (usage.output_tokens or 0)
        self.tally.dollars += cost.dollars or 0
        return cost.at_most or 0

    def record(self, call: Call, response: Response, judgement: Judgement) -> None:
        request, (action, reply) = call.request, judgement
        status = reply.status if action is Action.KEEP else replies.FAILED
        body = response.body if reply.is_completion else (reply.error or "").encode()
        if action is Action.KEEP and (doubt := self._doubt(call, reply)):
            self.stop(doubt)
            status, reply = replies.FAILED, reply._replace(error=f"it came from {reply.model}")
            self._weights.set_aside(call.call_id, request, reply.model, body, self.writer)
        elif action is Action.KEEP:
            self.writer.keep_reply(request.key, call.call_id, status, body)
            self.answered += 1
            if trial := self.trials.get(request.llm):
                trial.observe(request, reply)
        self.writer.add(
            "update calls set status = ?, may_be_billed = ?, latency = ?, http_status = ?, "
            "error = ?, input_tokens = ?, output_tokens = ?, cached_tokens = ?, "
            "reasoning_tokens = ? where call_id = ?",
            *(status, response.may_be_billed, time.time() - call.started_at),
            *(response.http_status, reply.problem, *reply.usage, call.call_id),
        )

    def _doubt(self, call: Call, reply: Reply) -> PipelineError | None:
        if not reply.model or call.request.variant == PROBE:
            return None
        return self._weights.doubt_reply(call.model, call.request, reply.model, self.writer)
