"""Reading replies: their thinking, their endings and their usage."""

import json

import pytest

from pipeline.llm.replies import read_reply
from tests.asking import numbered
from tests.fake_server import completion, error, last_message
from tests.faults import THINKING, WITH_THINKING
from udfs.answers import parse_answer

AT_THE_CAP = "Could not finish the message because max_tokens or model output limit was reached."
SHAPES = {
    "no closing tag": (lambda: completion("<think>R", "length"), "cut_off", "", "R"),
    "cap in thinking": (lambda: completion(None, "length", reasoning="R"), "cut_off", "", "R"),
    "in both fields": (
        lambda: completion("R", "length", reasoning_content="R"),
        "cut_off",
        "",
        "R",
    ),
    "only thinking": (lambda: completion(None, reasoning="R"), "ok", "", "R"),
    "eos": (lambda: completion("A", "eos"), "ok", "A", None),
    "capitals": (lambda: completion("A", "STOP"), "ok", "A", None),
    "window": (lambda: completion("A", "model_context_window_exceeded"), "cut_off", "A", None),
    "gateway": (lambda: completion("A", native_finish_reason="MAX_TOKENS"), "cut_off", "A", None),
    "silent cap": (lambda: completion("A", None, usage=(9, 100)), "cut_off", "A", None),
    "cap as an error": (lambda: error(400, AT_THE_CAP), "cut_off", "", None),
    "surrogate": (lambda: completion("A\ud800\0"), "ok", "A?\0", None),
    "no usage": (lambda: completion("A", usage=None), "ok", "A", None),
} | {
    name: (
        lambda make=make: make("Signs point to thiamine"),
        "ok",
        "Signs point to thiamine",
        THINKING,
    )
    for name, make in WITH_THINKING.items()
}


def test_every_shape_of_reply_is_read(asking, server):
    server.respond = lambda body: SHAPES[last_message(body)][0]()
    asking.ask(SHAPES)
    asking.build()
    read = {k: (r["status"], r["content"], r["reasoning"]) for k, r in asking.replies().items()}
    assert read == {name: shape[1:] for name, shape in SHAPES.items()}
    assert len(server.bodies) == len(SHAPES)
    unknown = "select question_id from llm_calls where dollars is null and dollars_at_most > 0"
    assert sorted(asking.column(unknown)) == ["cap as an error", "no usage"]


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("<unused94>thought\nThe answer is A. Let me check.<unused95>Thiamine", "B"),
        ("<unused94>thought\nThe answer is A. Let me check.", None),
        ("analysisThe answer is A. Let me check.assistantfinalAnswer: (B)", "B"),
        ("analysisThe answer is A. Let me check.", None),
        ("## Thinking\n\nThe answer is A. No.\n\n## Final Response\n\nThiamine", "B"),
        ("thought\nThe answer is A. Let me check.", None),
        ("Answer: B. Here is my response: it is not (A) at all.", "B"),
        ("Sure. <think>The answer is A.", None),
    ],
)
def test_the_letter_is_never_read_from_thinking(reply, letter):
    assert parse_answer(reply, ["Folate", "Thiamine"])["letter"] == letter


def thought(tokens):
    return {"completion_tokens_details": {"reasoning_tokens": tokens}}


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"total_tokens": 150}, (100, 50, None, None)),
        ({"total_tokens": 150, **thought(30)}, (100, 50, None, 30)),
        ({"total_tokens": 950}, (100, 850, None, 800)),
        ({"total_tokens": 180, **thought(30)}, (100, 80, None, 30)),
        (thought(800), (100, 850, None, 800)),
        (thought(45), (100, 95, None, 45)),
        (thought(50), (100, 100, None, 50)),
        ({"total_tokens": 150, "reasoning_tokens": 800}, (100, 850, None, 800)),
        ({"prompt_tokens": "100", "completion_tokens": 50.0}, (100, 50, None, None)),
        ({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}, (None,) * 4),
        ({"prompt_tokens": 1, "completion_tokens": 1}, (None,) * 4),
        ({"completion_tokens": 0}, (100, None, None, None)),
        ({"completion_tokens": -5}, (100, None, None, None)),
        ({"completion_tokens": 0, "total_tokens": 150}, (100, 50, None, None)),
        ({"prompt_tokens_details": {"cached_tokens": 900}}, (100, 50, None, None)),
    ],
)
def test_every_billed_token_is_counted_and_a_placeholder_is_unknown(usage, expected):
    response = completion(
        "word " * 40, usage={"prompt_tokens": 100, "completion_tokens": 50} | usage
    )
    assert read_reply(json.loads(response.body), 4096, 400).usage == expected


def test_usage_in_anthropics_words():
    usage = {"input_tokens": 4, "cache_read_input_tokens": 96, "output_tokens": 50}
    reply = read_reply(json.loads(completion("A", usage=usage).body), 4096, 400)
    assert reply.usage == (100, 50, 96, None)


@pytest.mark.parametrize("ending", ["halt", None])
def test_a_servers_own_word_for_a_normal_end_can_be_named(asking, server, ending):
    server.respond = lambda body: completion("A", ending)
    asking.ask(numbered(200))
    shown = asking.build(exit_code=1).stderr
    assert f"normal_finish_reasons: [{json.dumps(ending)}]" in shown
    assert len(server.bodies) < 70
    asking.use(normal_finish_reasons=[ending])
    asking.build()
    assert (set(asking.statuses().values()), len(server.bodies)) == ({"ok"}, 200)


def test_a_server_that_takes_every_reply_for_thinking_stops_the_build(asking, server):
    server.respond = lambda body: completion(None, reasoning="Answer: B")
    asking.ask(numbered(200))
    for _ in range(2):
        assert "reasoning parser" in asking.build(exit_code=1).stderr
        assert len(server.take()) < 70
    server.respond = lambda body: "B"
    asking.build()
    assert {reply["content"] for reply in asking.replies().values()} == {"B"}
