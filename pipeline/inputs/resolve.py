"""Which input a `source(group, name)` means."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError
from pipeline.hashing import file_stamp
from pipeline.inputs import Input

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.project import Project
    from pipeline.run.session import Session


def resolve(
    session: "Session", group: str, name: str, files: Mapping[tuple[str, str], str]
) -> Input | None:
    project = session.project
    if (group, name) in files:
        return file_input(project, files[group, name])
    if group == "questions" and name in project.target.sources:
        from pipeline.inputs.questions import question_input

        return question_input(project, name)
    if group == "graph" and project.target.graph:
        from pipeline.inputs.graph import graph_input

        return graph_input(project, name, session.reporter)
    if (group, name) == ("journal", "calls"):
        from pipeline.inputs.calls import calls_input

        return calls_input(project, session.journal)
    if (group, name) == ("reviews", "votes"):
        from pipeline.inputs.votes import votes_input

        return votes_input(project)
    return None


def file_input(project: "Project", pattern: str) -> Input:
    """The files that a YAML `sources:` entry names."""
    paths = project.matching(pattern)
    if not paths:
        raise PipelineError(f"there is no file {pattern}.")

    def load(connection: "DuckDBPyConnection", relation: str) -> None:
        from pipeline.inputs.files import open_table

        tables = (f"from {open_table(connection, path, is_typed=True)}" for path in paths)
        connection.execute(f"create temp view {relation} as {' union all by name '.join(tables)}")

    return Input(lambda: file_stamp(paths), load)
