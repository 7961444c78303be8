"""The `llm` SQL function. It never waits: it reads the journal and notes what is missing."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from pipeline.errors import PipelineError, suggestion
from pipeline.llm import replies
from pipeline.llm.backlog import Backlog
from pipeline.llm.replies import Reply
from pipeline.llm.requests import Request, request_body, request_key, revision_of
from pipeline.llm.schemas import schema_of

if TYPE_CHECKING:
    from pipeline.run.session import Session

_WITNESSES = 20
_MESSAGES = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))
_PARAMETERS = [
    pa.string(),
    _MESSAGES,
    pa.string(),
    pa.int64(),
    pa.float64(),
    pa.int64(),
    pa.string(),
    pa.string(),
]
_REPLY = pa.struct(
    [(name, pa.string()) for name in ("request_key", *Reply._fields[:5])]
    + [("input_tokens", pa.int64()), ("output_tokens", pa.int64())]
)
_NAMED = """
    model := null, max_tokens := 4096, temperature := null, sample := 0, subject := null,
    "schema" := null
"""
_PASSED = """
    model::varchar, max_tokens::bigint, temperature::double, sample::bigint, subject::varchar,
    "schema"::varchar
"""
_MACRO = f"""
    create temp macro llm
    (role, prompt varchar, {_NAMED}) as python_llm(
        role, if(prompt is null, null, [{{'role': 'user', 'content': prompt}}]), {_PASSED}
    ),
    (role, prompt struct(role varchar, content varchar)[], {_NAMED}) as python_llm(
        role, prompt, {_PASSED}
    )
"""


@dataclass
class Pass:
    """What one run of a query asked for."""

    backlog: Backlog
    # Set for the fill: the requests that were collected, and why some have no reply.
    collected: Mapping[str, str] | None = None
    failures: Mapping[str, str] = field(default_factory=dict)
    retry_refused: bool = False
    statuses: Counter[str] = field(default_factory=Counter)
    errors: dict[str, str] = field(default_factory=dict)  # An example for each status.
    answered_subjects: set[str] = field(default_factory=set)
    witnesses: list[str] = field(default_factory=list)  # A few keys that the journal answered.
    kept_subjects: int = 0  # Those of rows that were kept. Their replies are in `statuses` too.

    @property
    def subject_count(self) -> int:
        return len(self.answered_subjects) + self.kept_subjects

    def count(self, statuses: tuple[str, ...]) -> int:
        return sum(self.statuses[status] for status in statuses)


class LlmFunction:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_registered = False
        self._revision = cache(lambda name: revision_of(session.project, name))
        self.current = Pass(Backlog(session.scratch))

    def register(self) -> None:
        if not self._is_registered:
            self._session.udfs.add("python_llm", self._call, _PARAMETERS, _REPLY, True)
            self._session.connection.execute(_MACRO)
            self._is_registered = True

    def begin(self, **settings: Any) -> Pass:
        self.current = Pass(Backlog(self._session.scratch), **settings)
        return self.current

    def _call(self, *columns: list[Any]) -> list[tuple[Any, ...] | None]:
        requests = [self._request(*row) for row in zip(*columns, strict=True)]
        kept = self._session.journal.replies([request.key for request in requests if request])
        self.current.witnesses = heapq.nsmallest(_WITNESSES, {*self.current.witnesses, *kept})
        if self.current.collected is None:
            self.current.backlog.kept_keys.update(kept)
        return [
            request and self._row(request, kept.get(request.key), schema)
            for request, schema in zip(requests, columns[-1], strict=True)
        ]

    def _request(
        self,
        role: str,
        messages: list[dict[str, str]] | None,
        chosen: str | None,
        max_tokens: int | None,
        temperature: float | None,
        sample: int | None,
        subject: str | None,
        schema: str | None,
    ) -> Request | None:
        if messages is None:
            return None
        target = self._session.project.target
        names = target.llms_for(role)
        if not names:
            raise PipelineError(f"the role '{role}' has no LLM.{suggestion(role, target.roles)}")
        if chosen not in names and (chosen is not None or len(names) != 1):
            raise PipelineError(
                f"the role '{role}' must name one LLM, or llm() must pick one of its LLMs with "
                f"`model :=`.{suggestion(chosen or '', names)}"
            )
        if not messages or not all(each and each["content"] is not None for each in messages):
            raise PipelineError(
                f"a value in the prompt is NULL{f' for {subject}' * bool(subject)}."
            )
        if max_tokens is None or max_tokens < 1:
            raise PipelineError("max_tokens must be 1 or more.")
        name, sample = chosen or names[0], sample or 0
        form = None
        if schema is not None:
            messages, form = schema_of(schema).asked_in(messages), schema_of(schema).response_format
        body = request_body(target.llms[name], messages, max_tokens, temperature, sample, form)
        revision, variant = self._revision(name), f"{chosen or ''}/{sample}"
        key = request_key(body, revision, sample)
        return Request(key, name, body, max_tokens, subject, variant, revision, sample)

    def _row(
        self, request: Request, kept: tuple[str, bytes] | None, schema: str | None
    ) -> tuple[Any, ...]:
        state = self.current
        ends = self._session.project.target.llms[request.llm].normal_finish_reasons
        reply = kept and replies.kept_reply(*kept, request.max_tokens, len(request.body), ends)
        is_asked_again = state.retry_refused or request.key in state.failures
        if not reply or reply.status in (replies.FAILED, *replies.REFUSALS * is_asked_again):
            reply = self._unanswered(request)
        if schema is not None:
            reply = schema_of(schema).check(reply)
        state.statuses[reply.status] += 1
        if reply.error:
            state.errors.setdefault(reply.status, reply.error)
        if reply.status not in replies.UNANSWERED:
            state.answered_subjects.add(request.subject or request.key)
        return request.key, *reply[:5], *reply.usage[:2]

    def _unanswered(self, request: Request) -> Reply:
        state = self.current
        if state.collected is None:
            state.backlog.add(request)
            return Reply(replies.PENDING, error="not sent yet")
        if request.key not in state.collected:
            raise PipelineError(
                "its prompts differ from one run of the query to the next. Give every string_agg, "
                "list and LIMIT a total order, and use no random(), uuid() or now()."
            )
        return Reply(replies.FAILED, error=state.failures.get(request.key, "no reply came"))
