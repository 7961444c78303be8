"""What servers send when they do not simply answer, in their own words."""

import re

from aiohttp import web

from tests.fake_server import completion, error


class Disconnect(web.Response):
    """Closes the connection after sending only these bytes."""

    def __init__(self, sent=b""):
        super().__init__(status=500)
        self._sent = sent

    async def prepare(self, request):
        if request.transport:
            request.transport.write(self._sent)
            request.transport.close()
        raise ConnectionResetError


PASSING = {
    "500": lambda: error(500, "The server had an error"),
    "502 page": lambda: web.Response(status=502, text="<html>Bad gateway</html>"),
    "503 queue": lambda: error(503, "server busy, please try again"),
    "504": lambda: web.Response(status=504),
    "429": lambda: error(429, "Rate limit reached", {"retry-after-ms": "5"}),
    "402 for now": lambda: error(402, "In-flight budget exhausted", {"Retry-After": "0"}),
    "200 error": lambda: error(200, "Provider returned error", code=502),
    "200 rate limit": lambda: error(200, "Rate limited upstream", code=429),
    "200 no choices": lambda: web.json_response({"choices": []}),
    "200 page": lambda: web.Response(text="<html>Sign in</html>", content_type="text/html"),
    "200 blanks": lambda: web.Response(text="\n   \n"),
    "abort": lambda: completion("Half of", "abort"),
    "error": lambda: completion("Half of", "error"),
    "no resources": lambda: completion("Half of", "insufficient_system_resource"),
    "network error": lambda: completion("Half of", "network_error"),
    "gateway's stop": lambda: completion("Half of", native_finish_reason="error"),
    "nothing": lambda: completion(None, None),
    "disconnect": Disconnect,
    "cut short": lambda: Disconnect(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"choices"'),
}

# Each with the status that it gives the row.
OF_ONE_ROW = {
    "azure prompt": ("filtered", lambda: error(400, "Filtered", code="content_filter")),
    "azure output": ("filtered", lambda: completion(None, "content_filter")),
    "openrouter moderation": ("filtered", lambda: error(403, "Your input was flagged")),
    "deepseek filter": ("filtered", lambda: error(400, "Content Exists Risk")),
    "refusal": ("filtered", lambda: completion(None, refusal="I cannot help with that.")),
    "xai": ("filtered", lambda: error(403, "Content violates usage guidelines")),
    "glm": ("filtered", lambda: completion("The answer is", "sensitive")),
    "gemini safety": ("filtered", lambda: completion(None, "SAFETY")),
    "recitation": ("filtered", lambda: completion("The answer is", "content_filter: RECITATION")),
    "prohibited": ("filtered", lambda: completion(None, "content_filter: PROHIBITED_CONTENT")),
    "firewall": ("refused", lambda: web.Response(status=403, text="<html>Denied</html>")),
    "unknown finish": ("refused", lambda: completion("The answer is", "OTHER")),
    "gateway's unknown": ("refused", lambda: completion("The", native_finish_reason="OTHER")),
    "no finish": ("refused", lambda: completion("The answer is", None)),
    "openai overflow": ("too_long", lambda: error(400, "No", code="context_length_exceeded")),
    "vllm overflow": (
        "too_long",
        lambda: error(400, "This model's maximum context length is 2048 tokens.", param="messages"),
    ),
    "sglang overflow": (
        "too_long",
        lambda: web.json_response(
            {"message": "The input (9000 tokens) is longer than the model's context length"},
            status=400,
        ),
    ),
    "llama.cpp overflow": (
        "too_long",
        lambda: error(400, "request exceeds the available context size", code=400),
    ),
    "413": ("too_long", lambda: web.Response(status=413)),
    "over the rate limit": ("too_long", lambda: error(429, "Request too large for this model")),
    "unexplained": ("refused", lambda: error(400, "Cannot process this input")),
}

# Each with words of the message that the user gets.
FATAL = {
    "bad key": ("API key", lambda: error(401, "Incorrect API key provided")),
    "no access": ("API key", lambda: error(403, "Forbidden")),
    "unknown model": ("no such model", lambda: error(404, "The model does not exist")),
    "unknown model, 400": ("no such model", lambda: error(400, "x is not a valid model ID")),
    "deepseek model": ("no such model", lambda: error(400, "Model Not Exist")),
    "redirect": ("base_url", lambda: web.Response(status=307, headers={"Location": "/login"})),
    "quota type": ("no credit", lambda: error(429, "Over quota", type="insufficient_quota")),
    "balance": ("no credit", lambda: error(429, "Empty", code="credit_balance_exhausted")),
    "spend limit": ("no credit", lambda: error(429, "No", code="project_spend_limit_exceeded")),
    "proxy": ("proxy refused", lambda: web.Response(status=407)),
    "402": ("no credit", lambda: error(402, "Insufficient Balance")),
    "temperature": (
        "temperature: null",
        lambda: error(400, "Unsupported value", param="temperature", code="unsupported_value"),
    ),
    "unnamed parameter": ("response_format", lambda: error(400, "response_format unavailable")),
    "a day's wait": ("asked to wait", lambda: error(429, "Daily limit", {"Retry-After": "86400"})),
}


# A reply of `text` after thinking, in each way that a server may set the thinking apart.
THINKING = "At first sight the answer is A."
WITH_THINKING = {
    "reasoning": lambda text: completion(text, reasoning=THINKING),
    "reasoning_content": lambda text: completion(text, reasoning_content=THINKING),
    "details": lambda text: completion(text, reasoning_details=[{"text": THINKING}]),
    "inline": lambda text: completion(f"<think>{THINKING}</think>\n{text}"),
    "both": lambda text: completion(f"<think>{THINKING}</think>{text}", reasoning=THINKING),
    "closing tag": lambda text: completion(f"{THINKING}</think>{text}"),
    "unparted": lambda text: completion(None, reasoning=f"{THINKING}</think>{text}"),
    "medgemma": lambda text: completion(f"<unused94>thought\n{THINKING}<unused95>{text}"),
    "gemma": lambda text: completion(f"<|channel>thought\n{THINKING}<channel|>{text}"),
    "gpt-oss": lambda text: completion(f"analysis{THINKING}assistantfinal{text}"),
    "mistral": lambda text: completion(
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": THINKING}]},
            *({"type": "text", "text": part} for part in re.split("(?<= )", text)),
        ]
    ),
}


def refuses_system_role(respond, status=400):
    def refusing(body):
        has_system = body["messages"][0]["role"] == "system"
        return error(status, "System role not supported") if has_system else respond(body)

    return refusing


def refuses_max_tokens(body):
    if "max_tokens" in body:
        message = "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
        return error(400, message, param="max_tokens", code="unsupported_parameter")
    return "fine"
