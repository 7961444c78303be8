"""What a build has learned about an LLM; it lasts from one model to the next."""

import json
from dataclasses import dataclass, field

from pipeline.errors import PipelineError
from pipeline.llm.faults import Action
from pipeline.llm.replies import TOO_LONG, Reply
from pipeline.llm.requests import Request
from pipeline.llm.settings import Llm
from pipeline.llm.throttle import Pace
from pipeline.reporter import Reporter

_ANNOUNCEMENTS = {
    Action.RENAME_CAP: "refuses max_tokens: sending max_completion_tokens",
    Action.FOLD_SYSTEM: "has no system role: that text goes at the top of the first user turn",
    Action.DROP_FORMAT: "refuses response_format: only the prompt gives the schema",
}


@dataclass
class Peer:
    name: str
    llm: Llm
    pace: Pace
    rewordings: frozenset[Action] = field(default_factory=frozenset)

    def body(self, request: Request) -> bytes:
        """The request in the form that this server takes. Its key stays the same."""
        if not self.rewordings:
            return request.body
        body = json.loads(request.body)
        if Action.RENAME_CAP in self.rewordings:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if Action.DROP_FORMAT in self.rewordings and request.has_schema:
            del body["response_format"]
        if Action.FOLD_SYSTEM in self.rewordings:
            system = [turn["content"] for turn in body["messages"] if turn["role"] == "system"]
            turns = [turn for turn in body["messages"] if turn["role"] != "system"]
            if turns and turns[0]["role"] == "user":
                system.append(turns.pop(0)["content"])
            body["messages"] = [{"role": "user", "content": "\n\n".join(system)}, *turns]
        return json.dumps(body).encode()

    def reword(self, action: Action, reporter: Reporter) -> None:
        if action not in self.rewordings:
            reporter.say(f"{self.name} {_ANNOUNCEMENTS[action]}.")
            self.rewordings |= {action}

    def error(self, cause: str | None) -> PipelineError:
        place = ", ".join(self.llm.base_url) or "in-process"
        return PipelineError(f"LLM '{self.name}' ({self.llm.model}, {place}): {cause}")

    def refusal(self, cause: str | None, reply: Reply, caps: str) -> PipelineError:
        """For a refusal that every request would get. `caps` names what sets their token cap."""
        advice = f". Lower {caps}, or raise the server's context length"
        return self.error(f"{cause}{advice * (reply.status == TOO_LONG)}")
