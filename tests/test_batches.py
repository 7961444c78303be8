"""The Batch API: nothing that was submitted is lost or submitted twice."""

import signal

import pytest
import yaml
from aiohttp import web

from pipeline.errors import Stopped
from pipeline.llm import batch
from pipeline.llm.ledger import Ledger
from tests.asking import numbered
from tests.fake_batches import FakeBatchServer
from tests.fake_server import completion, error, last_message
from tests.faults import FATAL, OF_ONE_ROW, PASSING, Disconnect, refuses_max_tokens

EACH = (20 * 2 + 10 * 10) / 2e6  # Dollars for one of the fake server's replies.


@pytest.fixture
def server():
    with FakeBatchServer() as running:
        yield running


@pytest.fixture(autouse=True)
def in_batches(asking):
    asking.use(batch=True)
    asking.ask(numbered(10))


def sizes(server):
    return [len(lines) for lines in server.submitted()]


def once(server, step, act):
    """Let `act` answer the next request at this step."""
    acts = {step: act}
    server.intercept = lambda each: acts.pop(each, lambda: None)()


def leave_open(asking, server):
    """Submit a batch, and press Ctrl-C while it runs."""
    server.is_held = True
    once(server, "poll", lambda: signal.raise_signal(signal.SIGINT))
    shown = asking.build(exit_code=130).stderr
    assert "Batches still open: 1" in shown


def release_at_poll(server, count):
    polls = []

    def intercept(step):
        polls.extend([step] * (step == "poll"))
        server.is_held = len(polls) < count

    server.intercept = intercept


def assert_each_answered_once(asking, server, count=10):
    assert {p: r["content"] for p, r in asking.replies().items()} == {p: p for p in numbered(count)}
    assert sorted(map(last_message, server.bodies)) == numbered(count)


def test_files_are_split_by_count_and_billed_at_half(asking, server, monkeypatch):
    monkeypatch.setattr(batch, "MOST_REQUESTS", 4)
    asking.build()
    assert sizes(server) == [4, 4, 2]
    assert_each_answered_once(asking, server)
    assert asking.value("select dollars from costs") == pytest.approx(10 * EACH)


def test_files_are_split_by_bytes_and_read_by_line_feeds_only(asking, server, monkeypatch):
    monkeypatch.setattr(batch, "MOST_BYTES", 1000)
    prompts = [f"é\u2028\x85{prompt}" for prompt in numbered(10)]
    asking.ask(prompts)
    asking.build()
    files = [server.files[each["input_file_id"]] for each in server.batches.values()]
    assert len(files) == 3
    assert max(map(len, files)) <= 1000
    assert sorted(reply["content"] for reply in asking.replies().values()) == prompts


def test_an_expired_batch_is_used_for_what_it_finished(asking, server):
    server.end = lambda lines: ("expired", 4) if len(lines) > 4 else ("completed", len(lines))
    asking.build()
    assert sizes(server) == [10, 6, 2]
    assert_each_answered_once(asking, server)
    assert asking.value("select dollars_at_most from costs") == pytest.approx(10 * EACH)


def test_a_cancelled_batch_is_used_and_the_rest_left_to_the_next_build(asking, server):
    server.end = lambda lines: ("cancelled", 7) if len(lines) > 7 else ("completed", len(lines))
    assert "3 calls failed" in asking.build(exit_code=3).stderr
    asking.build()
    assert sizes(server) == [10, 3]
    assert_each_answered_once(asking, server)


def test_each_line_is_judged_as_a_direct_reply_is(asking, server):
    # Without those that need what a line lacks: a body that is not JSON, or a header.
    refusals = {
        name: fault for name, fault in OF_ONE_ROW.items() if name not in ("413", "firewall")
    }
    passing = {name: make for name, make in PASSING.items() if name != "402 for now"}
    unused = {name: make for name, (_, make) in refusals.items()} | passing
    server.respond = lambda body: unused.pop(last_message(body), lambda: "fine")()
    asking.ask([*unused, "other"])
    asking.build()
    expected = {name: status for name, (status, _) in refusals.items()}
    assert asking.statuses() == expected | dict.fromkeys([*passing, "other"], "ok")
    assert sizes(server)[1:] == [len(passing)]


