"""A loopback server that speaks OpenAI's chat API, for tests and benchmarks."""

import asyncio
import inspect
import threading
from collections import Counter

from aiohttp import web


def completion(
    content, finish_reason="stop", usage=(100, 20), model=None, native_finish_reason=None, **message
):
    """`usage` is the tokens read and written, or the whole object."""
    choice = {"finish_reason": finish_reason, "message": {"content": content, **message}}
    body = {"choices": [choice | {"native_finish_reason": native_finish_reason}], "model": model}
    if isinstance(usage, tuple):
        usage = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return web.json_response(body | {"usage": usage})


def error(status, message, headers=None, **fields):
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers=headers)


def last_message(body):
    return body["messages"][-1]["content"]


class FakeServer:
    """`respond(body)` gives a reply's text or a whole response; it may be a coroutine."""

    def __init__(self, respond=last_message, tls=None):
        self._tls = tls
        self.respond = respond
        self.bodies = []
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.models = []  # What /models lists.
        self.app = web.Application(client_max_size=2**28)
        self.app.router.add_post("/{prefix:.*}chat/completions", self._complete)
        self.app.router.add_get("/v1/models", self._list_models)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.01)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(
            web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024, ssl_context=self._tls).start()
        )
        self.url = f"http{'s' * bool(self._tls)}://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def llm(self, **settings):
        """An entry of `llms` for this server."""
        return {"base_url": self.url, "model": "fake", **settings}

    def take(self):
        """The request bodies since the last call."""
        bodies, self.bodies = self.bodies, []
        return bodies

    def repeats(self):
        return sum(count - 1 for count in Counter(map(repr, self.bodies)).values())

    async def _list_models(self, _):
        return web.json_response({"data": self.models})

    async def _complete(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.requests.append(request)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.respond(body)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self.in_flight -= 1
        if isinstance(reply, str):
            read = sum(len(message["content"]) for message in body["messages"])
            return completion(reply, usage=(read // 4, len(reply) // 4))
        return reply
