"""`pipeline compile` and `show`: looking at a model without building it."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pipeline.commands import options
from pipeline.errors import PipelineError
from pipeline.output import Format, print_relation
from pipeline.reporter import Reporter, counted, printable


def compile(
    project_dir: options.ProjectDir = Path(),
    target: options.TargetName = None,
    select: options.Select = None,
    exclude: options.Exclude = None,
    variables: options.Vars = None,
) -> None:
    """Print the SQL of models, with their Jinja filled in."""
    from pipeline.compile.manifest import Manifest
    from pipeline.compile.selection import select as select_models

    manifest = Manifest(options.load_project(project_dir, target, variables))
    models = select_models(manifest, select or (), exclude or ())
    print(printable("\n;\n\n".join(f"-- {model.where}\n{model.query.sql}" for model in models)))


def show(
    project_dir: options.ProjectDir = Path(),
    target: options.TargetName = None,
    select: options.Select = None,
    limit: Annotated[int, Option(min=0, help="Rows to print.")] = 5,
    variables: options.Vars = None,
    format: Annotated[Format | None, Option(help="By default, a field to a line.")] = None,
) -> None:
    """Print the rows that one model would have, prompts whole. Makes no call, changes no table."""
    from pipeline import sql
    from pipeline.compile.manifest import Manifest
    from pipeline.compile.selection import select as select_models
    from pipeline.run.plan import preview
    from pipeline.run.session import Session

    manifest = Manifest(options.load_project(project_dir, target, variables))
    models = select_models(manifest, select or ())
    if len(models) != 1:
        raise PipelineError(f"Select one model with --select, not {len(models)}.")
    [model] = models
    with Session(manifest.project, Reporter(), False, manifest.properties.file_sources) as session:
        unsent = preview(manifest, session, model)
        with session.blaming(model.where):
            table = sql.identifier(model.name)
            rows = session.connection.sql(f"from {table} order by all limit {limit}")
            if format:
                print_relation(rows, format)
            else:
                records = rows.to_arrow_table().to_pylist()
                print(printable("\n\n".join(map(_fields, records)) or "No rows."))
        for name, count in unsent.items():
            effect = "" if name == model.name else ", so rows that depend on them are missing"
            session.reporter.say(f"{name} has {counted(count, 'request')} to send{effect}.")


def _fields(record: dict[str, Any]) -> str:
    lines = []
    for name, value in record.items():
        text = _text(value)
        lines.append(
            f"{name}:\n{textwrap.indent(text, '  ')}" if "\n" in text else f"{name}: {text}"
        )
    return "\n".join(lines)


def _text(value: Any) -> str:
    match value:
        case [{"role": _, "content": _}, *_]:
            return "\n".join(f"[{turn['role']}]\n{turn['content']}" for turn in value)
        case dict():
            return _fields({name: each for name, each in value.items() if each is not None})
    return "NULL" if value is None else str(value)
