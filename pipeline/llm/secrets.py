"""Servers echo keys, and the journal and messages must not hold one."""

import re
from functools import cache
from html.entities import codepoint2name

_SHORTEST_IN_AN_ERROR = 5
_SHORTEST_IN_A_REPLY = 20  # A shorter key, such as "none", may be a word of the reply.


def without_secrets(secrets: list[str], body: bytes, is_error: bool) -> bytes:
    is_error = is_error or b'"choices"' not in body
    for secret in secrets:
        if len(secret) >= (_SHORTEST_IN_AN_ERROR if is_error else _SHORTEST_IN_A_REPLY):
            body = _spellings(secret).sub(b"***", body)
    return body


@cache
def _spellings(secret: str) -> re.Pattern[bytes]:
    """Each character as it is, or escaped for JSON, a URL or HTML, also more than once."""

    def spellings(character: str) -> str:
        code = ord(character)
        name = codepoint2name.get(code, "[a-z]+")
        escaped = rf"\\{{1,8}}(?:u00|x){code:02x}|%(?:25)*{code:02x}"
        entity = f"(?:&|\\\\+u0026)(?:amp;)*(?:#0*{code}|#x0*{code:x}|{name});"
        slashes = "" if character.isalnum() else r"\\{0,8}"
        return f"(?:(?i:{escaped}|{entity})|{slashes}{re.escape(character)})"

    first = re.escape(secret[0])
    return re.compile(rf"(?=[{first}\\%&]){''.join(map(spellings, secret))}".encode())
