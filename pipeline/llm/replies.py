"""Reading a chat completion, in whatever shape a server gives it."""

import json
import re
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from pipeline.llm.thinking import split_message
from pipeline.llm.usage import Usage, read_usage

# Statuses of a reply. These two have text:
OK, CUT_OFF = ANSWERED = "ok", "cut_off"
# It has text that does not fit the `schema` asked for. To the journal it is `ok`:
INVALID = "invalid"
# The server will not answer this request, and the journal keeps that:
FILTERED, TOO_LONG, REFUSED = REFUSALS = "filtered", "too_long", "refused"
# The next build sends it:
FAILED, PENDING = UNANSWERED = "failed", "pending"

# What a finish reason means, in lower case. Any other is no success, and no reason to pay again.
_ENDINGS = {
    OK: "stop|stop_sequence|eos|eos_token|end|end_turn|endoftext|completed?|finished|normal",
    CUT_OFF: ".*(length|max_?(output_|new_)?tokens|token_limit|context_window).*",
    FILTERED: ".*(filter|safety|sensitive|recitation|prohibited|block|guardrail|refusal|spii).*",
    FAILED: ".*(error|abort|cancel|time_?out|insufficient_system_resource).*",
    REFUSED: "other|malformed.*|.*unspecified",
}


class Reply(NamedTuple):
    status: str
    content: str | None = None
    reasoning: str | None = None
    finish_reason: str | None = None
    error: str | None = None
    usage: Usage = Usage()
    model: str | None = None  # As the server names it.
    is_thinking_uncapped: bool = False  # It was counted outside the completion.
    is_completion: bool = False  # Else there is only an error's text.

    @property
    def problem(self) -> str | None:
        """Why the reply is of no use, unless that is only its length."""
        if self.status != OK or self.content:
            return self.error
        if self.reasoning:
            return "the reply is all thinking. Check the server's reasoning parser"
        return "the reply is empty"


def load_object(body: bytes) -> dict[str, Any]:
    try:
        return _object(json.loads(body.decode("utf-8-sig", "replace"), strict=False))
    except (ValueError, RecursionError):
        return {}


def read_reply(
    document: dict[str, Any],
    max_tokens: int,
    prompt_size: int,
    normal_ends: Collection[str | None] = (),
) -> Reply:
    choices = document.get("choices")
    choice = _object(choices[0]) if isinstance(choices, list) and choices else {}
    message = _object(choice.get("message"))
    finish, refusal = _text(choice.get("finish_reason")), _text(message.get("refusal"))
    thinking, content = map(clean, split_message(message))
    usage, is_uncapped = read_usage(document.get("usage"), prompt_size, len(content), len(thinking))

    status = OK if choice and finish in normal_ends else _meaning(finish or "")
    # A gateway may call a reply that was stopped `stop`, and pass the model's own reason on.
    if status == OK and (native := _text(choice.get("native_finish_reason"))):
        status = _meaning(native) or OK
        finish = finish if status == OK else native
        status = OK if finish in normal_ends else status
    if finish != "stop" and status in (OK, None) and (usage.output_tokens or 0) >= max_tokens:
        status = status if is_uncapped else CUT_OFF

    error = None
    if status == FILTERED or (refusal and not content):
        status, error = FILTERED, refusal or "a content filter stopped the reply"
    elif status == FAILED or choice.get("error") or document.get("error"):
        status, error = FAILED, f"the server broke off ({finish})"
    elif not (status or finish or content or thinking):
        status, error = FAILED, "the response holds no reply"
    elif status in (None, REFUSED):
        status, shown = REFUSED, json.dumps(finish)
        error = (
            f"its finish_reason, {shown}, is not known to be a normal end. "
            f"If it is one, set `normal_finish_reasons: [{shown}]` on the LLM"
        )
    answer, reasoning = (None, None) if error else (content, thinking or None)
    model = _text(document.get("model"))
    return Reply(status, answer, reasoning, finish, error, usage, model, is_uncapped, bool(choice))


def kept_reply(
    status: str,
    body: bytes,
    max_tokens: int,
    prompt_size: int,
    normal_ends: Collection[str | None] = (),
) -> Reply:
    """What the journal holds for a request."""
    reply = read_reply(load_object(body), max_tokens, prompt_size, normal_ends)
    if status == FAILED or not reply.is_completion:
        return without_completion(status, body.decode("utf-8", "replace"))
    return to_cut_prompt(reply) if status == TOO_LONG else reply


def without_completion(status: str, error: str, usage: Usage = Usage()) -> Reply:  # noqa: B008
    return Reply(status, "" if status == CUT_OFF else None, error=error, usage=usage)


def to_cut_prompt(reply: Reply) -> Reply:
    """A reply that the journal keeps whole, and that no table uses."""
    read = reply.usage.input_tokens or 0
    error = f"the server read only {read:,} tokens of the prompt. Raise its context length"
    return reply._replace(status=TOO_LONG, content=None, reasoning=None, error=error)


def clean(text: str) -> str:
    """Without lone surrogates, which no database stores."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


@cache
def _meaning(finish: str) -> str | None:
    matching = (status for status, names in _ENDINGS.items() if re.fullmatch(names, finish.lower()))
    return next(matching, None)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str | None:
    return clean(value.strip()) or None if isinstance(value, str) else None
