"""One command's DuckDB connection, with the warehouse, sources and UDFs that its queries name."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import duckdb

from pipeline import sql
from pipeline.errors import Interrupted, PipelineError
from pipeline.hashing import digest
from pipeline.inputs import Input
from pipeline.inputs.resolve import resolve
from pipeline.project import BUILTIN_LABEL, Project
from pipeline.reporter import Reporter
from pipeline.run.warehouse import Warehouse, storage_fault
from pipeline.udf_catalog import UdfCatalog, UdfEntry

if TYPE_CHECKING:
    from pipeline.compile.templates import Rendered
    from pipeline.llm.function import LlmFunction
    from pipeline.llm.journal import Journal
    from pipeline.run.udfs import Udfs


class _UnknownSource(PipelineError):
    pass


class Session:
    """The connection is in memory and attaches the warehouse, so it outlives letting go of it."""

    def __init__(
        self,
        project: Project,
        reporter: Reporter,
        is_writable: bool = False,
        file_sources: Mapping[tuple[str, str], str] | None = None,
    ) -> None:
        self.project = project
        self.reporter = reporter
        self.is_dry = False  # While queries are only being checked, UDFs give NULL.
        self._is_writable = is_writable
        self._file_sources = file_sources or {}
        self._inputs: dict[tuple[str, str], Input] = {}
        self._loaded: dict[tuple[str, str], object] = {}
        self._cleanup = ExitStack()
        # Large scratch files go beside the warehouse: the system's folder may be in memory.
        folder = project.warehouse_path.parent
        if is_writable:
            folder.mkdir(parents=True, exist_ok=True)
        self._scratch_prefix = f".scratch-{digest(project.root)[:12]}-"  # Projects share folders.
        self.scratch = self._cleanup.enter_context(
            tempfile.TemporaryDirectory("", self._scratch_prefix, folder if is_writable else None)
        )
        settings = {"memory_limit": project.target.memory_limit, "temp_directory": self.scratch}
        settings["threads"] = str(project.target.thread_count)
        self.connection = self._cleanup.enter_context(duckdb.connect(config={**settings}))
        self.connection.execute(
            f"set enable_progress_bar = false; set python_enable_replacements = false;"
            f"set file_search_path = {sql.literal(project.root)}"
        )
        self.warehouse = Warehouse(self.connection, project, reporter, is_writable)

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            self.warehouse.attach()
            on_failure.pop_all()
        return self

    def __exit__(self, _: object = None, error: object = None, __: object = None) -> None:
        self._cleanup.close()
        if isinstance(error, duckdb.Error) and (fault := storage_fault(self.project, error)):
            raise fault from None

    @cached_property
    def journal(self) -> Journal:
        from pipeline.llm.journal import Journal

        journal = Journal(self.project.journal_path)
        self._cleanup.callback(journal.close)
        return journal

    @cached_property
    def udfs(self) -> Udfs:
        from pipeline.run.udfs import Udfs
        from pipeline.udf_context import Context

        return Udfs(self.connection, Context(self), lambda: self.is_dry)

    @cached_property
    def llm(self) -> LlmFunction:
        from pipeline.llm.function import LlmFunction

        return LlmFunction(self)

    @cached_property
    def catalog(self) -> UdfCatalog:
        return UdfCatalog(self.project)

    def remove_old_scratch(self) -> None:
        """What killed builds left. Only for the holder of the build lock."""
        for folder in Path(self.scratch).parent.glob(f"{self._scratch_prefix}*"):
            if folder.name != Path(self.scratch).name:
                shutil.rmtree(folder, ignore_errors=True)

    def input(self, group: str, name: str) -> Input:
        if (group, name) not in self._inputs:
            found = resolve(self, group, name, self._file_sources)
            if not found:
                raise _UnknownSource(f"there is no source '{name}' in '{group}'.")
            self._inputs[group, name] = found
        return self._inputs[group, name]

    def provide(self, query: Rendered, has_work: bool = True) -> None:
        """Load the sources of a compiled query, and its UDFs; those are set up if they will run."""
        from pipeline.compile.templates import source_relation

        for key in sorted(query.sources):
            source, relation = self.input(*key), source_relation(*key)
            stamp = source.stamp()
            if key not in self._loaded or self._loaded[key] != stamp:
                if key in self._loaded:
                    self.drop(relation)
                source.load(self.connection, relation)
                self._loaded[key] = stamp
        self.provide_functions(query.sql, has_work)

    def provide_functions(self, statement: str, has_work: bool = True) -> None:
        names = {name for name, _ in sql.calls(statement)}
        for entry in self.catalog.named(names):
            if entry.reads and not self.is_dry:
                self._require_tables(entry)
            self.udfs.provide(entry, has_work)
        if "llm" in names:
            self.llm.register()

    def _require_tables(self, entry: UdfEntry) -> None:
        tables = self.warehouse.table_names()
        for name in (name for name in entry.reads if name not in tables):
            raise PipelineError(
                f"{entry.name} reads {name}. Run `pipeline build --select +{name}`."
            )

    def count_udf_rows(self, total: int | None) -> None:
        """Show progress through a query whose UDF has this many rows to compute."""
        done = 0

        def on_rows(count: int) -> None:
            nonlocal done
            done += count
            if total:
                self.reporter.progress("rows", min(done, total), total)

        if "udfs" in self.__dict__:
            self.udfs.on_rows = on_rows

    def drop(self, relation: str, catalog: str = "temp") -> None:
        """Drop a table or a view, whichever it is."""
        kinds = self.connection.execute(
            "select if(table_type = 'VIEW', 'view', 'table') from information_schema.tables "
            f"where table_catalog = '{catalog}' and table_schema = 'main' "
            f"and '\"' || replace(table_name, '\"', '\"\"') || '\"' = {sql.literal(relation)}"
        ).fetchall()
        for (kind,) in kinds:
            self.connection.execute(f"drop {kind} {catalog}.main.{relation}")

    @contextmanager
    def configured(self, settings: Mapping[str, str]) -> Iterator[None]:
        def apply(values: Mapping[str, object]) -> None:
            for name, value in values.items():
                self.connection.execute(f"set {sql.identifier(name)} = {sql.literal(value)}")

        current = "select current_setting({})".format
        before = {
            n: self.connection.sql(current(sql.literal(n))).fetchall()[0][0] for n in settings
        }
        apply(settings)
        try:
            yield
        finally:
            apply(before)

    @contextmanager
    def blaming(self, where: str, is_sliced: bool = False) -> Iterator[None]:
        """Turn what DuckDB raises into one message that names the file."""
        try:
            yield
        except _UnknownSource as error:
            raise PipelineError(f"{where}: {error}") from None
        except (duckdb.Error, RuntimeError) as error:
            cause = None
            if "udfs" in self.__dict__:
                cause, self.udfs.error = self.udfs.error, None
            if isinstance(cause, KeyboardInterrupt) or "Query interrupted" in str(error):
                raise Interrupted from None
            if fault := storage_fault(self.project, cause or error):
                raise fault from None
            if isinstance(cause, PipelineError):
                raise type(cause)(f"{where}: {cause}") from None
            if not isinstance(error, duckdb.Error):
                raise
            message = re.sub(r"^Invalid Input Error: ", "", str(error)).strip()
            if isinstance(error, duckdb.OutOfMemoryException):
                advice = " or lower slice_size" * is_sliced
                message = f"{message.splitlines()[0]}. Raise memory_limit{advice} in profiles.yml."
            # A built-in model raises such an error about the user's data, which it names.
            if where.startswith(BUILTIN_LABEL) and isinstance(error, duckdb.InvalidInputException):
                raise PipelineError(message) from None
            raise PipelineError(f"{where}: {message}") from None
