"""`pipeline build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pipeline.commands import options


def build(
    project_dir: options.ProjectDir = Path(),
    target: options.TargetName = None,
    select: options.Select = None,
    exclude: options.Exclude = None,
    limit: options.Limit = None,
    variables: options.Vars = None,
    max_cost: options.MaxCost = None,
    offline: Annotated[
        bool, Option("--offline", help="Make no call: build from the replies in the journal.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="Go on even if answered questions are paid for again.")
    ] = False,
    retry_refused: Annotated[
        bool, Option("--retry-refused", help="Ask again what was filtered, too long or refused.")
    ] = False,
    full_refresh: Annotated[
        bool, Option("--full-refresh", help="Rebuild fresh tables too. It repeats no call.")
    ] = False,
    abandon_batches: Annotated[
        bool, Option("--abandon-batches", help="Give up open batches that cannot be collected.")
    ] = False,
    same_weights: Annotated[
        bool, Option("--same-weights", help="The servers run the models that the journal knows.")
    ] = False,
) -> None:
    """Build and test the tables that are out of date."""
    from pipeline.commands.summary import print_summary
    from pipeline.compile.manifest import Manifest
    from pipeline.compile.selection import select as select_models
    from pipeline.run.build import Build, BuildOptions, build_session

    project = options.load_project(project_dir, target, variables, limit, max_cost)
    manifest = Manifest(project)
    selected = select_models(manifest, select or (), exclude or ())
    with build_session(manifest) as session:
        settings = BuildOptions(
            offline, yes, full_refresh, retry_refused, abandon_batches, same_weights
        )
        if Build(manifest, session, settings).run(selected) and not select:
            print_summary(session)
