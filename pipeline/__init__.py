"""The runner, the LLM client and the command line."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.notebook import OpenProject


def open(project_dir: str | PathLike[str] = ".", target: str | None = None) -> "OpenProject":
    """A project to query, plan and build from Python."""
    from pipeline.notebook import OpenProject

    return OpenProject(project_dir, target)
