"""Errors that reach the user as one message, with no traceback."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class PipelineError(Exception):
    exit_code = 1


class Stopped(PipelineError):
    """The run ended early with nothing lost, and the same command goes on from there."""

    exit_code = 3


class Interrupted(Stopped):
    exit_code = 130

    def __init__(self) -> None:
        super().__init__(
            "Interrupted. Every reply that arrived is in the journal. "
            "Run the same command to go on."
        )


def disk_full(path: object) -> Stopped:
    return Stopped(
        f"The disk that holds {path} is full or cannot be written. Free some space and run the "
        "same command to go on."
    )


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to follow "no such name": the nearest known one, or a short list of them."""
    names = sorted(known)
    if close := get_close_matches(name.lower(), names, n=1):
        return f" Did you mean '{close[0]}'?"
    return f" Choose from: {', '.join(names)}." if 0 < len(names) <= 15 else ""
