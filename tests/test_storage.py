"""Shared folders, full disks, and files that are damaged or lost."""

import os
import resource
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from pipeline import locks
from pipeline.project import Project
from pipeline.reporter import Reporter
from pipeline.run.session import Session
from tests.asking import Asking, numbered


@pytest.fixture
def journal(asking):
    return asking.root / "journal/journal.sqlite"


def test_the_journal_uses_no_shared_memory(asking, server, journal):
    journal.parent.mkdir()
    asking.journal("pragma journal_mode = wal")
    server.respond = lambda body: " ".join(os.listdir(journal.parent))  # noqa: PTH208
    asking.build()
    files = asking.replies()["question"]["content"]
    assert "journal.sqlite" in files and "-shm" not in files and "-wal" not in files
    assert asking.journal("pragma journal_mode") == [("delete",)]


@pytest.mark.parametrize("moment", [10, 100])
def test_a_reader_that_holds_the_journal_loses_no_reply(asking, server, journal, moment):
    asking.configure(lock_timeout=0)

    def respond(body):
        if len(server.bodies) == moment:
            reader = sqlite3.connect(journal, timeout=60, check_same_thread=False)
            reader.executescript("begin; select * from calls")
            threading.Timer(2.5, reader.close).start()
        return "fine"

    server.respond = respond
    asking.ask(numbered(100))
    assert "Another program holds" in asking.build().stderr
    assert (set(asking.statuses().values()), len(server.bodies)) == ({"ok"}, 100)


def test_a_build_on_a_machine_whose_locks_do_not_reach_here_is_noticed(
    asking, journal, monkeypatch
):
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.2)
    beat, ended = asking.write("journal/build.beat", "0 node7"), threading.Event()

    def elsewhere():
        number = 0
        while not ended.wait(0.01):
            beat.write_text(f"{(number := number + 1)} node7")

    thread = threading.Thread(target=elsewhere)
    thread.start()
    try:
        assert "running on node7" in asking.error("build") and "node7" in asking.error("plan")
    finally:
        ended.set()
        thread.join()
    assert not journal.exists()
    asking.build()  # That build was killed, and left its note.


@pytest.mark.parametrize("loss", ["missing", "empty", "older", "one row"])
def test_a_journal_that_lacks_what_the_warehouse_holds_stops_the_build(
    asking, server, journal, loss
):
    asking.build()
    older = journal.read_bytes()
    asking.ask(numbered(100))
    asking.build()
    whole = journal.read_bytes()
    if loss == "one row":
        with closing(sqlite3.connect(journal)) as db, db:
            db.execute(
                "delete from replies where request_key = (select max(request_key) from replies)"
            )
        asking.ask(numbered(101))
    elif loss == "missing":
        shutil.rmtree(journal.parent)
    else:
        journal.write_bytes(older if loss == "older" else b"")
    for options in ((), ("--offline",), ("--yes", "--full-refresh")):
        assert "Restore the journal" in asking.build(*options, exit_code=1).stderr
    assert (set(asking.statuses().values()), len(server.bodies)) == ({"ok"}, 101)
    journal.write_bytes(whole)
    asking.build()


def test_a_lost_journal_is_noticed_by_a_table_that_keeps_only_text(asking, journal):
    asking.write("models/answers.sql", "select llm('default', 'Why?').content as text")
    asking.build()
    journal.unlink()
    assert "Restore the journal" in asking.build(exit_code=1).stderr


def overwrite_from(offset):
    return lambda content: content[:offset] + b"\xab" * (len(content) - offset)


@pytest.mark.parametrize(
    "damage", [overwrite_from(0), overwrite_from(20_000), lambda c: c[:20_000]]
)
@pytest.mark.parametrize(
    ("name", "advice"),
    [("journal/journal.sqlite", "Restore your backup"), ("target/test.duckdb", "Delete it")],
)
def test_a_damaged_file_gives_one_message_that_says_what_to_do(
    asking, server, name, advice, damage
):
    asking.build()
    path = asking.root / name
    path.write_bytes(damaged := damage(path.read_bytes()))
    for command in ("build", "plan"):
        assert advice in asking.error(command)
    assert (path.read_bytes(), len(server.bodies)) == (damaged, 1)


@pytest.mark.parametrize("room", [100_000, 1_500_000])
def test_no_room_gives_one_message_wherever_it_runs_out(asking, server, room):
    asking.ask([os.urandom(2000).hex() for _ in range(200)])
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    with asking.start_build(preexec_fn=limit) as process:
        shown = process.communicate()[1]
    assert (process.returncode, shown.count("Free some space")) == (3, 1), shown
    assert "Traceback" not in shown
    asking.build()
    assert server.repeats() <= 16


def test_projects_that_share_a_folder_keep_each_others_scratch_files(asking, server, tmp_path):
    other = Asking(tmp_path / "other", server)
    other.configure(path=str(asking.root / "target/other.duckdb"))
    with Session(Project.load(asking.root), Reporter(), is_writable=True) as session:
        other.build()
        assert os.path.isdir(session.scratch)  # noqa: PTH112


def test_redirected_output_is_utf8_in_any_locale(project):
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    query = ("query", "select chr(946) as beta", "--format", "csv")
    with project.start(*query, env=legacy, encoding="utf-8") as process:
        assert process.communicate()[0] == "beta\nβ\n"
