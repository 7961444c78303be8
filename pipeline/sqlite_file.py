"""A SQLite file that outlives releases: it has a format version, and is migrated when opened."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError, Stopped, disk_full

Migration = str | Callable[[sqlite3.Connection], None]
_PATIENCE = 60  # Seconds to wait for another program's lock.


class Busy(Stopped):
    pass


class SqliteFile:
    def __init__(self, path: Path, noun: str, migrations: Sequence[Migration]) -> None:
        """`migrations` has one step per format version. Messages call the file `noun`."""
        self.path = path
        self._noun = noun
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._explaining():
            self._db = sqlite3.connect(
                path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
        try:
            self._migrate(migrations)
        except PipelineError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def read(self, query: str, *values: object) -> list[Any]:
        """All rows at once: an open cursor would keep writers out."""
        with self._explaining():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def writing(self, patience: float = _PATIENCE) -> Iterator[sqlite3.Connection]:
        self.read(f"pragma busy_timeout = {patience * 1000:.0f}")
        try:
            with self._explaining(), self._db:
                self._db.execute("begin immediate")
                yield self._db
        finally:
            self.read(f"pragma busy_timeout = {_PATIENCE * 1000}")

    def _version(self) -> int:
        return int(self.read("pragma user_version")[0][0])

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        if self._version() > len(migrations):
            raise PipelineError(
                f"{self.path} has format version {self._version()}, and this release reads up to "
                f"{len(migrations)}. Upgrade the package. The {self._noun} was not changed."
            )
        # Not WAL, which needs shared memory: machines that share a folder have none.
        self.read("pragma journal_mode = truncate")
        if self._version() < len(migrations):
            with self.writing() as db:
                for step in migrations[self._version() :]:
                    if callable(step):
                        step(db)
                    else:
                        run_script(db, step)
                db.execute(f"pragma user_version = {len(migrations)}")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _explained(self, error: sqlite3.DatabaseError) -> PipelineError:
        code, cannot = getattr(error, "sqlite_errorname", ""), f"Cannot use the {self._noun}"
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return Busy(f"Another program holds {self.path}. End its transaction, or close it.")
        if code.startswith("SQLITE_IOERR") and code.endswith("LOCK"):
            return PipelineError(
                f"{cannot} {self.path}: its file system has no locks. Mount it with them "
                "(on Lustre: -o flock), or move the project."
            )
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return disk_full(self.path)
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return PipelineError(
                f"{cannot} {self.path}: it is damaged ({error}). Do not delete it. Restore your "
                "backup, or save what it holds with `sqlite3 FILE .recover | sqlite3 NEW_FILE`."
            )
        return PipelineError(f"{cannot} {self.path}: {error}.")


def run_script(db: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, within the open transaction."""
    for statement in script.split(";"):
        db.execute(statement)
