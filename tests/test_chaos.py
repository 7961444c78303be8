"""The whole pipeline, with faults in a third of the requests and kills at random moments.

CHAOS_SEED and CHAOS_KILLS choose another run, or a longer one.
"""

import asyncio
import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack, closing

import duckdb
import pytest
from aiohttp import web

from pipeline.llm.journal import Journal
from tests.fake_batches import FakeBatchServer
from tests.fake_server import FakeServer, last_message
from tests.fake_teacher import stage_of
from tests.faults import FATAL, OF_ONE_ROW, PASSING, WITH_THINKING, refuses_system_role
from tests.study import Study, chance

SEED = int(os.environ.get("CHAOS_SEED", "1"))
KILLS = int(os.environ.get("CHAOS_KILLS", "3"))
CONCURRENCY = 4
ROW_FAULTS = [make for name, (_, make) in OF_ONE_ROW.items() if name not in ("413", "firewall")]
USAGES = [  # The same bill, in each way of reporting it.
    {"completion_tokens": 70},
    {"completion_tokens": 20, "total_tokens": 170},
    {"completion_tokens": 20, "completion_tokens_details": {"reasoning_tokens": 50}},
]
IMPATIENT_BUILD = """
import pipeline.cli, pipeline.llm.throttle
pipeline.llm.throttle.FIRST_BACKOFF = 0
pipeline.cli.main()
"""


class Weather:
    """Stands between the servers and the teacher, and counts the replies that would be billed."""

    def __init__(self, study, faults=()):
        self._study = study
        self._faults = list(faults)
        self.random = random.Random(SEED)
        self.paid = Counter()
        self.originals = {}  # By their text, which a folded system turn leaves the same.
        self.stages = set()
        self.fault_count = 0
        self.fatal = None
        self.on_request = lambda: None

    def fault(self):
        self.on_request()
        if self._faults and self.random.random() < 1 / 3:
            self.fault_count += 1
            return PASSING[self._faults[self.fault_count % len(self._faults)]]()
        return None

    def intercept(self, step):
        fault = self.fault()
        is_refusal = fault is not None and 400 <= fault.status < 500
        return None if step == "created" and is_refusal else fault

    async def respond(self, body):
        if self.fatal:
            return FATAL[self.fatal][1]()
        if (fault := self.fault()) is not None:
            return fault
        if last_message(body).endswith("Reply with the word OK."):
            return "OK"
        await asyncio.sleep(self.random.random() / 500)
        text = "\n\n".join(turn["content"] for turn in body["messages"])
        body = self.originals.setdefault((text, body["max_tokens"]), body)
        is_refused = chance(body) >= 100 - len(ROW_FAULTS)
        reply = ROW_FAULTS[99 - chance(body)]() if is_refused else self._study.respond(body)
        if isinstance(reply, str):
            reply = self.random.choice([*WITH_THINKING.values()])(reply)
            document = json.loads(reply.body)
            document["usage"] = {"prompt_tokens": 100} | self.random.choice(USAGES)
            reply = web.json_response(document)
        self.paid[json.dumps(body, sort_keys=True)] += reply.status == 200
        self.stages.add(stage_of(body))
        return reply


def make_study(root):
    return Study(root, questions=40, traced=20)


def tables(study):
    with duckdb.connect(study.root / "target/test.duckdb", read_only=True) as warehouse:
        names = {name for (name,) in warehouse.sql("show tables").fetchall()}
        return {
            name: sorted(warehouse.sql(f"select t::varchar from {name} as t").fetchall())
            for name in names - {"llm_calls", "costs"}
        }


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("clean"))
    weather = Weather(study)
    with FakeServer(weather.respond) as server:
        study.use(server.llm())
        study.build()
    assert weather.stages >= {"extract", "link", "prune", "generate", "verify", "trace"}
    assert study.value("select count(*) from medreason") > 0
    return study, weather


def copy_pins(source, study):
    """So that no restart has to load the embedding model."""
    path = study.root / "journal/journal.sqlite"
    Journal(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("attach ? as clean", [str(source.root / "journal/journal.sqlite")])
        db.execute("insert into pins select * from clean.pins")


def build(study, weather, kill_after=None):
    """Killed a random moment after that many requests, if it gets that far."""
    command = [sys.executable, "-c", IMPATIENT_BUILD, "build", "--project-dir", study.root]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:
        seen = Counter()
        delay = weather.random.choice([0, 0.002, 0.02, 0.2]) * weather.random.random()

        def count():
            seen["requests"] += 1
            if seen["requests"] == kill_after:
                threading.Timer(delay, process.kill).start()

        weather.on_request = count
        shown = process.communicate()[1]
    assert "Traceback" not in shown, shown
    return process.returncode, shown


@pytest.mark.parametrize(
    ("mode", "fatal"), [("direct", "bad key"), ("fleet", "unknown model"), ("batch", "quota type")]
)
def test_faults_and_kills_change_no_table(clean, tmp_path, mode, fatal):
    reference, calm = clean
    paid_when_clean = calm.paid
    study = make_study(tmp_path)
    copy_pins(reference, study)
    # A line of a batch has no headers, and this fault is passing only by its header.
    weather = Weather(study, [f for f in PASSING if mode != "batch" or f != "402 for now"])
    weather.originals = dict(calm.originals)

    with ExitStack() as stack:
        server = stack.enter_context(FakeBatchServer())
        second = stack.enter_context(FakeServer(weather.respond))
        dead = stack.enter_context(socket.socket())
        dead.bind(("127.0.0.1", 0))
        server.respond = (
            weather.respond if mode == "fleet" else refuses_system_role(weather.respond)
        )
        server.intercept = weather.intercept
        server.end = lambda lines: weather.random.choice(
            [("completed", len(lines))] * 2 + [("expired", len(lines) * 2 // 3)]
        )
        fleet = [f"http://127.0.0.1:{dead.getsockname()[1]}/v1", server.url, second.url]
        settings = {
            "direct": {},
            "fleet": {"base_url": fleet},
            "batch": {"batch": True, "batch_poll_seconds": 0.01},
        }[mode]
        study.use(server.llm(concurrency=CONCURRENCY, max_attempts=30, **settings))

        # The first kill leaves work for the build that meets the fatal error.
        share = len(paid_when_clean) * 3 // (2 * max(KILLS, 3))
        for number in range(KILLS):
            status, shown = build(study, weather, weather.random.randint(1, share))
            assert status in (0, -9), shown
            if number == 0:
                weather.fatal = fatal
                status, shown = build(study, weather)
                assert (status, FATAL[fatal][0] in shown) == (1, True), shown
                weather.fatal = None
            if number == 1:
                second.__exit__()
        status, shown = build(study, weather)
        assert status == 0, shown

    assert "in_progress" not in {batch["status"] for batch in server.batches.values()}
    assert tables(study) == tables(reference)
    assert weather.paid.keys() == paid_when_clean.keys()
    assert weather.fault_count > len(weather.paid) / 3
    in_flight = study.value("select count(*) from llm_calls where status = 'sent'")
    assert in_flight <= (0 if mode == "batch" else KILLS * CONCURRENCY)
    assert sum(count - 1 for count in weather.paid.values() if count) <= in_flight
