"""`pipeline.open()`: the commands' work, for Python programs and notebooks."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.compile.manifest import Manifest
from pipeline.compile.selection import select as select_models
from pipeline.project import Project
from pipeline.reporter import Reporter
from pipeline.run.build import Build, BuildOptions, build_session
from pipeline.run.estimates import Estimate
from pipeline.run.plan import make_plan
from pipeline.run.session import Session

Selectors = str | Sequence[str]
_PLAN = {
    "model": pl.String,
    "reason": pl.String,
    **dict.fromkeys(["calls", "input_tokens", "output_tokens", "dollars"], pl.Float64),
    "is_guess": pl.Boolean,
}


class OpenProject:
    """Holds no file between calls, so it blocks no build, and each call sees the latest edits."""

    def __init__(self, project_dir: str | PathLike[str], target: str | None) -> None:
        project = Project.load(Path(project_dir), target)
        self.root, self.target = project.root, project.target_name

    def query(self, sql: str) -> pl.DataFrame:
        """Run SQL on the warehouse, read-only, with the UDFs. `llm` only reads the journal."""
        with Session(self._project(), Reporter()) as session, session.blaming("query"):
            session.provide_functions(sql)
            relation = session.connection.sql(sql)
            return pl.DataFrame(None if relation is None else relation.pl())

    def plan(
        self,
        select: Selectors = (),
        exclude: Selectors = (),
        *,
        limit: int | None = None,
        vars: dict[str, Any] | None = None,
        max_cost: float | None = None,
    ) -> pl.DataFrame:
        """A row for each model that a build would run. It makes no call."""
        manifest = Manifest(self._project(vars, limit, max_cost))
        selected = select_models(manifest, _listed(select), _listed(exclude))
        sources = manifest.properties.file_sources
        with Session(manifest.project, Reporter(), False, sources) as session:
            plan = make_plan(manifest, session, selected)
            session.reporter.say("\n".join(plan.notes))
        rows = []
        for name, reason in plan.reasons.items():
            estimate = plan.estimates.get(name, Estimate())
            rows.append([name, reason, *(getattr(estimate, each) for each in [*_PLAN][2:])])
        return pl.DataFrame(rows, _PLAN, orient="row")

    def build(
        self,
        select: Selectors = (),
        exclude: Selectors = (),
        *,
        limit: int | None = None,
        vars: dict[str, Any] | None = None,
        max_cost: float | None = None,
        **switches: bool,
    ) -> None:
        """`switches` are the command's, such as `offline=True`. A stop raises PipelineError."""
        options = BuildOptions(**switches)
        manifest = Manifest(self._project(vars, limit, max_cost))
        selected = select_models(manifest, _listed(select), _listed(exclude))
        with build_session(manifest) as session:
            Build(manifest, session, options).run(selected)

    def _project(
        self,
        vars: dict[str, Any] | None = None,
        limit: int | None = None,
        max_cost: float | None = None,
    ) -> Project:
        return Project.load(self.root, self.target, vars, limit, max_cost)


def _listed(selectors: Selectors) -> Sequence[str]:
    return [selectors] if isinstance(selectors, str) else selectors
