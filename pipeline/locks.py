"""One build at a time, also where machines share the project's folder but not its locks."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from pipeline.errors import PipelineError

BEAT_SECONDS = 4
_LOCK, _BEAT = "build.lock", "build.beat"


@contextmanager
def only_build(folder: Path) -> Iterator[None]:
    """Two builds at once would both pay for the same requests."""
    folder.mkdir(parents=True, exist_ok=True)
    with _lock(folder) as is_ours:
        if not is_ours:
            raise PipelineError(
                "Another build of this project is running. Wait for it to end, or stop it."
            )
        _refuse_live_beat(folder)
        with _beating(folder / _BEAT):
            yield


def require_shared_locks(folder: Path) -> None:
    """A reader that cannot see a build's locks would undo the build's unfinished writes."""
    if _foreign_beat(folder) is not None:
        with _lock(folder) as is_ours:
            if is_ours:
                _refuse_live_beat(folder)


@contextmanager
def _lock(folder: Path) -> Iterator[bool]:
    import filelock

    lock = filelock.FileLock(folder / _LOCK)
    with suppress(filelock.Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def _beating(path: Path) -> Iterator[None]:
    ended, beats = threading.Event(), count()

    def beat() -> None:
        path.write_text(f"{next(beats)} {socket.gethostname()}", encoding="utf-8")

    def keep_beating() -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(OSError):  # The journal reports a full disk.
                beat()

    beat()
    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        path.unlink(missing_ok=True)


def _foreign_beat(folder: Path) -> str | None:
    """Empty while it is being written."""
    with suppress(FileNotFoundError):
        beat = (folder / _BEAT).read_text(encoding="utf-8", errors="replace")
        if beat.partition(" ")[2] != socket.gethostname():
            return beat
    return None


def _refuse_live_beat(folder: Path) -> None:
    """The lock is ours, so another machine's build was killed, or its locks do not reach here."""
    first, deadline = _foreign_beat(folder), time.monotonic() + 3 * BEAT_SECONDS
    while first is not None and time.monotonic() < deadline:
        time.sleep(BEAT_SECONDS / 10)
        if (beat := _foreign_beat(folder)) is None:
            return
        if beat and beat != first:
            raise PipelineError(
                f"A build of this project is running on {beat.partition(' ')[2]}, and this file "
                "system does not share locks between machines. Run the command there, or wait."
            )
    if first is not None:
        (folder / _BEAT).unlink(missing_ok=True)
