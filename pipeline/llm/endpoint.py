"""Servers that speak OpenAI's chat API, through its SDK: one address or a fleet."""

import email.utils
import re
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import aiohttp
import httpx2
import openai

from pipeline import network
from pipeline.llm.faults import NOT_SERVED, Response
from pipeline.llm.secrets import without_secrets
from pipeline.llm.settings import Llm, root_of

_CONNECT_SECONDS = 5
_LONGEST_REST = 30
_UNSENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientConnectionResetError,
    aiohttp.InvalidURL,
)
_OPENAI = re.compile(r"(.+\.)?api\.openai\.com")


def transport(llm: Llm, url: str) -> httpx2.AsyncClient:
    return openai.DefaultAioHttpClient(
        limits=httpx2.Limits(max_connections=llm.concurrency + 1, keepalive_expiry=2),
        timeout=httpx2.Timeout(llm.timeout, connect=_CONNECT_SECONDS),
        **network.client_settings(url),
    )


class _Client(openai.AsyncOpenAI):
    own_headers: dict[str, str]

    @property
    def default_headers(self) -> dict[str, Any]:
        """The SDK adds OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like, whoever the server is."""
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        headers["User-Agent"] = network.user_agent()
        given = super().default_headers if _OPENAI.fullmatch(self.base_url.host) else headers
        replaced = set(map(str.lower, self.own_headers))
        return {k: v for k, v in given.items() if k.lower() not in replaced} | self.own_headers


def connect(
    llm: Llm, url: str, http: httpx2.AsyncClient, is_batch: bool = False
) -> openai.AsyncOpenAI:
    url = root_of(url)
    if llm.api_version and not url.endswith("/openai/v1"):
        resource, _, deployment = url.partition("/deployments/")
        url = resource if deployment else f"{resource.removesuffix('/openai')}/openai"
        if not is_batch:  # Files and batches belong to the resource.
            url += f"/deployments/{deployment or quote(llm.model, safe='')}"
    client = _Client(
        base_url=url,
        api_key=llm.key,
        max_retries=0,
        timeout=http.timeout,
        http_client=http,
        default_query={"api-version": llm.api_version} if llm.api_version else None,
    )
    client.own_headers = llm.all_headers
    return client


def failed_response(llm: Llm, error: Exception) -> Response:
    if isinstance(error, openai.APIStatusError):
        return _received(llm, error.response)
    text = without_secrets(llm.secrets, network.explained(error).encode("utf-8", "replace"), True)
    causes = network.causes(error)
    if any(
        isinstance(each, aiohttp.ClientHttpProxyError) and each.status == 407 for each in causes
    ):
        return Response(407, text, was_sent=False)
    return Response(None, text, was_sent=not any(map(_shows_unsent, causes)))


def _received(llm: Llm, response: httpx2.Response) -> Response:
    body = without_secrets(llm.secrets, response.content, is_error=not response.is_success)
    if response.is_success:
        return Response(200, body)
    return Response(response.status_code, body, _retry_after(response.headers))


def _shows_unsent(error: BaseException) -> bool:
    """Whether connecting or writing failed, so that the server has no whole request."""
    if isinstance(error, aiohttp.ClientOSError) and "Can not write request body" in str(error):
        return True
    if isinstance(error, _UNSENT):
        return True
    # A proxy that hangs up or stays silent fails with the errors of a server that does.
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "aiohttp.connector" for frame, _ in frames)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    with suppress(ValueError):
        moment = email.utils.parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, moment.timestamp() - time.time())
    return None


def _allow_sockets(count: int) -> None:
    """The usual limit on open files, 256 or 1,024, is lower than a large window."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = soft + count if hard == resource.RLIM_INFINITY else min(soft + count, hard)
        if 0 <= soft < 4 * count:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class _Server:
    """Has the address and headers ready: the SDK's `post` works them out at twice the cost."""

    def __init__(self, llm: Llm, url: str) -> None:
        self._llm = llm
        self.http = transport(llm, url)
        client = connect(llm, url, self.http)
        headers = {
            name: value
            for name, value in client.default_headers.items()
            if isinstance(value, str) and not name.startswith("X-Stainless")
        }
        self._url = httpx2.URL(f"{client.base_url}chat/completions").copy_merge_params(
            {name: str(value) for name, value in client.default_query.items()}
        )
        self._headers = httpx2.Headers(self.http.headers)
        self._headers.update(headers)
        self.in_flight = 0
        self.failures = 0  # In a row.
        self.rests_until = 0.0

    async def post(self, body: bytes) -> Response:
        request = httpx2.Request("POST", self._url, headers=self._headers, content=body)
        try:
            return _received(self._llm, await self.http.send(request))
        except Exception as error:  # Each layer under the client has error types of its own.
            return failed_response(self._llm, error)


class Fleet:
    """Each request goes to the server with the fewest in flight, so load follows speed."""

    def __init__(self, llm: Llm) -> None:
        self._servers = [_Server(llm, url) for url in llm.base_url]
        self._turn = 0
        _allow_sockets(llm.concurrency * len(self._servers))

    async def send(self, body: bytes) -> Response:
        """A server that cannot be reached, or lacks the model, passes the request to the next."""
        untried = list(self._servers)
        refusal = None
        while True:
            server = self._choose(untried)
            untried.remove(server)
            response = await self._send_to(server, body)
            if response.http_status in NOT_SERVED:
                refusal = response
            elif response.was_sent:
                return response
            if not untried:
                return refusal or response

    async def _send_to(self, server: _Server, body: bytes) -> Response:
        server.in_flight += 1
        try:
            response = await server.post(body)
        finally:
            server.in_flight -= 1
        now, status = time.monotonic(), response.http_status
        if status and status < 500 and status not in (429, *NOT_SERVED):
            server.failures, server.rests_until = 0, 0.0
        elif server.rests_until <= now:
            # A server that fails fast has nothing in flight, and would draw all the load.
            server.failures += 1
            server.rests_until = now + min(_LONGEST_REST, 0.1 * 2 ** min(server.failures, 10))
        return response

    async def close(self) -> None:
        for server in self._servers:
            await server.http.aclose()

    def _choose(self, servers: list[_Server]) -> _Server:
        now = time.monotonic()
        self._turn += 1
        start = self._turn % len(servers)
        rotated = servers[start:] + servers[:start]
        if awake := [server for server in rotated if server.rests_until <= now]:
            return min(awake, key=lambda server: server.in_flight)
        return min(rotated, key=lambda server: (server.failures, server.in_flight))
