"""`pipeline build`: run each stale model in order, with collect, drain and fill for LLM calls."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.errors import PipelineError, Stopped
from pipeline.llm import replies
from pipeline.locks import only_build
from pipeline.reporter import Reporter, counted, duration
from pipeline.run.announcements import announcing
from pipeline.run.checks import TestFailure
from pipeline.run.freshness import Freshness
from pipeline.run.lost_replies import require_whole_journal
from pipeline.run.materialize import Materializer
from pipeline.run.preflight import preflight
from pipeline.run.session import Session
from pipeline.run.warehouse import Built

if TYPE_CHECKING:
    from pipeline.llm.backlog import Backlog
    from pipeline.llm.drain import Drainer
    from pipeline.llm.function import Pass
    from pipeline.run.repayment import Guard


@dataclass(frozen=True)
class BuildOptions:
    offline: bool = False
    yes: bool = False
    full_refresh: bool = False
    retry_refused: bool = False
    abandon_batches: bool = False
    same_weights: bool = False


@contextmanager
def build_session(manifest: Manifest) -> Iterator[Session]:
    project = manifest.project
    with (
        only_build(project.journal_path.parent),
        Session(project, Reporter(), True, manifest.properties.file_sources) as session,
    ):
        session.remove_old_scratch()
        yield session


class Build:
    def __init__(self, manifest: Manifest, session: Session, options: BuildOptions) -> None:
        self._manifest = manifest
        self._session = session
        self._options = options
        self._say = session.reporter.say
        self._freshness = Freshness(
            manifest, session, options.retry_refused and not options.offline
        )
        self._tables = Materializer(manifest, session, self._freshness)
        self._waiting: list[Model] = []
        self._has_warned_of_cap = False
        self._counted_ahead: dict[str, Backlog] = {}
        self._counts: Counter[str] = Counter()
        self._failed_tests: list[str] = []
        self._blocked: set[str] = set()

    def run(self, selected: list[Model]) -> bool:
        """Whether anything was built."""
        started = time.monotonic()
        records = self._freshness.records
        has_batches = not self._options.offline and self._open_batches()
        if has_batches:
            self._drainer.collect_ended_batches(self._options.abandon_batches)
        stale = self._manifest.in_order(self._freshness.stale(selected, self._options.full_refresh))
        require_whole_journal(self._session, records, is_thorough=bool(stale))
        if any(model.role for model in stale) and not self._options.offline:
            from pipeline.run.spending import require_prices_and_keys

            require_prices_and_keys(self._session.project, stale)
        preflight(self._manifest, self._session, stale, records)
        self._confirm_weights(selected, will_run=any(model.role for model in stale))
        if len(selected) == len(self._manifest.models):
            for name in sorted(records.keys() - self._manifest.models.keys()):
                self._tables.drop(name)
                self._say(f"{name}: dropped, as its model is gone or disabled")

        self._waiting = list(selected)
        try:
            self._run_waiting()
        except PipelineError:
            if self._counts["calls"] and self._session.warehouse.is_attached:
                with suppress(PipelineError):
                    self._update_accounts()
            raise
        else:
            if self._counts["calls"] or has_batches:
                selected = self._manifest.in_order(
                    {model.name for model in selected} | self._update_accounts()
                )
        finally:
            self._session.reporter.finish()
            if count := self._open_batches():
                self._say(f"Batches still open: {count}. They run on; a later build collects them.")
        self._summarize(selected, time.monotonic() - started)
        return bool(self._counts["built"])

    def _confirm_weights(self, selected: list[Model], will_run: bool) -> None:
        project, options = self._session.project, self._options
        if names := project.target.llms_of(model.role for model in selected):
            from pipeline.llm.weights import Weights

            weights = Weights(project, self._session.journal)
            if options.offline and not options.same_weights:
                for doubt in weights.doubts(names):
                    self._say(f"Warning: {doubt}")
            else:
                answers = options.same_weights, options.retry_refused
                for assumption in weights.confirm(names, *answers, will_run):
                    self._say(assumption)

    def _open_batches(self) -> int:
        has_journal = self._session.project.journal_path.exists()
        return len(self._session.journal.open_batches()) if has_journal else 0

    def _run_waiting(self) -> None:
        blocked = self._blocked
        while self._waiting:
            model = self._waiting.pop(0)
            if model.parents & blocked:
                blocked.add(model.name)
                self._counts["skipped"] += 1
                continue
            try:
                self._run_model(model)
            except TestFailure as failure:
                blocked.add(model.name)
                self._failed_tests.append(str(failure))

    def _update_accounts(self) -> set[str]:
        """Run the stale models that show spending, if they are built or were still to run."""
        known = self._freshness.records.keys() | {model.name for model in self._waiting}
        accounts: set[str] = set()
        for model in self._manifest.in_order(known - self._blocked):
            is_account = model.parents <= accounts and (model.parents or model.reads_journal)
            if is_account and not model.role:
                accounts.add(model.name)
        stale = set(self._freshness.stale(self._manifest.in_order(accounts)))
        self._waiting = self._manifest.in_order(stale)
        self._run_waiting()
        return stale

    def _run_model(self, model: Model) -> None:
        fingerprint = self._freshness.fingerprint(model)
        if not (self._options.full_refresh or self._freshness.reason(model, fingerprint)):
            record = self._freshness.records[model.name]
            if record.checks != self._freshness.checks(model):
                self._tables.recheck(model)
            self._counts["up to date"] += 1
        else:
            started = time.monotonic()
            self._session.reporter.start(model.name)
            with announcing(self._session, model):
                record, notes = self._materialize(model, fingerprint)
            if any(udf.reads for udf in model.udfs):
                self._session.udfs.release()
            took = duration(time.monotonic() - started)
            self._say(f"{model.name}: {', '.join([counted(record.rows, 'row'), *notes, took])}")
            self._counts["built"] += 1
        if model.config.notice and record.rows:
            self._say(model.config.notice.replace("{rows}", f"{record.rows:,}"))

    def _materialize(self, model: Model, fingerprint: dict[str, str]) -> tuple[Built, list[str]]:
        options, session = self._options, self._session
        work = self._tables.work(model, fingerprint, may_reuse=not options.full_refresh)
        calls = self._begin_collecting() if model.role else None
        self._tables.note_kept_requests(model, work, calls)
        record = self._tables.build(model, work, calls, options.offline)
        notes = []
        if calls and record and calls.backlog.kept_keys:
            self._guard.settle(self._guard.exchange(model, calls.backlog), 0)
        if calls and not record:
            backlog = calls.backlog
            exchange = self._guard.exchange(model, backlog)
            self._confirm_spending(model, backlog, self._guard.objection(exchange))
            self._counts["calls"] += 1
            session.warehouse.detach()
            ledger = self._drainer.drain(model.name, model.role or "", _caps(model), backlog)
            backlog.close()
            self._guard.settle(exchange, ledger.answered)
            if ledger.stop_reason:
                with suppress(Stopped):  # Only `costs` needs it now, and that is worth no wait.
                    session.warehouse.attach(timeout=0)
                raise ledger.stop_reason
            session.warehouse.attach()
            notes.append(str(ledger.tally))
            calls = session.llm.begin(collected=backlog.llm_of_key, failures=ledger.failures)
            record = self._tables.build(model, work, calls)
        if calls:
            calls.backlog.close()
            notes += [f"{calls.statuses[s]:,} {s} ({error})" for s, error in calls.errors.items()]
            self._counts["failed"] += calls.statuses[replies.FAILED]
            self._counts["pending"] += calls.statuses[replies.PENDING]
        assert record
        return record, notes

    def _begin_collecting(self) -> Pass:
        options = self._options
        return self._session.llm.begin(retry_refused=options.retry_refused and not options.offline)

    def _confirm_spending(self, model: Model, backlog: Backlog, objection: str | None) -> None:
        if objection and not self._options.yes:
            raise PipelineError(f"{objection} Undo the change, or build with --yes.")
        if self._session.project.target.max_cost is None or self._has_warned_of_cap:
            return
        if warning := self._shortfall(model, backlog):
            self._say(warning)
            self._has_warned_of_cap = True
            # Hours into a build, nobody may be there to answer.
            must_ask = not (self._options.yes or self._counts["calls"])
            if must_ask and not self._session.reporter.confirm("Go on up to the cap?"):
                raise Stopped("Stopped. Nothing was spent.")

    def _shortfall(self, first: Model, backlog: Backlog) -> str | None:
        from pipeline.run.estimates import Estimator
        from pipeline.run.spending import shortfall

        session, records = self._session, self._freshness.records
        stale = self._freshness.stale([first, *self._waiting], self._options.full_refresh)
        callers = [model for model in self._manifest.in_order(stale) if model.role]
        backlogs = {name: each for name, each in self._counted_ahead.items() if name in stale}
        backlogs[first.name] = backlog
        for model in callers:  # Other branches, such as traces, can be counted now too.
            if not (model.name in backlogs or model.parents & stale.keys() or model.query.keyed_by):
                backlogs[model.name] = self._begin_collecting().backlog
                self._tables.collect(model)
                backlogs[model.name].close()
        self._counted_ahead = backlogs
        estimator = Estimator(self._manifest, session, records)
        return shortfall(session, estimator, [estimator.estimate(m, backlogs) for m in callers])

    @cached_property
    def _guard(self) -> Guard:
        from pipeline.run.repayment import Guard

        return Guard(self._manifest, self._session.journal)

    @cached_property
    def _drainer(self) -> Drainer:
        from pipeline.llm.drain import Drainer

        return Drainer(self._session.project, self._session.journal, self._session.reporter)

    def _summarize(self, selected: list[Model], seconds: float) -> None:
        counts = self._counts
        parts = [
            f"{counts[kind]} {kind}" for kind in ("built", "up to date", "skipped") if counts[kind]
        ]
        result = ", ".join(parts) or "none built"
        self._say(f"{counted(len(selected), 'model')} in {duration(seconds)}: {result}.")
        if counts["pending"]:
            self._say(
                f"Offline: {counted(counts['pending'], 'call')} not sent. "
                "The tables hold what is finished."
            )
        if self._failed_tests:
            advice = "A table that fails a test is not replaced, and nothing after it is built."
            raise PipelineError("\n".join([*self._failed_tests, advice]))
        if counts["failed"]:
            raise Stopped(
                f"{counted(counts['failed'], 'call')} failed for a passing reason, so the tables "
                "are incomplete. The errors are in llm_calls. Build again to send only those."
            )


def _caps(model: Model) -> str:
    """The variables that set the token cap of a model's requests, as far as their names tell."""
    variables = model.query.vars.items()
    caps = [f"{name} ({value})" for name, value in variables if name.endswith(("tokens", "factor"))]
    return " or ".join(caps) or f"max_tokens in {model.where}"
