"""Deciding what a server's response means for the run."""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import Any, NamedTuple

from pipeline.llm import replies
from pipeline.llm.replies import Reply, clean, load_object, read_reply
from pipeline.llm.requests import Request

_NO_MONEY = re.compile(
    "insufficient_quota|credit_balance|spend_limit|billing_|insufficient_balance"
)
_FILTER = re.compile(
    "content.?filter|content.management.policy|content_policy|moderation_blocked"
    "|responsibleai|content exists risk"
)
_MAYBE_FILTER = re.compile(  # Said of accounts too.
    "content.policy|moderation|flagged|violat|guideline|safety|prohibited|inappropriate|sensitive"
    "|data_?inspection"
)
_AT_THE_CAP = re.compile("(max_tokens|output limit).{0,40}(was|been) reached")
_NO_SYSTEM = re.compile(
    "(system|developer)\\W.{0,40}(not (supported|enabled|allowed)|unsupported)"
    "|(not support|unsupported|invalid role|unknown role).{0,40}\\Wsystem"
    "|roles must alternate|only (supports? )?.?user.? and .?assistant"
)
_NO_FORMAT = re.compile("response.?format|schema|structured.output|grammar")
_OVERFLOW = re.compile(
    "context.(length|window|size|limit)|maximum (context|model length|allowed length)"
    "|max.model.len|(prompt|input|message|request)s?\\b.{0,40}too (long|large)|too many tokens"
    "|max_new_tokens.{0,5} must be <="
)
_NO_MODEL = re.compile(
    "model_not_found|deploymentnotfound|(invalid|unknown|not a valid) model"
    "|model\\b.{0,80}(not exist|not found)"
)
_BAD_KEY = re.compile(
    "invalid_api_key|(incorrect|invalid) api.key|api.key.{0,10}(invalid|not valid)"
)
NOT_SERVED = (404, 405)
_WINDOW_STEP = 512  # Context lengths are multiples of this.
_MOST_CHARACTERS_PER_TOKEN = 6.5


class Action(Enum):
    KEEP = auto()  # The reply, or this request's own refusal, goes into the journal.
    RETRY = auto()
    SLOW_DOWN = auto()
    RECONNECT = auto()  # The request never left.
    RENAME_CAP = auto()  # The server wants max_completion_tokens.
    FOLD_SYSTEM = auto()  # The model's chat template has no system role.
    DROP_FORMAT = auto()  # The server takes no JSON Schema, or not this one.
    EXAMINE = auto()  # Refused, and it is unclear whether the prompt or the settings are why.
    QUEUE_FULL = auto()  # The account has too many tokens in open batches.
    STOP = auto()


# The same request is sent in another form.
REWORDINGS = (Action.RENAME_CAP, Action.FOLD_SYSTEM, Action.DROP_FORMAT)


class Response(NamedTuple):
    http_status: int | None  # None: no response came, and `body` says why.
    body: bytes
    retry_after: float | None = None
    was_sent: bool = True

    @property
    def may_be_billed(self) -> bool:
        # A gateway that stops waiting (504, 524) does not stop the model behind it.
        is_at_the_cap = self.http_status == 400 and _AT_THE_CAP.search(repr(self.body))
        return self.was_sent and (self.http_status in (None, 200, 504, 524) or bool(is_at_the_cap))


class Judgement(NamedTuple):
    action: Action
    reply: Reply


def judge(
    response: Response, request: Request, normal_ends: Collection[str | None] = ()
) -> Judgement:
    status = response.http_status
    if status is None:
        action = Action.RETRY if response.was_sent else Action.RECONNECT
        return Judgement(action, Reply(replies.FAILED, error=_excerpt(response.body.decode())))

    document = load_object(response.body)
    reply = read_reply(document, request.max_tokens, len(request.body), normal_ends)
    if status == 200 and not document.get("error"):
        if reply.content is not None and _was_prompt_cut(request, reply.usage.input_tokens or 0):
            reply = replies.to_cut_prompt(reply)
        return Judgement(Action.RETRY if reply.status == replies.FAILED else Action.KEEP, reply)

    error = document.get("error") or document or _first_of_list(response.body)
    error = error if isinstance(error, dict) else {"message": error}
    if status == 200 and str(error.get("code")).isdecimal():  # A proxy's wrapped error.
        status = int(error["code"])
    said = error.get("message") or error.get("detail") or response.body.decode("utf-8", "replace")
    action, outcome, meaning = _classify(status, error, str(said), response, request)
    message = f"{meaning} (HTTP {status}: {_excerpt(str(said))})"
    return Judgement(action, replies.without_completion(outcome, message, reply.usage))