def test_a_batch_of_nothing_but_refusals_is_probed(asking, server):
    refuse = OF_ONE_ROW["unexplained"][1]
    server.respond = lambda body: refuse()
    assert "Cannot process" in asking.build(exit_code=1).stderr
    assert asking.journal("select count(*) from replies") == [(0,)]
    server.respond = lambda body: refuse() if "question" in last_message(body) else "OK"
    asking.build()
    assert set(asking.statuses().values()) == {"refused"}


def test_the_cap_is_renamed(asking, server):
    server.respond = refuses_max_tokens
    assert "sending max_completion_tokens" in asking.build().stderr
    assert sizes(server) == [10, 10]


@pytest.mark.parametrize(
    ("step", "fault"), [("upload", "bad key"), ("create", "quota type"), ("line", "temperature")]
)
def test_a_fatal_error_stops_the_run_and_leaves_nothing_open(asking, server, step, fault):
    words, make = FATAL[fault]
    once(server, step, make)
    server.respond = lambda body: make()
    shown = asking.build(exit_code=1).stderr
    assert words in shown
    assert "still open" not in shown
    assert asking.value("select coalesce(sum(dollars_at_most), 0) from costs") == 0


def test_a_batch_that_fails_as_a_whole_is_no_rows_outcome(asking, server):
    server.end = lambda lines: ("failed", 0)
    server.failure = {"code": "invalid_request", "message": "Line 3 is over the context length"}
    assert "Line 3" in asking.build(exit_code=1).stderr
    assert asking.journal("select count(*) from replies") == [(0,)]


def test_batches_shrink_to_fit_the_accounts_queue(asking, server):
    server.end = lambda lines: ("failed", 0) if len(lines) > 3 else ("completed", len(lines))
    server.failure = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
    asking.use(batch=True, max_attempts=1)
    asking.build()
    assert_each_answered_once(asking, server)


@pytest.mark.parametrize("step", ["create", "created"])
def test_a_kill_around_creation_never_submits_twice(asking, server, step):
    def kill():
        process.kill()
        process.wait()
        return Disconnect()

    once(server, step, kill)
    process = asking.start_build()
    process.communicate()
    assert asking.journal("select batch_id from batches") == [(None,)]
    for number in range(3):  # Somebody else's newer batches push it off the first page.
        server.batches[f"other-{number}"] = {"id": f"other-{number}", "input_file_id": "other"}
    asking.build()
    assert len(server.batches) == 4
    assert_each_answered_once(asking, server)
    assert asking.value("select dollars_at_most from costs") == pytest.approx(10 * EACH)


@pytest.mark.parametrize("fault", ["500", "200 page", "disconnect"])
def test_a_fault_at_every_step_never_submits_twice(asking, server, fault):
    steps = {"upload", "file", "create", "created", "list", "poll", "download"}
    server.intercept = lambda step: (
        (steps.remove(step) or PASSING[fault]()) if step in steps else None
    )
    asking.build()
    assert (steps, sizes(server)) == (set(), [10])
    assert_each_answered_once(asking, server)


