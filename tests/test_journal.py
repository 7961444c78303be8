"""A journal is what a user paid for: every later release must open it and find its replies."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pipeline.errors import PipelineError
from pipeline.llm import journal
from pipeline.llm.journal import MIGRATIONS, Journal
from pipeline.llm.requests import request_body, request_key
from pipeline.llm.settings import Llm
from tests.fake_server import completion

# Never edit these: add one for each new format.
RELEASED = sorted((Path(__file__).parent / "fixtures").glob("journal_format_*.sql"))


def restore(dump, path):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(dump.read_text())
    return path


def shape(path):
    with closing(sqlite3.connect(path)) as db:
        names = db.execute("select name from sqlite_schema").fetchall()
        columns = {name: db.execute(f"pragma table_info({name})").fetchall() for (name,) in names}
        return db.execute("pragma user_version").fetchone()[0], columns


@pytest.fixture
def path(tmp_path):
    return restore(RELEASED[0], tmp_path / "journal.sqlite")


def test_request_keys_never_change():
    llm = Llm(model="m", base_url="http://127.0.0.1/v1", extra_body={"top_p": 0.9, "seed": 1})
    body = request_body(llm, [{"role": "user", "content": "Fièvre?"}], 100, 0, 2)
    assert body == (
        b'{"max_tokens":100,"messages":[{"content":"Fi\\u00e8vre?","role":"user"}],'
        b'"model":"m","seed":3,"temperature":0.0,"top_p":0.9}'
    )
    assert request_key(body, "v2", 2) == "ba43de3d5ab246143580e6ff36a8d6d5"


def test_every_format_has_a_fixture():
    assert len(RELEASED) == len(MIGRATIONS)


@pytest.mark.parametrize("dump", RELEASED, ids=lambda dump: dump.stem)
def test_a_released_journal_gives_its_replies_with_no_call(asking, server, tmp_path, dump):
    path = restore(dump, asking.root / "journal/journal.sqlite")
    asking.ask(["answered", "cut off", "filtered", "too long", "in a batch"])
    asking.build("--offline")
    assert {prompt: (r["status"], r["content"]) for prompt, r in asking.replies().items()} == {
        "answered": ("ok", "Fièvre"),
        "cut off": ("cut_off", "Half"),
        "filtered": ("filtered", None),
        "too long": ("too_long", None),
        "in a batch": ("pending", None),
    }
    assert asking.value("select dollars from costs") == pytest.approx(1200e-6)
    with closing(Journal(path)) as opened, closing(Journal(tmp_path / "new.sqlite")) as new:
        [batch] = opened.open_batches()
        assert (batch.batch_id, len(opened.open_calls(batch))) == ("batch-0", 1)
        assert opened.pinned("links", ["fever"], None) == [[7, 0.5]]
        assert shape(path) == shape(new.path)


def test_format_1_is_read_again_as_it_is_migrated(asking, server):
    path = restore(RELEASED[0], asking.root / "journal/journal.sqlite")
    with closing(sqlite3.connect(path)) as db, db:
        for old, new in (
            ('"length"', '"network_error"'),
            ('"completion_tokens": 20', '"completion_tokens": 20, "total_tokens": 200'),
            ('{"choices"', '{"model": "fake-june", "choices"'),
        ):
            db.execute("update replies set body = cast(replace(body, ?, ?) as blob)", (old, new))
        db.execute("update batches set ended_as = 'expired'")
    asking.ask(["answered", "cut off"])
    server.respond = lambda body: completion("Whole", model="fake-july")
    assert "earlier ones fake-june" in asking.build(exit_code=1).stderr
    assert asking.column("select output_tokens from llm_calls where call_id < 4") == [100] * 3
    server.respond = lambda body: completion("Whole", model="fake-june")
    asking.build("--retry-refused")
    assert [reply["content"] for reply in asking.replies().values()] == ["Fièvre", "Whole"]
    assert b"Half" in asking.journal("select body from set_aside where call_id = 2")[0][0]


def test_every_key_can_be_made_again_from_the_journal(asking):
    asking.use(revision="tuned")
    asking.build()
    [(key, *parts)] = asking.journal("select request_key, body, revision, sample from requests")
    assert request_key(*parts) == key


def test_migrations_run_once_and_in_order(path, monkeypatch):
    later = ["alter table replies add note", "update replies set note = coalesce(note, 0) + 1"]
    monkeypatch.setattr(journal, "MIGRATIONS", MIGRATIONS + later)
    for _ in range(2):
        with closing(Journal(path)) as opened:
            assert opened.read("select note from replies") == [(1,)] * 4


def test_a_migration_that_fails_changes_nothing(path, monkeypatch):
    before = shape(path)
    monkeypatch.setattr(journal, "MIGRATIONS", [*MIGRATIONS, "drop table replies; not sql"])
    with pytest.raises(PipelineError):
        Journal(path)
    assert shape(path) == before


def test_a_newer_or_damaged_journal_is_refused_and_left_alone(asking, server):
    path = restore(RELEASED[0], asking.root / "journal/journal.sqlite")
    asking.journal("pragma user_version = 999")
    for content, words in ((path.read_bytes(), "Upgrade"), (b"not SQLite" * 99, "Cannot use")):
        path.write_bytes(content)
        assert words in asking.build(exit_code=1).stderr
        assert (path.read_bytes(), server.bodies) == (content, [])
