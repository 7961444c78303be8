"""The DuckDB file: holding it, letting go of it, and its record of what was built."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import duckdb

from pipeline import sql
from pipeline.errors import NO_ROOM, PipelineError, Stopped, disk_full
from pipeline.project import Project
from pipeline.reporter import Reporter

CATALOG = "warehouse"
# Small row groups spread a table over threads, and adding rows rewrites only the last one.
_ROW_GROUPS = "row_group_size 16384"
# zstd writes prose faster than FSST. Later formats cannot turn off FSST and keep dictionaries.
_STORAGE = "storage_version 'v1.2.0'"
_COMPRESSION = "set zstd_min_string_length = 100; set disabled_compression_methods = 'fsst'"
_FULL = "No space left on device|quota exceeded|File too large|not enough space|max_temp_dir"
_DAMAGE = "Corrupt database|Serialization Error|replaying WAL|WAL file"


@dataclass
class Built:
    """The record of one table."""

    version: str  # New at every rebuild; part of the fingerprint of what is downstream.
    fingerprint: dict[str, str]
    checks: str  # Digest of its tests and descriptions.
    rows: int
    kind: str = "table"
    per: str | None = None  # The column that it has stamps for.
    recipe: str = ""  # Digest of all that must stay the same for some of its rows to be kept.
    origin: str = ""  # The last version that kept no row.
    unanswered: int = 0  # Calls that failed or were not sent.
    refused: int = 0
    subjects: int = 0  # Questions with an answered call.
    witnesses: list[str] = field(default_factory=list)  # Keys of a few of its replies.
    # Its calls (rows, if it makes none) per question answered in each LLM model upstream.
    shares: dict[str, float] = field(default_factory=dict)
    # What it was built from, for reports: they must not trust the profile as it is now.
    parents: dict[str, str] = field(default_factory=dict)  # Each one's version then.
    limit: int | None = None  # --limit. Read it from the table that applies it.
    vars: dict[str, Any] = field(default_factory=dict)  # Those that its SQL used.
    role: str | None = None
    llms: dict[str, str] = field(default_factory=dict)  # Name to model.


def storage_fault(project: Project, error: BaseException) -> PipelineError | None:
    """What to do about a full disk or a damaged warehouse, if that is what the error is."""
    text, path = str(error), project.warehouse_path
    if getattr(error, "errno", None) in NO_ROOM:
        return disk_full(path.parent)
    if not isinstance(error, duckdb.Error) or isinstance(error, duckdb.ProgrammingError):
        return None
    if re.search(_FULL, text):
        return disk_full(path.parent)
    is_ours = path.name in text and re.search("not a valid DuckDB|read enough bytes", text)
    if is_ours or re.search(_DAMAGE, text):
        name = project.target.path
        return PipelineError(
            f"The warehouse {name} is damaged ({text.splitlines()[0][:200]}). Delete it and any "
            f"{name}.wal, and build: its tables come back from the journal with no call."
        )
    return None


class Warehouse:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        project: Project,
        reporter: Reporter,
        is_writable: bool,
    ) -> None:
        self._connection = connection
        self._project = project
        self._reporter = reporter
        self._is_writable = is_writable
        self.is_attached = False

    def attach(self, timeout: float | None = None) -> None:
        path = self._project.warehouse_path
        if self._is_writable:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            return
        mode = "read_only"
        if self._is_writable:
            self._connection.execute(_COMPRESSION)
            mode = _ROW_GROUPS if path.exists() else f"{_ROW_GROUPS}, {_STORAGE}"
        self._wait_for(f"attach {sql.literal(path)} as {CATALOG} (type duckdb, {mode})", timeout)
        self._connection.execute(f"use {CATALOG}")
        self.is_attached = True

    def detach(self) -> None:
        if self.is_attached:
            self._connection.execute(f"use memory; detach {CATALOG}")
            self.is_attached = False

    @contextmanager
    def released(self) -> Iterator[None]:
        self.detach()
        yield
        self.attach()

    def table_names(self) -> set[str]:
        """Views and temporary tables too."""
        return {name for (name,) in self._connection.execute("show tables").fetchall()}

    def records(self) -> dict[str, Built]:
        """The tables that the runner built and that still exist."""
        if not self.is_attached:
            return {}
        names = self.table_names()
        try:
            rows = self._connection.execute(f"from {CATALOG}._pipeline.models").fetchall()
        except duckdb.CatalogException:
            return {}
        return {name: Built(**json.loads(record)) for name, record in rows if name in names}

    def save(self, name: str, record: Built | None) -> None:
        self._connection.execute(
            "create schema if not exists _pipeline;"
            "create table if not exists _pipeline.models (name varchar, record json);"
            f"delete from _pipeline.models where name = {sql.literal(name)}"
        )
        if record:
            text = json.dumps(asdict(record), default=str)
            values = f"{sql.literal(name)}, {sql.literal(text)}"
            self._connection.execute(f"insert into _pipeline.models values ({values})")

    def _wait_for(self, attach: str, timeout: float | None) -> None:
        name = self._project.target.path
        timeout = self._project.target.lock_timeout if timeout is None else timeout
        started, has_said = time.monotonic(), False
        while True:
            try:
                self._connection.execute(attach)
                return
            except duckdb.Error as error:
                if not re.search("set lock|another process|file handle conflict", str(error)):
                    fault = storage_fault(self._project, error)
                    raise fault or PipelineError(
                        f"Cannot open the warehouse {name}: {error}"
                    ) from None
                pid = re.search(r"PID \d+", str(error))
                holder = f"{name} is open in another program" + (f" ({pid[0]})" if pid else "")
            waited = time.monotonic() - started
            if waited >= timeout:
                raise Stopped(f"{holder}. Close it and run the same command: nothing is lost.")
            if waited > 0.5 and not has_said:
                self._reporter.say(f"{holder}. Waiting up to {timeout:.0f} s for it to close.")
                has_said = True
            time.sleep(0.05)
