"""What `source('questions', name)` gives a model: the rows of one entry of `sources`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError, suggestion
from pipeline.hashing import file_stamp
from pipeline.inputs import Input, hub
from pipeline.project import BUILTIN, Project
from pipeline.yaml_files import parse_mapping, read_text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def question_input(project: Project, name: str) -> Input:
    sources = project.target.sources
    if name not in sources:
        raise PipelineError(f"there is no source '{name}'.{suggestion(name, sources)}")
    source = sources[name]
    names = _usual_columns().get(source.format)

    def snapshot() -> hub.Snapshot | None:
        if not source.hub:
            return None
        return hub.pin(project, source.hub, source.revision, source.patterns)

    def stamp() -> object:
        with _naming(name):
            pinned = snapshot()
            local = [] if pinned else source.patterns
            paths = _local_files(project, [*local, source.only_ids, source.except_ids])
        # These settings change no row of the relation.
        settings = source.model_dump(exclude={"limit", "trace", "split", "answer_base"})
        return [settings, pinned, file_stamp(paths), names]

    def load(connection: DuckDBPyConnection, relation: str) -> None:
        from pipeline.inputs.question_rows import load_rows

        with _naming(name):
            if pinned := snapshot():
                files = {file: hub.download(project, pinned, file) for file in pinned.files}
            else:
                files = {project.label(p): p for p in _local_files(project, source.patterns)}
            id_files = {
                "only_ids": _local_files(project, [source.only_ids]),
                "except_ids": _local_files(project, [source.except_ids]),
            }
            load_rows(connection, relation, source, names, files, id_files)

    return Input(stamp, load)


@cache
def _usual_columns() -> dict[str, dict[str, list[str]]]:
    where = "macros/readers/columns.yml"
    return parse_mapping(read_text(BUILTIN / where, where), where)


def _local_files(project: Project, patterns: list[str] | list[str | None]) -> list[Path]:
    paths: list[Path] = []
    for pattern in filter(None, patterns):
        matches = project.source_files(pattern)
        if not matches:
            is_folder = project.path(pattern).is_dir()
            hint = f" It is a folder: write {pattern.rstrip('/')}/*." if is_folder else ""
            raise PipelineError(f"there is no file {project.path(pattern)}.{hint}")
        paths += matches
    return list(dict.fromkeys(paths))


@contextmanager
def _naming(source_name: str) -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        raise PipelineError(f"source '{source_name}': {error}") from None
