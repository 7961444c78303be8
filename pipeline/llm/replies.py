"""Reading a chat completion, in whatever shape a server gives it."""

import json
from typing import Any, NamedTuple

from pipeline.llm.thinking import split_thinking

# Statuses of a reply. These two have text:
OK, CUT_OFF = "ok", "cut_off"
# The server will not answer this request, and the journal keeps that:
FILTERED, TOO_LONG, REFUSED = REFUSALS = "filtered", "too_long", "refused"
# The next build sends it:
FAILED, PENDING = UNANSWERED = "failed", "pending"

_BROKEN_OFF = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
_AT_THE_CAP = ("length", "max_tokens", "model_length")


class Usage(NamedTuple):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class Reply(NamedTuple):
    status: str
    content: str | None = None
    reasoning: str | None = None
    finish_reason: str | None = None
    error: str | None = None
    usage: Usage = Usage()


def load_object(body: bytes) -> dict[str, Any]:
    try:
        return _object(json.loads(body.decode("utf-8-sig", "replace"), strict=False))
    except (ValueError, RecursionError):
        return {}


def read_reply(document: dict[str, Any], max_tokens: int) -> Reply:
    usage = _usage(_object(document.get("usage")))
    choices = document.get("choices")
    choice = _object(choices[0]) if isinstance(choices, list) and choices else {}
    message = _object(choice.get("message"))
    finish = _text(choice.get("finish_reason"))
    kind = (finish or "").lower()

    inline, content = split_thinking(_text(message.get("content")) or "")
    content = content.strip()
    reasoning = _text(message.get("reasoning")) or _text(message.get("reasoning_content")) or inline

    if kind == "content_filter" or (message.get("refusal") and not content):
        error = _text(message.get("refusal")) or "a content filter stopped the reply"
        return Reply(FILTERED, None, None, finish, error, usage)
    if kind in _BROKEN_OFF or choice.get("error") or document.get("error"):
        return Reply(FAILED, None, None, finish, f"the server broke off ({finish})", usage)
    if kind in _AT_THE_CAP or (kind != "stop" and (usage.output_tokens or 0) >= max_tokens):
        return Reply(CUT_OFF, content, reasoning, finish, None, usage)
    if not content and kind != "stop":
        return Reply(FAILED, None, None, finish, "the response holds no reply", usage)
    if not content and reasoning:  # The server's parser took the whole reply for thinking.
        content, reasoning = reasoning, None
    return Reply(OK, content, reasoning, finish, None, usage)


def kept_reply(status: str, body: bytes, max_tokens: int) -> Reply:
    """What the journal holds for a request."""
    reply = read_reply(load_object(body), max_tokens)
    if status not in REFUSALS or reply.status == status:
        return reply
    if reply.content is None:  # The body is an error's text, not a completion.
        return Reply(status, error=body.decode("utf-8", "replace"))
    return to_cut_prompt(reply)


def to_cut_prompt(reply: Reply) -> Reply:
    """A reply that the journal keeps whole, and that no table uses."""
    read = reply.usage.input_tokens or 0
    error = f"the server read only {read:,} tokens of the prompt. Raise its context length"
    return Reply(TOO_LONG, None, None, reply.finish_reason or "stop", error, reply.usage)


def clean(text: str) -> str:
    """Without lone surrogates, which no database stores."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _usage(usage: dict[str, Any]) -> Usage:
    cached = _object(usage.get("prompt_tokens_details")).get("cached_tokens")
    counts = (
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
        usage.get("prompt_cache_hit_tokens", cached),
        _object(usage.get("completion_tokens_details")).get("reasoning_tokens"),
    )
    return Usage(*(int(n) if isinstance(n, int | float) and 0 <= n < 1e9 else None for n in counts))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str | None:
    if isinstance(value, list):  # Content in parts.
        value = "".join(_text(_object(part).get("text")) or "" for part in value)
    return clean(value.strip()) or None if isinstance(value, str) else None
