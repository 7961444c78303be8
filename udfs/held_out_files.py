"""What a held-out source consists of, so that a change after the leak check is noticed."""

from pipeline.hashing import digest, file_sha256
from pipeline.inputs import hub
from pipeline.project import Project
from pipeline.udf import udf
from pipeline.udf_context import Context


def get_project(context: Context) -> Project:
    return context.project


@udf(setup=get_project)
def held_out_digests(project: Project, name: str) -> list[str]:
    """Of a source's settings, then of each local file's content. Empty for a training source."""
    source = project.target.sources[name]
    if source.split == "train":
        return []
    # All of a source is checked against, whatever its `limit`.
    settings = source.model_dump(exclude={"limit", "trace"}, exclude_defaults=True)
    pinned = source.hub and hub.pin(project, source.hub, source.revision, source.patterns)
    patterns = [*([] if pinned else source.patterns), source.only_ids, source.except_ids]
    paths = [path for pattern in patterns if pattern for path in project.source_files(pattern)]
    return [digest(settings, pinned), *map(file_sha256, paths)]
