"""Pricing a run, and capping it."""

import asyncio
import re

import pytest

from pipeline.reporter import Reporter
from tests.asking import PRICE, numbered
from tests.fake_server import completion, last_message
from tests.study import Study

AT_THE_CAP = (40 * 2 + 100 * 10) / 1e6  # Dollars for a reply that uses all of max_tokens.


def amount(pattern, text):
    return float(re.search(pattern.replace("N", r"([\d,.]*\d)"), text)[1].replace(",", ""))


def spent(project):
    return project.value("select sum(dollars) from costs")


@pytest.fixture
def dear(asking, server):
    server.respond = lambda body: asyncio.sleep(0.001, completion("A", usage=(40, 100)))
    asking.ask(numbered(100))
    return asking


def test_plan_counts_the_next_stage_exactly_and_changes_nothing(dear, server):
    shown = dear.run("plan", "--select", "answers").stdout
    assert re.search(r"answers +not built yet +100 .*exact calls, guess", shown)
    assert (server.bodies, (dear.root / "target").exists()) == ([], False)
    dear.build()
    assert "up to date" in dear.run("plan", "--select", "answers").stdout
    dear.ask(numbered(130))
    shown = dear.run("plan", "--select", "answers").stdout
    assert re.search(r"prompts.json changed +30 .*exact calls, estimate", shown)
    assert amount(r"total.*~\$N", shown) == pytest.approx(30 * AT_THE_CAP)
    assert amount(r"Spent so far: \$N", shown) == pytest.approx(100 * AT_THE_CAP)


def test_a_pilot_prices_the_whole_run_and_names_a_limit_that_fits(tmp_path, server):
    study = Study(tmp_path, questions=500, traced=100)
    server.respond = study.respond
    study.use(server.llm())
    study.build("--limit", 120)
    pilot = spent(study)
    shown = study.run("plan", "--max-cost", cap := round(2 * pilot, 2)).stdout
    assert re.search(r"int_extract_replies .* 380 .*exact calls", shown)
    assert re.search(r"int_generate_replies .* ~\d+ .* estimate", shown)

    limit = int(amount("--limit N should fit", shown))
    study.build("--limit", limit, "--max-cost", cap)
    assert 0.8 * cap < spent(study) <= cap

    # Neither the raised limit nor another order of rows pays for anything twice.
    path = study.root / "train.jsonl"
    path.write_text("".join(reversed(path.read_text().splitlines(keepends=True))))
    study.build()
    assert server.repeats() == 0
    assert amount(r"total.*~\$N", shown) == pytest.approx(spent(study) - pilot, rel=0.1)
    per_example = study.value("select sum(dollars) from costs where role != 'trace'") / study.value(
        "select count(*) from medreason"
    )
    assert amount(r"\$N per kept example", shown) == pytest.approx(per_example, rel=0.2)


def test_the_cap_counts_what_is_in_flight_and_a_higher_one_goes_on(dear, server):
    dear.use(concurrency=64)
    dear.configure(max_cost=0.02)
    shown = dear.build(exit_code=3).stderr
    assert shown.index("could be spent with no finished example") < shown.index("Stopped in")
    assert 0.018 < spent(dear) == pytest.approx(len(server.bodies) * AT_THE_CAP)
    assert spent(dear) <= 0.02
    before = len(server.bodies)
    dear.delete_warehouse()
    dear.build(exit_code=3)
    assert len(server.bodies) == before
    dear.build("--max-cost", 1)
    assert sorted(map(last_message, server.bodies)) == numbered(100)


@pytest.mark.parametrize(
    "reply",
    [
        lambda: completion("A", usage=None),
        lambda: completion("A", usage=(0, 0)),
        lambda: completion("Half", "abort", usage=(40, 100)),
        lambda: completion("Half", "length", usage=(40, 100)),
    ],
    ids=["no usage", "zeros", "retries", "cut off"],
)
def test_the_cap_holds_whatever_the_replies(dear, server, reply):
    server.respond = lambda body: reply()
    dear.build("--max-cost", 0.02, exit_code=3)
    assert len(server.bodies) * AT_THE_CAP <= 0.02


