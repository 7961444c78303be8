"""`pipeline plan`: run what is free into temporary tables, and count what is not."""

from dataclasses import dataclass

from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.llm.backlog import Backlog
from pipeline.llm.budget import spent
from pipeline.llm.weights import Weights
from pipeline.reporter import counted, dollars
from pipeline.run.estimates import Estimate, Estimator
from pipeline.run.freshness import Freshness
from pipeline.run.lost_replies import require_whole_journal
from pipeline.run.materialize import Materializer
from pipeline.run.preflight import preflight
from pipeline.run.repayment import Guard
from pipeline.run.session import Session
from pipeline.run.spending import shortfall


@dataclass
class Plan:
    reasons: dict[str, str]
    estimates: dict[str, Estimate]
    notes: list[str]


def make_plan(manifest: Manifest, session: Session, selected: list[Model]) -> Plan:
    freshness = Freshness(manifest, session)
    reasons = freshness.stale(selected)
    stale = manifest.in_order(reasons)
    require_whole_journal(session, freshness.records, is_thorough=bool(stale))
    preflight(manifest, session, stale, freshness.records)
    callers = [model for model in stale if model.role]
    estimator = Estimator(manifest, session, dict(freshness.records))
    needed = {name for each in callers for name in {each.name, *manifest.ancestors(each.name)}}
    backlogs = _collect(manifest, session, freshness, manifest.in_order(needed & reasons.keys()))

    estimates = {model.name: estimator.estimate(model, backlogs) for model in callers}
    cap = session.project.target.max_cost
    spending = spent(session.project, session.journal)
    of_cap = "" if cap is None else f" of max_cost {dollars(cap)}"
    notes = [f"Spent so far: {dollars(spending.settled)}{of_cap}."]
    if waiting := sum(map(len, map(session.journal.open_calls, session.journal.open_batches()))):
        notes.append(
            f"Open batches hold {counted(waiting, 'request')}, for this target at most "
            f"{dollars(spending.in_open_batches)}. A build collects them and sends none again."
        )
    for model in manifest.models.values():
        if model.config.row_name and (each := estimator.per_row(model.name)) is not None:
            notes.append(f"Measured so far: {dollars(each)} per {model.config.row_name}.")
    names = session.project.target.llms_of(model.role for model in selected)
    notes += Weights(session.project, session.journal).doubts(names)
    guard = Guard(manifest, session.journal)
    for model in callers:
        if warning := guard.objection(guard.exchange(model, backlogs[model.name])):
            notes.append(f"{warning} The build needs --yes.")
    if warning := shortfall(session, estimator, list(estimates.values())):
        notes.append(warning)
    for backlog in backlogs.values():
        backlog.close()
    return Plan(reasons, estimates, notes)


def preview(manifest: Manifest, session: Session, model: Model) -> dict[str, int]:
    """Hide the model's table with what a build would give it. Says how many requests wait where."""
    freshness = Freshness(manifest, session)
    lineage = manifest.in_order({model.name, *manifest.ancestors(model.name)})
    stale = manifest.in_order(freshness.stale(lineage))
    preflight(manifest, session, stale, freshness.records)
    backlogs = _collect(manifest, session, freshness, stale)
    for backlog in backlogs.values():
        backlog.close()
    return {name: len(backlog) for name, backlog in backlogs.items() if backlog}


def _collect(
    manifest: Manifest, session: Session, freshness: Freshness, models: list[Model]
) -> dict[str, Backlog]:
    backlogs: dict[str, Backlog] = {}
    tables = Materializer(manifest, session, freshness)
    for model in models:
        session.reporter.start(f"Planning {model.name}")
        calls = session.llm.begin() if model.role else None
        if calls:
            backlogs[model.name] = calls.backlog
        tables.preview(model, calls)
    session.reporter.finish()
    return backlogs
