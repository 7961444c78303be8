"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from pipeline.project import Project

ProjectDir = Annotated[Path, Option(help="The folder that holds profiles.yml.")]
TargetName = Annotated[str | None, Option("--target", "-t", help="A target of profiles.yml.")]
Select = Annotated[
    list[str] | None,
    Option("--select", "-s", help="Models, in dbt's syntax: name, +name, name+, folder, tag:x."),
]
Exclude = Annotated[list[str] | None, Option(help="Models to leave out.")]
Limit = Annotated[
    int | None, Option(min=0, help="Take this many questions of each source, by lowest hash.")
]
Vars = Annotated[str | None, Option("--vars", help="Variables as YAML: '{max_hops: 3}'.")]
MaxCost = Annotated[
    float | None, Option(min=0, help="Dollars over all builds of the target; overrides max_cost.")
]


def load_project(
    folder: Path,
    target: str | None,
    variables: str | None = None,
    limit: int | None = None,
    max_cost: float | None = None,
) -> "Project":
    from pipeline.project import Project
    from pipeline.yaml_files import parse_mapping

    return Project.load(folder, target, parse_mapping(variables or "", "--vars"), limit, max_cost)