@pytest.mark.parametrize("thinking", [60, 5000])
@pytest.mark.parametrize("where", ["total_tokens", "reasoning_tokens"])
def test_the_cap_holds_with_thinking_outside_the_completion(dear, server, where, thinking):
    usage = {"prompt_tokens": 40, "completion_tokens": 10}
    usage[where] = thinking + 50 * (where == "total_tokens")
    server.respond = lambda body: asyncio.sleep(0.002, completion("A", usage=usage))
    each = (40 * 2 + (10 + thinking) * 10) / 1e6
    dear.use(concurrency=64)
    for cap in (20 * each, 30.5 * each):
        dear.build("--max-cost", cap, exit_code=3)
        assert 0.8 * cap < spent(dear) == pytest.approx(len(server.bodies) * each)
        assert spent(dear) <= cap


def thinking(tokens):
    usage = {"prompt_tokens": 40, "completion_tokens": 10, "total_tokens": 50 + tokens}
    return completion("A", usage=usage)


@pytest.mark.parametrize(
    "reply",
    [
        lambda count: thinking(5000) if count <= 3 else completion("A", usage=(0, 0)),
        lambda count: thinking(5000 * (count > 2)),
    ],
    ids=["usage stops", "thinking starts"],
)
def test_the_cap_holds_when_a_server_changes_its_ways(dear, server, reply):
    server.respond = lambda body: asyncio.sleep(0.002, reply(len(server.bodies)))
    dear.use(concurrency=64)
    for _ in range(2):
        dear.build("--max-cost", 0.5, exit_code=3)
    assert (len(server.bodies) - 2) * 0.05 <= 0.5


@pytest.mark.parametrize("model", ["fake", "another"])
def test_an_unpriced_pilot_counts_under_any_later_name(dear, server, model):
    dear.use(price=None)
    dear.build()
    dear.configure(llms={"new": server.llm(model=model, price=PRICE)}, roles={"default": "new"})
    dear.ask(numbered(101))
    dear.build("--max-cost", 100 * AT_THE_CAP, exit_code=3)
    assert len(server.bodies) == 100


def test_a_role_that_is_not_defined_is_an_error_before_any_call(asking, server):
    asking.write("models/checks.sql", "select llm('chekcer', 'Is it so?') as reply")
    assert "role 'chekcer' is not defined" in asking.error("build")
    assert server.bodies == []


def test_a_user_at_a_terminal_can_decline_a_cap_that_is_too_low(dear, server, monkeypatch):
    monkeypatch.setattr(Reporter, "confirm", lambda *_: False)
    assert "Nothing was spent" in dear.build("--max-cost", 0.02, exit_code=3).stderr
    assert server.bodies == []


def test_a_cap_needs_a_price(asking, server):
    asking.use(price=None)
    assert "llms.teacher.price" in asking.build("--max-cost", 5, exit_code=1).stderr
    assert server.bodies == []
    asking.build()
    assert spent(asking) is None
    asking.use()
    asking.build()
    assert spent(asking) > 0


def test_cached_tokens_cost_less(asking, server):
    reply = completion("A", usage=(1000, 10))
    details = '"prompt_tokens_details": {"cached_tokens": 800}, "prompt_tokens"'
    reply.text = reply.text.replace('"prompt_tokens"', details)
    server.respond = lambda body: reply
    asking.use(price={"input": 2, "cached_input": 0.5, "output": 10})
    asking.build()
    assert spent(asking) == pytest.approx((200 * 2 + 800 * 0.5 + 10 * 10) / 1e6)


def test_a_build_of_one_model_refreshes_the_costs_that_exist(asking):
    asking.run("build", "--select", "answers")
    assert "costs" not in asking.column("show tables")
    asking.build()
    asking.ask(numbered(5))
    asking.run("build", "--select", "answers")
    assert asking.value("select calls from costs") == 6
