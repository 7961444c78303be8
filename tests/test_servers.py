"""What servers send, and what a build makes of it."""

import asyncio
import email.utils
import re
import socket
import socketserver
import threading
import time
from collections import Counter
from itertools import pairwise

import aiohttp
import pytest
import yaml
from aiohttp import web

from pipeline.llm import sender, throttle
from pipeline.llm.endpoint import failed_response
from pipeline.llm.faults import Action, Response, judge
from pipeline.llm.requests import Request
from pipeline.llm.secrets import without_secrets
from pipeline.llm.settings import Llm
from pipeline.project import BUILTIN
from tests.asking import numbered
from tests.fake_server import FakeServer, completion, error, last_message
from tests.faults import FATAL, OF_ONE_ROW, PASSING, refuses_max_tokens

NEED_A_SECOND_LOOK = {"no access", "unnamed parameter", "a day's wait"}
KEY = "sk-test-0123456789/abcdefghijklmnop"


def spelled(key):
    """As JSON, a URL and HTML may write it."""
    slashes = ("\\/", "\\\\\\/", "\\u002F", "\\\\u002f", "%2F", "%252f", "&#47;", "&#x2F;", "&sol;")
    every = "".join(f"\\u{ord(character):04x}" for character in key)
    return [every, *(key.replace("/", slash) for slash in slashes)]


@pytest.fixture
def dead_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}/v1"


@pytest.fixture
def waits(monkeypatch):
    """The Retry-After of each wait between tries; none is really waited for."""
    seen = []
    monkeypatch.setattr(sender, "backoff", lambda _, asked=None: seen.append(asked) or 0)
    return seen


