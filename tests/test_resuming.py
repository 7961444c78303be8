"""However a run stops or its input changes, no reply is lost or paid for twice."""

import asyncio
import shutil
import signal
import threading
from types import SimpleNamespace

import duckdb
import pytest

from pipeline.llm import drain, journal
from tests.asking import numbered, wait_until
from tests.fake_server import last_message
from tests.faults import FATAL


@pytest.fixture
def gate(asking, server):
    """Of 30 requests, 10 are answered; then 4 stay in flight until the gate is set."""
    opened = threading.Event()

    async def respond(body):
        is_held = len(server.bodies) > 10
        while is_held and not opened.is_set():
            await asyncio.sleep(0.01)
        return last_message(body)

    server.respond = respond
    asking.use(concurrency=4)
    asking.ask(numbered(30))
    yield opened
    opened.set()


@pytest.fixture
def draining(asking, server, gate):
    """A build in a process of its own, waiting at the gate."""
    with asking.start_build() as process:
        wait_until(lambda: len(server.bodies) == 14 or process.poll() is not None)
        yield process
        process.kill()


def read_until(process, words):
    assert any(words in line for line in process.stderr)


def asked(server):
    return sorted(map(last_message, server.take()))


def test_after_a_kill_only_what_was_in_flight_is_sent_again(asking, server, gate, draining):
    draining.kill()
    draining.wait()
    assert "20 calls not sent" in asking.build("--offline").stderr
    assert sorted(asking.statuses().values()) == ["ok"] * 10 + ["pending"] * 20
    assert asking.value("select calls_of_unknown_cost from costs") == 4
    assert len(server.bodies) == 14
    gate.set()
    asking.build()
    assert (len(server.bodies), server.repeats()) == (34, 4)


def test_others_may_read_but_not_build_during_a_drain(asking, server, gate, draining):
    assert asking.value("select 1") == 1
    assert " 20 " in asking.run("plan", "--select", "answers").stdout
    assert "Another build" in asking.build(exit_code=1).stderr
    with duckdb.connect(asking.root / "target/test.duckdb"):
        gate.set()
        read_until(draining, "is open in another program")
    assert draining.wait() == 0
    assert asked(server) == numbered(30)


@pytest.mark.parametrize("fault", [None, "bad key"])
def test_a_client_left_open_costs_nothing_and_hides_no_error(asking, server, gate, fault):
    asking.configure(lock_timeout=600 if fault else 0)
    with asking.start_build() as process:
        wait_until(lambda: len(server.bodies) == 14)
        with duckdb.connect(asking.root / "target/test.duckdb"):
            if fault:
                server.respond = lambda body: FATAL[fault][1]()
            gate.set()
            shown = process.communicate()[1]
    assert ("API key" if fault else "Close it and run the same command") in shown
    server.respond = last_message
    asking.build()
    assert asking.value("select calls - failed_calls from costs") == 30


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_sends_no_more_and_keeps_what_arrives(asking, server, gate, monkeypatch, number):
    stop = drain.Ledger.stop
    monkeypatch.setattr(drain.Ledger, "stop", lambda *arguments: stop(*arguments) or gate.set())
    monkeypatch.setattr(drain, "GRACE_SECONDS", 600)
    interrupt_at_the_gate(server, number)
    assert "Run the same command to go on" in asking.build(exit_code=130).stderr
    assert asking.value("select calls - failed_calls from costs") == len(server.bodies) == 14
    asking.build()
    assert asked(server) == numbered(30)


def test_ctrl_c_does_not_wait_for_slow_replies(asking, server, gate):
    interrupt_at_the_gate(server, signal.SIGINT)
    asking.build(exit_code=130)
    assert asking.journal("select count(*) from replies") == [(10,)]


def interrupt_at_the_gate(server, number):
    respond = server.respond

    def interrupting(body):
        if len(server.bodies) == 14:
            signal.raise_signal(number)
        return respond(body)

    server.respond = interrupting


def test_a_full_disk_stops_the_sending(asking, server):
    asking.use(concurrency=2)
    asking.ask(numbered(30))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, "SPACE_CHECK_SECONDS", -1)
        usage = lambda path: SimpleNamespace(free=2**40 * (len(server.bodies) < 10))  # noqa: E731
        patch.setattr(shutil, "disk_usage", usage)
        assert "Free some space" in asking.build(exit_code=3).stderr
    assert len(server.bodies) <= 11
    asking.build()
    assert asked(server) == numbered(30)


def test_a_journal_that_cannot_grow_stops_the_sending(asking, server):
    open_journal = journal.Journal.__init__

    def with_little_room(self, path):
        open_journal(self, path)
        self.read("pragma max_page_count = 40")

    server.respond = lambda body: "long " * 2000
    asking.use(concurrency=2)
    asking.ask(numbered(30))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal.Journal, "__init__", with_little_room)
        assert "Free some space" in asking.build(exit_code=3).stderr
    assert len(server.bodies) < 20
    asking.build()
    assert server.repeats() <= 2


def test_a_row_added_anywhere_costs_only_its_own_call(asking, server):
    asking.ask(numbered(10))
    asking.build()
    server.take()
    asking.ask(["top", *reversed(numbered(10)), "top", "bottom"])
    asking.build()
    assert asked(server) == ["bottom", "top"]


def test_offline_needs_no_key(asking, server):
    asking.build()
    asking.delete_warehouse()
    asking.use(api_key="{{ env_var('A_KEY_THAT_IS_NOT_SET') }}")
    assert "--offline" in asking.build(exit_code=1).stderr
    asking.build("--offline")
    assert (asking.statuses(), len(server.bodies)) == ({"question": "ok"}, 1)


def test_prompts_that_vary_between_passes_are_an_error(asking):
    asking.write("models/answers.sql", "select llm('default', uuid()::varchar) as reply")
    assert "prompts differ" in asking.build(exit_code=1).stderr
