"""The `pipeline` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated

import typer

from pipeline.commands import (
    build,
    explain,
    export,
    init,
    plan,
    preview,
    report,
    serve,
    tables,
    train,
)
from pipeline.errors import NO_ROOM, Interrupted, PipelineError, Stopped
from pipeline.reporter import printable

app = typer.Typer(
    help="Make medical reasoning datasets with SQL models on DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS = (
    init.init,
    build.build,
    plan.plan,
    tables.test,
    tables.ls,
    preview.compile,
    preview.show,
    tables.query,
    report.report,
    export.export,
    explain.explain,
    serve.serve,
    train.train,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"medreason-pipeline {version('medreason-pipeline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def _with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: object) -> None:
        try:
            command(**arguments)
            return
        except PipelineError as raised:
            error = raised
        except KeyboardInterrupt:
            error = Interrupted()
        except BrokenPipeError:
            raise  # Typer ends quietly, as `| head` expects.
        except OSError as raised:
            place = f"{os.fsdecode(raised.filename)}: " if raised.filename else ""
            advice = ". Free some space and run the same command." * (raised.errno in NO_ROOM)
            error = PipelineError(f"{place}{raised.strerror or raised}{advice}")
        prefix = "" if isinstance(error, Stopped) else "Error: "
        print(printable(f"{prefix}{error}"), file=sys.stderr)
        raise typer.Exit(error.exit_code)

    return run


for _command in _COMMANDS:
    # SQL may begin with a -- comment.
    _settings = {"ignore_unknown_options": _command is tables.query}
    app.command(context_settings=_settings)(_with_plain_errors(_command))


def main() -> None:
    gc.set_threshold(50_000)  # Imports and batches make many objects and few cycles.
    atexit.register(gc.freeze)  # Nothing is gained by collecting at exit.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A terminal shows only its own encoding.
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    app(prog_name="pipeline")
