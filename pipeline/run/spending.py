"""What is checked and said before money is spent."""

from collections.abc import Iterable

from pipeline.compile.model import Model
from pipeline.errors import PipelineError
from pipeline.llm.budget import spent
from pipeline.profile import FILE_NAME
from pipeline.project import Project
from pipeline.reporter import dollars
from pipeline.run.estimates import Estimate, Estimator, total
from pipeline.run.session import Session


def require_prices_and_keys(project: Project, models: Iterable[Model]) -> None:
    target = project.target
    for name in target.llms_of(model.role for model in models):
        if name in project.unset_keys:
            raise PipelineError(f"{project.unset_keys[name]} Set it, or build with --offline.")
        if target.max_cost is not None and not target.llms[name].price:
            raise PipelineError(
                f"{FILE_NAME}: max_cost cannot be kept without llms.{name}.price. "
                "Add `price: {input: ..., output: ...}`, in dollars per million tokens."
            )


def shortfall(session: Session, estimator: Estimator, estimates: list[Estimate]) -> str | None:
    """A warning if the estimate does not fit under max_cost."""
    cap = session.project.target.max_cost
    if cap is None:
        return None
    # What waits in open batches is part of the estimate.
    left = max(0.0, cap - spent(session.project, session.journal).settled)
    needed = sum(estimate.dollars or 0 for estimate in estimates)
    # The cap stops a build as soon as one call at its dearest could pass it.
    usable = left - total(estimates).dearest_call
    if needed <= max(0.0, usable):
        return None
    limit = estimator.limit_that_fits(estimates, usable)
    advice = f"--limit {limit} should fit" if limit else "No --limit fits: raise max_cost"
    return (
        f"Finishing is estimated at {dollars(needed)}, and max_cost leaves {dollars(left)}"
        f"{', too little for the last call at its dearest' * (needed <= left)}. Stages run in "
        f"order, so the cap could be spent with no finished example. {advice}."
    )