def test_only_what_was_set_is_sent(asking, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    asking.use(temperature=None, extra_body={"top_k": 5})
    asking.build()
    messages = [{"role": "user", "content": "question"}]
    assert server.bodies == [{"model": "fake", "messages": messages, "max_tokens": 100, "top_k": 5}]
    assert KEY not in str(dict(server.requests[0].headers))


def test_passing_faults_are_tried_again_and_counted(asking, server):
    unused = dict(PASSING)
    server.respond = lambda body: unused.pop(last_message(body), lambda: "fine")()
    asking.ask(PASSING)
    asking.build()
    assert {reply["content"] for reply in asking.replies().values()} == {"fine"}
    [costs] = asking.query("from costs")
    assert (costs["calls"], costs["failed_calls"]) == (2 * len(PASSING), len(PASSING))
    broken_off = "select dollars from llm_calls where question_id = 'abort' and status = 'failed'"
    assert asking.value(broken_off) == pytest.approx(400e-6)


def test_rows_that_keep_failing_are_shown_and_asked_by_the_next_build(asking, server):
    server.respond = lambda body: PASSING.get(last_message(body), lambda: "fine")()
    asking.use(max_attempts=2)
    asking.ask(["500", "200 page", "abort", "429", "other"])
    assert "4 calls failed for a passing reason" in asking.build(exit_code=3).stderr
    assert Counter(asking.statuses().values()) == {"failed": 4, "ok": 1}
    assert asking.journal("select count(*) from replies") == [(1,)]
    server.take()
    server.respond = last_message
    asking.build()
    assert len(server.take()) == 4
    assert set(asking.statuses().values()) == {"ok"}


def test_a_reply_that_never_comes_is_tried_again(asking, server):
    server.respond = lambda body: asyncio.sleep(600, "late") if len(server.bodies) == 1 else "fine"
    asking.use(timeout=0.5, max_attempts=50)
    asking.build()
    assert asking.replies()["question"]["content"] == "fine"


def test_a_refusal_is_the_rows_outcome_until_it_is_retried(asking, server):
    server.respond = lambda body: OF_ONE_ROW.get(last_message(body), [0, lambda: "fine"])[1]()
    asking.ask([*OF_ONE_ROW, "other"])
    asking.build()
    expected = {name: status for name, (status, _) in OF_ONE_ROW.items()} | {"other": "ok"}
    assert asking.statuses() == expected
    server.take()
    asking.delete_warehouse()
    asking.build()
    assert (asking.statuses(), server.take()) == (expected, [])

    server.respond = last_message
    asking.build("--retry-refused")
    assert sorted(map(last_message, server.take())) == sorted(OF_ONE_ROW)
    assert set(asking.statuses().values()) == {"ok"}


def test_a_retried_refusal_that_fails_is_a_failure(asking, server):
    server.respond = lambda body: OF_ONE_ROW["413"][1]()
    asking.build()
    server.respond = lambda body: PASSING["500"]()
    assert "failed for a passing reason" in asking.build("--retry-refused", exit_code=3).stderr


@pytest.mark.parametrize("fault", ["bad key", *sorted(NEED_A_SECOND_LOOK)])
def test_what_no_retry_can_mend_stops_the_run_with_one_message(asking, server, fault):
    words, make = FATAL[fault]
    server.respond = lambda body: make()
    asking.use(concurrency=2)
    asking.ask(numbered(50))
    shown = asking.build(exit_code=1).stderr
    assert words in shown
    assert shown.count("LLM 'teacher'") == 1
    assert len(server.bodies) <= 5
    assert asking.journal("select count(*) from replies") == [(0,)]


@pytest.mark.parametrize("fault", sorted(FATAL.keys() - NEED_A_SECOND_LOOK))
def test_fatal_errors_are_told_apart(fault):
    words, make = FATAL[fault]
    request = Request("", "", b'{"temperature": 0}', 100, None, "")
    action, reply = judge(Response(make().status, make().body or b""), request)
    assert action is Action.STOP
    assert words in reply.error


def test_a_dead_endpoint_stops_the_run_and_costs_nothing(asking, dead_url):
    asking.use(base_url=dead_url, concurrency=64)
    asking.ask(numbered(500))
    assert "cannot connect" in asking.build(exit_code=1).stderr
    assert asking.value("select dollars_at_most from costs") == 0


def test_an_endpoint_that_hangs_up_stops_the_run_early(asking):
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as rude:
        rude.socket.listen(128)
        threading.Thread(target=rude.serve_forever, args=[0.01], daemon=True).start()
        asking.use(base_url=f"http://127.0.0.1:{rude.server_address[1]}/v1")
        asking.ask(numbered(300))
        shown = asking.build(exit_code=1).stderr
        rude.shutdown()
    assert re.search("never answers|cannot connect", shown)
    assert asking.value("select count(*) from llm_calls where dollars_at_most > 0") < 70


def test_a_request_that_could_not_be_written_is_not_billed():
    llm = Llm(model="m", engine="transformers")
    assert not failed_response(llm, aiohttp.ClientConnectionResetError()).may_be_billed
    assert failed_response(llm, aiohttp.ServerDisconnectedError()).may_be_billed


def test_prompts_that_are_always_dropped_do_not_stop_the_run(asking, server, waits):
    server.respond = lambda body: PASSING["disconnect"]() if "0" in last_message(body) else "OK"
    asking.use(concurrency=1)
    asking.ask(numbered(3))
    assert "3 calls failed for a passing reason" in asking.build(exit_code=3).stderr


def test_a_flagged_account_stops_the_run_and_settles_no_row(asking, server):
    server.respond = lambda body: error(403, "Your account has been flagged and suspended")
    asking.ask(numbered(40))
    assert "suspended" in asking.build(exit_code=1).stderr
    assert asking.journal("select count(*) from replies") == [(0,)]


@pytest.mark.parametrize("fault", ["azure prompt", "deepseek filter", "vllm overflow"])
def test_an_explicit_refusal_needs_no_probe(asking, server, fault):
    server.respond = lambda body: OF_ONE_ROW[fault][1]()
    asking.build()
    assert len(server.bodies) == 1


def test_a_user_name_in_the_address_is_refused_unseen(asking, server):
    asking.use(base_url=server.url.replace("//", "//SECRET@"))
    shown = asking.build(exit_code=1).stderr
    assert "no user name" in shown and "SECRET" not in shown


def test_a_proxy_with_nothing_behind_it_stops_the_run(asking, server):
    server.respond = lambda body: PASSING["502 page"]()
    asking.use(concurrency=4, max_attempts=2)
    asking.ask(numbered(500))
    assert "every request fails" in asking.build(exit_code=1).stderr
    assert len(server.bodies) < 50


def test_a_reply_to_a_silently_cut_prompt_is_not_used(asking, server):
    server.respond = lambda body: completion("A", usage=(512, 1))
    asking.ask(["word " * 400])
    assert "too_long" not in asking.build().stderr
    asking.ask(["word " * 4000, "more " * 4000])
    assert "2 too_long (the server read only 512 tokens" in asking.build().stderr
    assert [reply["content"] for reply in asking.replies().values()] == [None, None]
    bodies = asking.journal("select body from replies where status = 'too_long'")
    assert [b'"content": "A"' in body for (body,) in bodies] == [True, True]


def test_the_cap_is_renamed_aloud_and_the_key_stays(asking, server):
    server.respond = refuses_max_tokens
    asking.ask(numbered(40))
    assert asking.build().stderr.count("sending max_completion_tokens") == 1
    assert [body.get("max_completion_tokens") for body in server.take()].count(100) == 40
    asking.build("--full-refresh")
    assert server.take() == []


@pytest.mark.parametrize(
    ("path", "version", "expected"),
    [
        ("/openai/v1/", None, "/openai/v1/chat/completions"),
        ("/openai/v1", "preview", "/openai/v1/chat/completions?api-version=preview"),
        ("", "2024-10-21", "/openai/deployments/fake/chat/completions?api-version=2024-10-21"),
        ("/openai/deployments/x", "1", "/openai/deployments/x/chat/completions?api-version=1"),
    ],
)
def test_azure_in_both_forms(asking, server, path, version, expected):
    asking.use(base_url=server.url.removesuffix("/v1") + path, api_version=version, api_key=KEY)
    asking.build()
    [request] = server.requests
    assert request.path_qs == expected
    assert KEY in request.headers["api-key" if version else "Authorization"]


def test_the_key_is_in_no_file_and_no_message(asking, server, monkeypatch):
    echoes = {
        "reply": lambda: completion(f"Your key is {KEY}"),
        "too long": lambda: error(400, f"context length exceeded for {KEY}"),
        "escaped": lambda: web.Response(status=500, text=" ".join(spelled(KEY))),
        "fatal": lambda: error(401, f"Incorrect API key provided: {KEY}"),
    }
    server.respond = lambda body: echoes[last_message(body)]()
    monkeypatch.setenv("TEACHER_KEY", KEY)
    asking.use(api_key="{{ env_var('TEACHER_KEY') }}", max_attempts=1)
    asking.ask(list(echoes)[:3])
    shown = asking.build(exit_code=3).output
    asking.ask(echoes)
    shown += asking.build(exit_code=1).output + asking.run("plan").output
    asking.use(api_key="{{ env_var('TEACHER_KEY') }}", base_url="nowhere")
    shown += asking.error("build")
    assert "Incorrect API key provided: ***" in shown
    files = [path.read_bytes() for path in asking.root.rglob("*") if path.is_file()]
    assert not any(KEY[-16:].encode() in each for each in [shown.encode(), *files])


@pytest.mark.parametrize("spelling", spelled(KEY))
def test_a_key_is_hidden_in_any_spelling(spelling):
    assert without_secrets([KEY], f"Bad {spelling}.".encode(), is_error=True) == b"Bad ***."


def test_retry_after_is_read_in_every_form(asking, server, waits):
    in_a_while = email.utils.formatdate(time.time() + 500, usegmt=True)
    headers = [
        {"retry-after-ms": "1500", "Retry-After": "9"},
        {"Retry-After": "7"},
        {"Retry-After": in_a_while},
        {"Retry-After": "soon"},
    ]
    server.respond = lambda body: error(429, "Slow down", headers.pop(0)) if headers else "fine"
    asking.build()
    assert waits == [1.5, 7, pytest.approx(400, abs=100), None]


def test_backoff_doubles_to_a_ceiling_and_obeys_the_server():
    waits = [throttle.backoff(failures) for failures in range(1, 7)]
    assert all(later > 1.5 * earlier for earlier, later in pairwise(waits))
    assert throttle.backoff(10_000) <= 25
    assert 90 <= throttle.backoff(1, retry_after=90) <= 113


def test_the_window_is_filled_and_never_passed(asking, server):
    is_full = asyncio.Event()

    async def respond(body):
        if server.in_flight >= 120:
            is_full.set()
        await asyncio.wait_for(is_full.wait(), 60)
        return "fine"

    server.respond = respond
    asking.use(concurrency=120)
    asking.ask(numbered(300))
    asking.build()
    assert (server.most_in_flight, len(server.bodies)) == (120, 300)


def test_concurrency_adapts_to_429(asking, server):
    server.respond = lambda body: (
        error(429, "Too many at once") if server.in_flight > 4 else asyncio.sleep(0.005, "fine")
    )
    asking.use(concurrency=32)
    asking.ask(numbered(300))
    asking.build()
    assert asking.value("select failed_calls from costs") < 150


def test_a_rate_limit_fails_no_row_while_others_get_through(asking, server, waits):
    def respond(body):
        is_unlucky = last_message(body) == "question 0000" and len(server.bodies) < 60
        return error(429, "Slow down") if is_unlucky else "fine"

    server.respond = respond
    asking.use(concurrency=1, max_attempts=3)
    asking.ask(numbered(60))
    asking.build()
    assert len(waits) > 12


@pytest.mark.parametrize(
    ("limits", "seconds"),
    [
        ({"requests_per_minute": 120}, 0.5),
        ({"tokens_per_minute": 6000}, 2),
        ({"requests_per_minute": 10, "tokens_per_minute": 6000}, 6),
    ],
)
def test_requests_are_spaced_under_the_per_minute_limits(monkeypatch, limits, seconds):
    pace = throttle.Pace(Llm(model="m", engine="transformers", **limits))
    request = Request("", "", b"x" * 400, 100, None, "")
    monkeypatch.setattr(throttle.time, "monotonic", lambda: 50.0)
    assert [pace.delay(request) for _ in range(3)] == pytest.approx([0, seconds, 2 * seconds])


def test_a_build_keeps_to_its_pace(asking, server):
    asking.use(requests_per_minute=1200)
    asking.ask(numbered(11))
    booked = []
    server.respond = lambda body: booked.append(time.monotonic()) or "fine"
    with pytest.MonkeyPatch.context() as patch:
        start, delay = [], throttle.Pace.delay
        patch.setattr(
            throttle.Pace, "delay", lambda *a: start.append(time.monotonic()) or delay(*a)
        )
        asking.build()
    assert max(booked) - start[0] >= 0.49  # A busy machine can only make it longer.


def test_a_fleets_load_follows_speed_and_avoids_the_dead(asking, server, dead_url):
    async def slowly(body):
        while len(server.bodies) + len(slow.bodies) < 100:
            await asyncio.sleep(0.01)
        return "fine"

    with FakeServer(slowly) as slow, FakeServer(lambda body: PASSING["500"]()) as broken:
        asking.use(base_url=[dead_url, slow.url, server.url, broken.url], concurrency=8)
        asking.use(**asking.target["llms"]["teacher"], max_attempts=50)
        asking.ask(numbered(100))
        asking.build()
    assert 1 <= len(slow.bodies) <= 8
    assert len(server.bodies) + len(slow.bodies) == 100
    assert asking.value("select failed_calls from costs") == len(broken.bodies)


@pytest.mark.parametrize("status", [404, 405])
def test_a_fleet_stops_only_when_no_server_has_the_model(asking, server, status):
    with FakeServer(lambda body: error(status, "The endpoint is offline")) as offline:
        asking.use(base_url=[offline.url, server.url], concurrency=2)
        asking.ask(numbered(100))
        asking.build()
        assert len(offline.bodies) < 50 < len(server.bodies) == 100
        server.respond = offline.respond
        asking.ask(["another"])
        assert "no such model" in asking.build(exit_code=1).stderr


def test_another_key_or_price_costs_no_call(asking, server):
    asking.build()
    asking.use(api_key=KEY, concurrency=3, price={"input": 4, "output": 20})
    asking.build("--full-refresh")
    assert len(server.bodies) == 1


def test_the_docs_give_valid_profiles_and_every_setting():
    page = (BUILTIN / "docs" / "servers.md").read_text()
    for block in re.findall(r"```yaml\n(.*?)```", page, re.S):
        assert [Llm(**entry) for entry in yaml.safe_load(block).values()]
    assert [name for name in Llm.model_fields if f"`{name}`" not in page] == []
