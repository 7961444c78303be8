"""The drain: send a model's backlog to its LLMs, until it is done or the run must stop."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import Any

from pipeline.errors import Interrupted
from pipeline.llm.backlog import Backlog, Spool
from pipeline.llm.batch import BatchSender
from pipeline.llm.budget import Budget, spent
from pipeline.llm.collector import Collector
from pipeline.llm.endpoint import Fleet
from pipeline.llm.journal import Journal
from pipeline.llm.ledger import Ledger
from pipeline.llm.peer import Peer
from pipeline.llm.requests import Request
from pipeline.llm.sender import Sender
from pipeline.llm.throttle import Pace
from pipeline.llm.trial import Trial
from pipeline.project import Project
from pipeline.reporter import Reporter, counted

GRACE_SECONDS = 3  # After Ctrl-C, for the replies in flight.


class Drainer:
    def __init__(self, project: Project, journal: Journal, reporter: Reporter) -> None:
        self._project = project
        self._journal = journal
        self._reporter = reporter
        llms = project.target.llms
        self._peers = {name: Peer(name, llm, Pace(llm)) for name, llm in llms.items()}

    def drain(self, stage: str, role: str, caps: str, backlog: Backlog) -> Ledger:
        ledger = self._ledger(stage, role, caps, backlog.spools)
        _run(self._drain(ledger, backlog), ledger)
        return ledger

    def collect_ended_batches(self, may_abandon: bool) -> None:
        ledger = self._ledger("", "", "", ())
        _run(Collector(ledger).collect_ended(may_abandon), ledger)
        if ledger.stop_reason:
            raise ledger.stop_reason

    def _ledger(self, stage: str, role: str, caps: str, names: Iterable[str]) -> Ledger:
        cap = self._project.target.max_cost
        budget = Budget(cap, 0 if cap is None else sum(spent(self._project, self._journal)))
        trials = {name: Trial(self._peers[name], role, self._journal) for name in names}
        return Ledger(
            self._project, self._journal, budget, self._reporter, stage, role, caps, trials
        )

    async def _drain(self, ledger: Ledger, backlog: Backlog) -> None:
        collector = Collector(ledger)
        sending = asyncio.gather(
            *(self._send(ledger, collector, name, spool) for name, spool in backlog.spools.items())
        )
        has_said = False
        try:
            while not (await asyncio.wait([sending], timeout=0.25))[0]:
                done = min(len(backlog), ledger.answered + len(ledger.failures))
                self._reporter.progress("replies", done, len(backlog), str(ledger.tally))
                if ledger.stop_reason and ledger.in_flight and not has_said:
                    self._reporter.say(f"Stopping: {counted(ledger.in_flight, 'call')} in flight.")
                    has_said = True
        finally:
            sending.cancel()
            await sending

    async def _send(self, ledger: Ledger, collector: Collector, name: str, spool: Spool) -> None:
        peer = self._peers[name]
        if peer.llm.batch:
            await BatchSender(peer, ledger, collector).run(spool)
        else:
            await self._send_unbatched(ledger, collector, peer, spool)
        ledger.judge_trial(name)
        await ledger.writer.written()

    async def _send_unbatched(
        self, ledger: Ledger, collector: Collector, peer: Peer, spool: Spool
    ) -> None:
        # Batches from before `batch` was switched off, or from another target, are paid for.
        keys = {request.key for request in spool} if self._journal.open_batches() else ()
        batches = self._journal.batches_holding(keys)
        batched = set().union(*batches.values())
        endings = asyncio.gather(*map(collector.watch, batches))
        await self._send_directly(ledger, peer, (r for r in spool if r.key not in batched))
        if left := {key for ending in await endings if ending for key in ending.unanswered}:
            await self._send_directly(ledger, peer, (r for r in spool if r.key in left))

    async def _send_directly(self, ledger: Ledger, peer: Peer, requests: Iterable[Request]) -> None:
        if peer.llm.engine == "transformers":
            from pipeline.llm.local import LocalEngine

            by_length = sorted(requests, key=lambda request: (len(request.body), request.key))
            await Sender(peer, LocalEngine(self._project, peer.llm), ledger).run(iter(by_length))
        else:
            await Sender(peer, Fleet(peer.llm), ledger).run(iter(requests))


def _run(work: Coroutine[Any, Any, None], ledger: Ledger) -> None:
    """On Ctrl-C the ledger stops, and a little later the work is cancelled."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(work)

    def interrupt() -> None:
        is_second = isinstance(ledger.stop_reason, Interrupted)
        ledger.stop(Interrupted())
        ledger.stop_reason = Interrupted()
        loop.call_later(0 if is_second else GRACE_SECONDS, task.cancel)

    def finish() -> None:
        with runner, suppress(asyncio.CancelledError):
            loop.run_until_complete(task)

    try:
        with _on_signals(lambda: loop.is_closed() or loop.call_soon_threadsafe(interrupt)):
            # In a thread, since a notebook's own runs an event loop already.
            with ThreadPoolExecutor(1) as pool:
                finished = pool.submit(finish)
                while not wait([finished], timeout=0.02).done:  # Signals are handled in between.
                    pass
            finished.result()
    finally:
        ledger.flush()


@contextmanager
def _on_signals(handle: Callable[[], object]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, lambda *_: handle()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
