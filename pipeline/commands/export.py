"""`pipeline export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pipeline.commands import options
from pipeline.reporter import Reporter, counted


class FileFormat(StrEnum):
    parquet = "parquet"
    jsonl = "jsonl"


class Shape(StrEnum):
    table = "table"
    think = "think"
    headings = "headings"


def export(
    table: Annotated[str, Argument(help="Any table, such as medreason or traces.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder, or an earlier export.")],
    project_dir: options.ProjectDir = Path(),
    target: options.TargetName = None,
    format: Annotated[FileFormat, Option(help="jsonl is JSON Lines.")] = FileFormat.parquet,
    shape: Annotated[
        Shape,
        Option(help="The table's columns; or prompt and completion, with think tags or headings."),
    ] = Shape.table,
    include_restricted: Annotated[
        bool, Option("--include-restricted", help="Keep rows of HLE and MedXpertQA.")
    ] = False,
    variables: options.Vars = None,
) -> None:
    """Write a table by split, with a dataset card, as a folder that `datasets` loads."""
    from pipeline.publish.export import export_table
    from pipeline.publish.shapes import left_out_sentence
    from pipeline.run.session import Session

    with Session(options.load_project(project_dir, target, variables), Reporter()) as session:
        contents = export_table(session, table, output, format, shape, include_restricted)
    say = session.reporter.say
    for warning in contents.origin.warnings:
        say(f"Warning: {warning}")
    if contents.left_out:
        say(left_out_sentence(contents.left_out))
    if contents.is_restricted:
        say("Warning: the export holds rows of HLE or MedXpertQA. Do not share it.")
    if not contents.rows:
        say("Warning: `datasets` opens an empty split only with streaming=True.")
    splits = ", ".join(f"{split.name} {split.rows:,}" for split in contents.splits)
    say(f"Wrote {counted(contents.rows, 'row')} to {output} ({splits}).")
