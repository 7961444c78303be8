"""The requests that a model needs and the journal lacks, spooled on disk."""

import pickle
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from pipeline.errors import PipelineError
from pipeline.llm.requests import Request
from pipeline.profile import FILE_NAME, shared_replies


@dataclass
class Spool:
    """One LLM's requests."""

    file: IO[bytes]
    offsets: dict[str, int] = field(default_factory=dict)  # By request key.
    input_bound: int = 0
    max_tokens: int = 0  # The highest cap among them.
    abouts: list[tuple[str | None, str]] = field(default_factory=list)  # Subjects and variants.

    @property
    def count(self) -> int:
        return len(self.offsets)

    @property
    def subjects(self) -> list[str | None]:
        return [subject for subject, _ in self.abouts]

    def request(self, key: str) -> Request:
        self.file.seek(self.offsets[key])
        return Request(*pickle.load(self.file))

    def __iter__(self) -> Iterator[Request]:
        """In order of key, so that the journal's indexes are written page by page."""
        return map(self.request, sorted(self.offsets))


class Backlog:
    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self.llm_of_key: dict[str, str] = {}
        self.spools: dict[str, Spool] = {}
        self.kept_keys: set[str] = set()  # Asked for too, and already in the journal.

    def __len__(self) -> int:
        return len(self.llm_of_key)

    def add(self, request: Request) -> None:
        """Identical requests are noted once."""
        if other := self.llm_of_key.get(request.key):
            if other != request.llm:
                raise PipelineError(f"{FILE_NAME}: {shared_replies(other, request.llm)}.")
            return
        self.llm_of_key[request.key] = request.llm
        if request.llm not in self.spools:
            self.spools[request.llm] = Spool(tempfile.TemporaryFile(dir=self._scratch))  # noqa: SIM115
        spool = self.spools[request.llm]
        spool.offsets[request.key] = spool.file.tell()
        pickle.dump(tuple(request), spool.file)
        spool.input_bound += request.input_bound
        spool.max_tokens = max(spool.max_tokens, request.max_tokens)
        spool.abouts.append((request.subject, sys.intern(request.variant)))

    def request(self, key: str) -> Request:
        return self.spools[self.llm_of_key[key]].request(key)

    def subjects(self) -> list[str | None]:
        """Each question once; a request without one stands for itself."""
        every = [subject for spool in self.spools.values() for subject in spool.subjects]
        return [*dict.fromkeys(filter(None, every)), *[None] * every.count(None)]

    def close(self) -> None:
        for spool in self.spools.values():
            spool.file.close()
