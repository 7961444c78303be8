"""OpenAI's files and batches endpoints, through its SDK."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any, Final, TypeVar

import aiohttp
import httpx2
import openai

from pipeline.errors import PipelineError
from pipeline.llm.endpoint import connect, failed_response, transport
from pipeline.llm.faults import Action, Judgement, Response, judge
from pipeline.llm.ledger import Ledger
from pipeline.llm.replies import load_object
from pipeline.llm.requests import Request
from pipeline.llm.secrets import without_secrets
from pipeline.llm.settings import Llm
from pipeline.llm.throttle import backoff

ENDPOINT: Final = "/v1/chat/completions"
NO_REQUEST = Request("", "", b"{}", 1, None, "")  # For judging what is not a completion.
_PASSING = (Action.RETRY, Action.SLOW_DOWN, Action.RECONNECT)
_CONNECT_ATTEMPTS = 4

Document = dict[str, Any]
Result = TypeVar("Result")


class BatchApiError(PipelineError):
    def __init__(self, response: Response) -> None:
        self.response = response
        self.judgement: Judgement = judge(response, NO_REQUEST)
        self.is_passing = self.judgement.action in _PASSING
        super().__init__(self.judgement.reply.error)


class BatchApi:
    def __init__(self, llm: Llm, ledger: Ledger) -> None:
        self._llm = llm
        self._ledger = ledger
        url = llm.base_url[0]
        self._client = connect(llm, url, transport(llm, url), is_batch=True)

    async def close(self) -> None:
        await self._client.close()

    async def upload(self, name: str, content: bytes) -> str:
        create = self._client.files.with_raw_response.create
        file = await self._get(partial(create, file=(f"{name}.jsonl", content), purpose="batch"))
        # Azure takes no batch from a file that it is still importing.
        while file.get("status") in ("pending", "running") and not self._ledger.stop_reason:
            await self._ledger.sleep(min(2, self._llm.batch_poll_seconds))
            file = await self.file(file["id"])
        return str(file["id"])

    async def file(self, file_id: str) -> Document:
        return await self._get(partial(self._client.files.with_raw_response.retrieve, file_id))

    async def create(self, file_id: str) -> str:
        """One try only: the server may have made a batch even if this fails."""
        create = partial(
            self._client.batches.with_raw_response.create,
            input_file_id=file_id,
            endpoint=ENDPOINT,
            completion_window="24h",
        )
        return str((await self._document(create, "id"))["id"])

    async def find(self, file_id: str) -> str | None:
        """The id of the batch that was made from this file, if one was."""
        listing = partial(self._client.batches.with_raw_response.list, limit=100)
        page = await self._get(listing, "data")
        while True:
            for batch in page["data"]:
                if batch.get("input_file_id") == file_id:
                    return str(batch["id"])
            if not (page["data"] and page.get("has_more")):
                return None
            page = await self._get(partial(listing, after=page["data"][-1]["id"]), "data")

    async def state(self, batch_id: str) -> Document:
        retrieve = self._client.batches.with_raw_response.retrieve
        return await self._get(partial(retrieve, batch_id), "status")

    async def read_results(self, state: Document, take: Callable[[Document], None]) -> None:
        """Pass on each line of an ended batch's files; some twice, if a download breaks."""

        async def read_file(file_id: str | None) -> int:
            count = 0
            if file_id:
                async for line in self._lines(file_id):
                    result = load_object(without_secrets(self._llm.secrets, line, is_error=False))
                    if "custom_id" not in result:
                        raise _unusable("a file of results is garbled")
                    take(result)
                    count += 1
            return count

        async def read() -> None:
            counts, output = state.get("request_counts") or {}, state.get("output_file_id")
            finished = await read_file(output)
            failed = await read_file(state.get("error_file_id"))
            missing = counts.get("completed", bool(output)) - finished
            # They are paid for, so they must not be taken for failures.
            if missing > 0 and finished + failed != counts.get("total"):
                raise _unusable(f"its output lacks {missing:,} of the finished results")

        await self._retrying(read)

    async def _lines(self, file_id: str) -> AsyncIterator[bytes]:
        # The SDK's iter_lines also splits at separators that JSON allows inside a string.
        rest = b""
        try:
            async with self._client.files.with_streaming_response.content(file_id) as response:
                async for chunk in response.iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in filter(bytes.strip, lines):
                        yield line
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError, TimeoutError) as error:
            raise BatchApiError(failed_response(self._llm, error)) from None
        if rest.strip():
            yield rest

    async def _get(self, call: Callable[[], Awaitable[Any]], field: str = "id") -> Document:
        return await self._retrying(partial(self._document, call, field))

    async def _document(self, call: Callable[[], Awaitable[Any]], field: str) -> Document:
        # Raw, because the SDK makes an empty object of a proxy's error that comes with HTTP 200.
        try:
            body = without_secrets(self._llm.secrets, (await call()).content, is_error=False)
        except openai.APIError as error:
            raise BatchApiError(failed_response(self._llm, error)) from None
        document = load_object(body)
        if document.get("error"):
            raise BatchApiError(Response(200, body))
        if document.get(field) is None:
            raise _unusable(f"the server's response has no `{field}`")
        return document

    async def _retrying(self, operation: Callable[[], Awaitable[Result]]) -> Result:
        attempts = 0
        while True:
            try:
                return await operation()
            except BatchApiError as error:
                attempts += 1
                most = self._llm.max_attempts if error.response.was_sent else _CONNECT_ATTEMPTS
                if not error.is_passing or attempts >= most or self._ledger.stop_reason:
                    raise
                await self._ledger.sleep(backoff(attempts, error.response.retry_after))


def as_response(status: int, document: object) -> Response:
    return Response(status, json.dumps(document).encode())


def _unusable(why: str) -> BatchApiError:
    return BatchApiError(Response(None, why.encode()))
