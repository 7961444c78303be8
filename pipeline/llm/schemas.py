"""`llm(..., schema := ...)`: asking for JSON, and checking it whatever the server enforces."""

import json
import re
from functools import cache
from typing import Any, NoReturn

from pipeline.errors import PipelineError
from pipeline.llm import replies
from pipeline.llm.replies import Reply
from pipeline.llm.requests import SCHEMA_NAME

_FENCED = re.compile(r"```[a-z]*\s*(.*?)```", re.DOTALL | re.IGNORECASE)
_OUTERMOST = re.compile(r"[{\[].*[}\]]", re.DOTALL)


class Schema:
    def __init__(self, text: str) -> None:
        import jsonschema
        import referencing

        try:
            self._document = json.loads(text)
            kind = jsonschema.validators.validator_for(self._document)
            kind.check_schema(self._document)
        except (ValueError, TypeError, jsonschema.SchemaError) as error:
            cause = getattr(error, "message", error)
            raise PipelineError(f"`schema` is not a JSON Schema: {cause}.") from None
        if any(not target.startswith("#") for target in re.findall(r'"\$ref":\s*"([^"]*)', text)):
            raise PipelineError("`schema` may refer only to its own parts, as in #/$defs/NAME.")
        self._validator = kind(self._document, registry=referencing.Registry())

    def asked_in(self, messages: list[dict[str, str]]) -> list[dict[str, str]]:
        """Some servers ignore `response_format`, so the prompt says it too."""
        *earlier, last = messages
        schema = json.dumps(self._document, ensure_ascii=False)
        content = f"{last['content']}\n\nReply with only JSON that fits this JSON Schema:\n{schema}"
        return [*earlier, last | {"content": content}]

    @property
    def response_format(self) -> dict[str, Any]:
        named = {"name": SCHEMA_NAME, "schema": self._document}
        return {"type": "json_schema", "json_schema": named}

    def check(self, reply: Reply) -> Reply:
        """The reply with bare JSON as its content, or else with the status `invalid`."""
        if reply.status != replies.OK:
            return reply
        try:
            value = _json_in(reply.content or "")
            error = next((each.message for each in self._validator.iter_errors(value)), None)
        except (ValueError, RecursionError) as raised:
            error = f"it is not one JSON value ({raised})"
        if error:
            return reply._replace(status=replies.INVALID, error=replies.clean(error[:400]))
        return reply._replace(content=replies.clean(json.dumps(value, ensure_ascii=False)))


schema_of = cache(Schema)


def _json_in(text: str) -> Any:
    """The whole text, its one code block, or what lies between its outermost brackets."""
    try:
        return _parse(text)
    except ValueError:
        blocks = _FENCED.findall(text) or _OUTERMOST.findall(text)
        if len(blocks) != 1:
            raise
        return _parse(blocks[0])


def _parse(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is no JSON")

    return json.loads(text, parse_constant=refuse)
