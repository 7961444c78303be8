"""One model is never passed off as another."""

import pytest

from tests.asking import numbered
from tests.fake_server import FakeServer, completion


@pytest.fixture
def other():
    with FakeServer(lambda body: "from the other") as running:
        yield running


def serving(root, owner="vllm"):
    return [{"id": "fake", "root": root, "owned_by": owner}]


def content(asking):
    return asking.replies()["question"]["content"]


def test_another_server_under_a_known_name_stops_until_its_weights_are_named(asking, other):
    asking.build()
    asking.use(base_url=other.url)
    shown = asking.build(exit_code=1).stderr
    assert all(word in shown for word in ("`revision`", "--same-weights", "address_varies"))
    assert "may serve other weights" in asking.run("plan").stdout
    assert "may serve other weights" in asking.build("--offline").stderr
    asking.use(base_url=other.url, revision="tuned")
    asking.build()
    assert content(asking) == "from the other"


def test_the_user_says_once_that_the_weights_are_the_same(asking, server, other):
    asking.build()
    asking.use(base_url=other.url)
    asking.build("--same-weights")
    for url in (other.url, server.url):
        asking.use(base_url=url)
        asking.build("--full-refresh")
    assert (content(asking), other.bodies) == ("question", [])


@pytest.mark.parametrize(
    ("settings", "models"),
    [({"address_varies": True}, []), ({"revision": "base"}, []), ({}, serving("/scratch/fake"))],
)
def test_a_new_address_each_day_is_no_trouble(asking, server, other, settings, models):
    server.models = other.models = models
    for url in (server.url, other.url):
        asking.use(base_url=url, **settings)
        asking.build()
    assert other.bodies == []


@pytest.mark.parametrize("models", [serving("/mnt/models"), serving("fake", "sglang")])
def test_a_listing_that_any_weights_could_give_proves_nothing(asking, server, other, models):
    server.models = other.models = models
    asking.build()
    asking.use(base_url=other.url)
    asking.build(exit_code=1)


def test_a_corrected_address_and_a_grown_fleet_are_no_doubt(asking, server, other):
    asking.use(base_url="http://127.0.0.1:1/v1")
    assert "cannot connect" in asking.build(exit_code=1).stderr
    for urls in (server.url, [server.url, other.url]):
        asking.use(base_url=urls)
        asking.build()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (serving("/runs/base"), serving("/runs/tuned")),
        ([{"id": "m.gguf", "meta": {"size": 7}}], [{"id": "m.gguf", "meta": {"size": 9}}]),
    ],
)
def test_other_weights_at_the_same_address_stop_a_build_with_nothing_to_do(
    asking, server, before, after
):
    asking.use(address_varies=True)
    server.models = before
    asking.build()
    server.models = after
    assert "its server lists" in asking.build(exit_code=1).stderr


def test_a_fleet_that_lists_two_models_stops_before_any_call(asking, server, other):
    server.models, other.models = serving("/runs/base"), serving("/runs/tuned")
    asking.use(base_url=[server.url, other.url])
    assert "/runs/base, /runs/tuned" in asking.build(exit_code=1).stderr
    assert server.bodies + other.bodies == []


def test_a_fleet_whose_replies_name_two_models_stops_and_blends_nothing(asking, server, other):
    server.respond = lambda body: completion("one", model="one")
    other.respond = lambda body: completion("two", model="two")
    asking.build()
    asking.use(base_url=[server.url, other.url])
    asking.ask(numbered(100))
    assert "names the model two, and earlier ones one" in asking.build(exit_code=1).stderr
    asking.use()
    asking.build()
    asking.build("--same-weights", "--full-refresh")
    assert {reply["content"] for reply in asking.replies().values()} == {"one"}


def test_replies_that_were_set_aside_are_not_paid_for_twice(asking, server):
    server.respond = lambda body: completion("A", model="fake-june")
    asking.build()
    server.respond = lambda body: completion("A", model="fake-july")
    asking.ask(numbered(50))
    asking.build(exit_code=1)
    asking.build("--same-weights")
    assert (set(asking.statuses().values()), server.repeats()) == ({"ok"}, 0)


def test_a_stop_for_another_name_holds_until_it_is_answered(asking, server):
    server.respond = lambda body: completion("A", model="one")
    asking.build()
    server.respond = lambda body: completion("B", model="two")
    asking.ask(numbered(5))
    asking.build(exit_code=1)
    server.take()
    assert "names the model two" in asking.build(exit_code=1).stderr
    assert server.bodies == []
    server.respond = lambda body: completion("A", model="one")
    asking.build("--retry-refused")
    asking.build()
    assert {reply["content"] for reply in asking.replies().values()} == {"A"}


def test_every_llm_in_doubt_is_named_at_once(asking, server, other):
    asking.write("models/more.sql", "select llm('second', 'Why?') as reply")
    for each, exit_code in ((server, 0), (other, 1)):
        llms = {"teacher": each.llm(), "tuned": each.llm(model="tuned")}
        asking.configure(llms=llms, roles={"default": "teacher", "second": "tuned"})
        shown = asking.build("--select", "more", exit_code=exit_code).stderr
    assert "LLM 'teacher'" in shown and "LLM 'tuned'" in shown