@pytest.mark.parametrize("cut", [0, 1, 9])
def test_a_download_that_ends_early_is_not_taken_for_failures(asking, server, cut):
    def first_half():
        content = b"".join(list(server.files.values())[-1].splitlines(keepends=True)[:5])
        if cut == 1:
            return Disconnect(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n" + content)
        return web.Response(body=content[: len(content) - cut])

    once(server, "download", first_half)
    asking.build()
    assert_each_answered_once(asking, server)


def test_failed_lines_do_not_make_up_for_a_blank_download(asking, server):
    server.end = lambda lines: ("expired", 3) if len(lines) == 10 else ("completed", len(lines))
    once(server, "download", PASSING["200 blanks"])
    asking.build()
    assert_each_answered_once(asking, server)


def test_a_stop_in_the_middle_of_the_results_loses_none(asking, server):
    record = Ledger.record

    def fill_the_disk(ledger, *arguments):
        if ledger.answered == 4:
            raise Stopped("The disk is full.")
        record(ledger, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Ledger, "record", fill_the_disk)
        asking.build(exit_code=3)
    asking.build()
    assert_each_answered_once(asking, server)


@pytest.mark.parametrize("is_batch", [True, False])
def test_ctrl_c_leaves_it_running_and_a_changed_backlog_waits_for_it(asking, server, is_batch):
    leave_open(asking, server)
    asking.use(batch=is_batch)
    asking.ask(numbered(12)[::-1])
    release_at_poll(server, 5)
    asking.build()
    assert sizes(server) == ([10, 2] if is_batch else [10])
    assert_each_answered_once(asking, server, 12)


def test_another_target_collects_it_and_the_first_pays(asking, server):
    leave_open(asking, server)
    llms = {"renamed": server.llm(price={"input": 2, "output": 10})}
    other = {"path": "target/other.duckdb", "llms": llms, "roles": {"default": "renamed"}}
    profile = {"medreason": {"target": "other", "outputs": {"test": asking.target, "other": other}}}
    asking.write("profiles.yml", yaml.safe_dump(profile))
    release_at_poll(server, 5)
    asking.build()
    assert_each_answered_once(asking, server)
    assert asking.query("from costs") == []
    assert f"Spent so far: ${10 * EACH:.4f}" in asking.run("plan", "--target", "test").stdout


def test_a_batch_that_no_row_needs_is_collected_but_not_waited_for(asking, server):
    leave_open(asking, server)
    asking.use()
    asking.ask(["other"])
    assert "Batches still open: 1" in asking.build().stderr
    server.is_held = False
    assert "Collected" in asking.build().stderr
    assert asking.value("select calls from costs") == 11


def test_open_batches_count_against_the_cap(asking, server):
    leave_open(asking, server)
    assert "Open batches hold 10 requests" in asking.run("plan").stdout
    asking.use()
    asking.ask(["other"])
    assert "max_cost" in asking.build("--max-cost", 0.005, exit_code=3).stderr
    assert server.bodies == []


def test_a_cap_is_approached_in_smaller_batches(asking, server):
    asking.ask(numbered(100))
    asking.build("--max-cost", 0.004, exit_code=3)
    assert sizes(server)[:2] == [1, 5]  # The first shows how much the model thinks.
    assert 0.003 < len(server.bodies) * EACH <= 0.004
    asking.build("--max-cost", 1)
    assert_each_answered_once(asking, server, 100)


def test_a_batch_out_of_reach_is_sent_again_only_when_abandoned(asking, server):
    leave_open(asking, server)
    server.batches.clear()
    server.is_held = False
    assert "--abandon-batches" in asking.build(exit_code=1).stderr
    assert server.batches == {}
    asking.build("--abandon-batches")
    assert_each_answered_once(asking, server)
    assert asking.value("select calls_of_unknown_cost from costs") == 10


def test_another_accounts_list_does_not_prove_a_batch_absent(asking, server):
    def change_account():
        server.batches.clear()
        server.files.clear()
        return error(500, "Oops")

    once(server, "created", change_account)
    assert "No such File" in asking.build(exit_code=1).stderr
    assert server.files == {}


def test_azures_older_form_keeps_batches_outside_the_deployment(asking, server):
    asking.use(batch=True, base_url=server.url.removesuffix("/v1"), api_version="1")
    asking.build()
    assert server.requests[0].path_qs == "/openai/files?api-version=1"


def test_the_cap_holds_with_thinking_beyond_max_tokens(asking, server):
    usage = {"prompt_tokens": 40, "completion_tokens": 10, "total_tokens": 5050}
    server.respond = lambda body: completion("A", usage=usage)
    asking.ask(numbered(300))
    asking.build("--max-cost", 1, exit_code=3)
    assert 0.8 < asking.value("select dollars from costs") <= 1


def test_a_batch_with_no_usable_reply_stops_the_build(asking, server):
    server.respond = lambda body: completion(None, reasoning="A")
    assert "all thinking" in asking.build(exit_code=1).stderr