def _first_of_list(body: bytes) -> object:
    """Gemini wraps its error in a list."""
    return load_object(body.strip().removeprefix(b"[").removesuffix(b"]")).get("error") or {}


def _was_prompt_cut(request: Request, tokens_read: int) -> bool:
    """Ollama cuts a prompt to its window and answers: only the count of tokens shows it."""
    if not tokens_read or tokens_read % _WINDOW_STEP:
        return False
    characters = sum(len(each["content"]) for each in load_object(request.body)["messages"])
    return characters > _MOST_CHARACTERS_PER_TOKEN * tokens_read


def _classify(
    status: int, error: dict[str, Any], said: str, response: Response, request: Request
) -> tuple[Action, str, str]:
    codes = f"{error.get('code')} {error.get('type')}".lower()
    text = f"{codes} {said[:2000]}".lower()
    is_rejected = status in (200, 400, 403, 413, 422)
    parameter = error.get("param")

    if _NO_MONEY.search(codes) or (status == 402 and response.retry_after is None):
        return Action.STOP, replies.FAILED, "the account has no credit left"
    if status == 429 and "request too large" in text:
        return Action.KEEP, replies.TOO_LONG, "the request is larger than the rate limit"
    if status in (402, 429):
        return Action.SLOW_DOWN, replies.FAILED, "rate limit"
    if status == 407:
        return Action.STOP, replies.FAILED, "the proxy refused the connection. Check HTTPS_PROXY"
    if is_rejected and _AT_THE_CAP.search(text):
        return Action.KEEP, replies.CUT_OFF, "the reply did not fit max_tokens"
    if status != 401 and _NO_SYSTEM.search(text) and request.has_system_turn:
        return Action.FOLD_SYSTEM, replies.FAILED, "the server refused the system role"
    if status != 401 and _NO_FORMAT.search(f"{text} {parameter}") and request.has_schema:
        return Action.DROP_FORMAT, replies.FAILED, "the server refused response_format"
    if is_rejected and _FILTER.search(text):
        return Action.KEEP, replies.FILTERED, "a content filter refused the prompt"
    if status == 413 or (is_rejected and _OVERFLOW.search(text)):
        action = Action.EXAMINE if request.max_tokens >= _WINDOW_STEP else Action.KEEP
        return action, replies.TOO_LONG, "the prompt and max_tokens do not fit the context"
    is_bad_key = is_rejected and _BAD_KEY.search(text)
    if is_rejected and not is_bad_key and _MAYBE_FILTER.search(text):
        return Action.EXAMINE, replies.FILTERED, "the server flagged the request"
    if status == 401 or is_bad_key:
        return Action.STOP, replies.FAILED, "the server refused the API key. Check api_key"
    if status in NOT_SERVED or 300 <= status < 400 or (is_rejected and _NO_MODEL.search(text)):
        return Action.STOP, replies.FAILED, "no such model or address. Check model and base_url"
    if status == 403:  # A firewall may answer so to a single prompt.
        return Action.EXAMINE, replies.REFUSED, "the server refused the request or the API key"
    if status in (200, 408, 409, 425, 499) or status >= 500:
        return Action.RETRY, replies.FAILED, "server error"
    if "max_completion_tokens" in text and re.search("support|instead", text):
        return Action.RENAME_CAP, replies.FAILED, "the server refused max_tokens"
    if (
        isinstance(parameter, str)
        and parameter != "messages"
        and parameter in load_object(request.body)
    ):
        hint = ". Set `temperature: null` on this LLM to send none" * (parameter == "temperature")
        return Action.STOP, replies.FAILED, f"the server refused the parameter {parameter}{hint}"
    return Action.EXAMINE, replies.REFUSED, "the server refused the request"


def _excerpt(text: str) -> str:
    return clean(" ".join(text[:2000].split())[:400]) or "no message"
