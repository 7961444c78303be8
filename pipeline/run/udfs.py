"""Registering Python functions with DuckDB, from their annotations."""

import gc
import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
import threading
import traceback
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from pipeline import sql
from pipeline.errors import PipelineError
from pipeline.hashing import digest, file_stamp
from pipeline.project import PACKAGE, Project
from pipeline.udf_catalog import UdfEntry
from pipeline.udf_context import Context

Batch = Callable[..., Sequence[Any]]

_SCALARS = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    bytes: pa.binary(),
}


class Udfs:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        context: Context,
        is_dry: Callable[[], bool],
    ) -> None:
        self._connection = connection
        self._context = context
        self._functions: dict[str, Any] = {}
        self._prepared: dict[str, tuple[Any, ...]] = {}
        self._lock = threading.Lock()
        self._is_dry = is_dry
        self.error: BaseException | None = None  # DuckDB passes on only an exception's text.
        self.on_rows: Callable[[int], None] = lambda count: None

    def provide(self, entry: UdfEntry, has_work: bool) -> None:
        """Register the UDF and, if it has rows to compute, run its setup."""
        project = self._context.project
        try:
            if entry.name not in self._functions:
                function = getattr(_import(entry), entry.name)
                self._register(entry, function)
                self._functions[entry.name] = function
            if has_work and not self._is_dry():
                setup = self._functions[entry.name].udf_options.setup
                self._prepared[entry.name] = (self._context.prepared(setup),) if setup else ()
        except Exception as error:
            raise _located(project, entry, error) from None

    def release(self) -> None:
        """Let go of what the setups hold: a linker's indexes take a gigabyte."""
        self._prepared.clear()
        self._context.forget()
        gc.collect()

    def add(
        self,
        name: str,
        batch: Batch,
        parameters: list[pa.DataType],
        returns: pa.DataType,
        has_side_effects: bool = False,
    ) -> None:
        """Register a function from lists to a list. It is called by one thread at a time."""

        def call(*columns: pa.ChunkedArray) -> pa.Array:
            if self._is_dry():
                return pa.nulls(len(columns[0]), returns)
            with self._lock:
                try:
                    result = pa.array(batch(*(column.to_pylist() for column in columns)), returns)
                    self.on_rows(len(result))
                except BaseException as error:
                    self.error = self.error or error
                    raise
                return result

        call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                inspect.Parameter(f"_{n}", inspect.Parameter.POSITIONAL_ONLY)
                for n in range(len(parameters))
            ]
        )
        self._connection.create_function(  # type: ignore[call-overload]
            name,
            call,
            [self._sql_type(each) for each in parameters],
            self._sql_type(returns),
            type="arrow",
            null_handling="special",
            side_effects=has_side_effects,
        )

    def _sql_type(self, kind: pa.DataType) -> Any:
        return self._connection.from_arrow(pa.schema([("value", kind)]).empty_table()).types[0]

    def _register(self, entry: UdfEntry, function: Any) -> None:
        options, hints = function.udf_options, typing.get_type_hints(function)
        parameters = list(inspect.signature(function).parameters.values())[bool(options.setup) :]
        names = [parameter.name for parameter in parameters]
        if not names:
            raise TypeError("a UDF needs at least one argument")
        if missing := [name for name in [*names, "return"] if name not in hints]:
            raise TypeError(f"`{missing[0]}` needs a type annotation")
        *kinds, result = (hints[name] for name in [*names, "return"])
        if options.batch:
            *kinds, result = (_item_type(kind) for kind in [*kinds, result])
        required = [index for index, kind in enumerate(kinds) if not _is_optional(kind)]

        def batch(*columns: list[Any]) -> Sequence[Any]:
            # As in SQL, NULL gives NULL, unless the annotation allows None.
            skipped = {n for i in required for n, value in enumerate(columns[i]) if value is None}
            count, first = len(columns[0]), self._prepared[entry.name]
            if skipped:
                columns = tuple([v for n, v in enumerate(c) if n not in skipped] for c in columns)
            try:
                if options.batch:
                    results = function(*first, *columns)
                else:
                    results = [function(*first, *row) for row in zip(*columns, strict=True)]
            except Exception as error:
                raise _located(self._context.project, entry, error) from None
            remaining = iter(results)
            return [None if n in skipped else next(remaining) for n in range(count)]

        # A macro in front gives named arguments and defaults, which DuckDB's UDFs lack.
        types_ = [_arrow_type(kind) for kind in kinds]
        self.add(f"python_{entry.name}", batch, types_, _arrow_type(result))
        declared = ", ".join(
            sql.identifier(each.name)
            + ("" if each.default is each.empty else f" := {sql.literal(each.default)}")
            for each in parameters
        )
        passed = ", ".join(
            f"{sql.identifier(name)}::{self._sql_type(kind)}"
            for name, kind in zip(names, types_, strict=True)
        )
        self._connection.execute(
            f"create temp macro {sql.identifier(entry.name)}({declared}) "
            f"as python_{entry.name}({passed})"
        )


def _is_optional(kind: Any) -> bool:
    return typing.get_origin(kind) in (typing.Union, types.UnionType)


def _item_type(kind: Any) -> Any:
    if typing.get_origin(kind) is not list:
        raise TypeError("with batch=True, every argument and the result is a list[...]")
    return typing.get_args(kind)[0]


def _arrow_type(kind: Any) -> pa.DataType:
    inner = [each for each in typing.get_args(kind) if each is not type(None)]
    if _is_optional(kind) and len(inner) == 1:
        return _arrow_type(inner[0])
    if typing.get_origin(kind) is list:
        return pa.list_(_arrow_type(inner[0]))
    if typing.is_typeddict(kind) or hasattr(kind, "_fields"):
        fields = typing.get_type_hints(kind)
        return pa.struct([(name, _arrow_type(each)) for name, each in fields.items()])
    if kind not in _SCALARS:
        raise TypeError(
            f"{kind} has no SQL type. Use str, int, float, bool, list[...] or TypedDict"
        )
    return _SCALARS[kind]


def _import(entry: UdfEntry) -> types.ModuleType:
    _import_built_in_packages()
    if entry.path.parent == PACKAGE.parent / "udfs":
        return importlib.import_module(f"udfs.{entry.path.stem}")
    # A user's folder is loaded as a package, so that a file can import those beside it.
    package = (
        f"project_udfs_{digest(entry.path.parent, file_stamp(entry.path.parent.rglob('*.py')))}"
    )
    if package not in sys.modules:
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(entry.path.parent)]
    # Cached bytecode misses an edit of the same size within a second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return importlib.import_module(f"{package}.{entry.path.stem}")
    finally:
        sys.dont_write_bytecode = before


def _import_built_in_packages() -> None:
    """By location: the project may be on the path, and have a `udfs` or a `kg` of its own."""
    for name in {"udfs", "kg"} - sys.modules.keys():
        spec = importlib.machinery.PathFinder.find_spec(name, [str(PACKAGE.parent)])
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


def _located(project: Project, entry: UdfEntry, error: Exception) -> Exception:
    if isinstance(error, PipelineError):
        return error
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(entry.path)]
    place = project.label(entry.path) + (lines[-1] if lines else "")
    return PipelineError(f"{place}: {entry.name}: {type(error).__name__}: {error}")
