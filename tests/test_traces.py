"""Traces, scores and paired comparisons."""

import asyncio
import json
import re

import pytest

from tests.fake_server import completion, error, last_message
from tests.faults import refuses_system_role


@pytest.fixture
def exam(project, server):
    def write(cases, split="test", **llms):
        options = {"A": "one", "B": "two", "C": "three"}
        rows = ({"question": f"[{case}]?", "options": options, "answer_idx": "B"} for case in cases)
        project.write("exam.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        llms = llms or {"student": {}}
        project.configure(
            llms={name: server.llm(model=name, max_attempts=1, **s) for name, s in llms.items()},
            roles={"trace": list(llms)},
            sources={"exam": {"format": "medqa", "path": "exam.jsonl", "split": split}},
        )
        return project

    return write


def case_of(body):
    return re.search(r"\[(\w+)\]", last_message(body))[1]


def test_every_kind_of_reply_is_kept_and_flagged(exam, server):
    def respond(body):
        return {
            "plain": lambda: "It is even.\n\n**Answer:** (B)",
            "field": lambda: completion("Answer: (B)", reasoning="Maybe (A)."),
            "content": lambda: completion("Answer: (B)", reasoning_content="Maybe (A)."),
            "inline": lambda: "<think>Answer: (B)</think>Answer: (C)",
            "vague": lambda: "Hard to say.",
            "long": lambda: (
                completion("Let me", "length") if body["max_tokens"] == 4096 else "Answer: B"
            ),
            "endless": lambda: completion("<think>Answer: (B), but", "length"),
            "broken": lambda: error(500, "Oops."),
        }[case_of(body)]()

    server.respond = respond
    cases = ["plain", "plain", "field", "content", "inline", "vague", "long", "endless", "broken"]
    project = exam(cases, "train")
    assert "1 call failed" in project.build(exit_code=3).stderr
    rows = project.query("select question, reasoning, predicted_answer_idx, status from traces")
    assert sorted(tuple(row.values()) for row in rows) == [
        ("[broken]?", None, None, "failed"),
        ("[content]?", "Maybe (A).", "B", "correct"),
        ("[endless]?", "Answer: (B), but", None, "unparsed"),
        ("[field]?", "Maybe (A).", "B", "correct"),
        ("[inline]?", "Answer: (B)", "C", "wrong"),
        ("[long]?", None, "B", "correct"),
        ("[plain]?", "It is even.", "B", "correct"),
        ("[plain]?", "It is even.", "B", "correct"),
        ("[vague]?", "Hard to say.", None, "unparsed"),
    ]
    [score] = project.query("from benchmark_scores")
    assert (score["correct"], score["wrong"], score["unparsed"], score["failed"]) == (5, 1, 2, 1)
    interval = [score[name] for name in ("accuracy_low", "accuracy", "accuracy_high")]
    assert interval == pytest.approx([0.2667, 5 / 9, 0.8112], abs=1e-4)
    assert sorted(
        (case_of(b), b["max_tokens"]) for b in server.bodies if b["max_tokens"] > 4096
    ) == [
        ("endless", 8192),
        ("long", 8192),
    ]
    assert len(server.bodies) == 10
    assert {body["temperature"] for body in server.bodies} == {0}
    assert "(A) one\n(B) two\n(C) three" in last_message(server.bodies[0])
    assert project.value("select count(*) from correct_traces") == 3


def test_no_broken_reply_is_scored_or_fit_to_train_on(exam, server):
    text = "It is even, so the answer is B. But wait"
    replies = {
        "sound": lambda: completion("It is even.\nAnswer: (B)"),
        "doubt": lambda: completion(None, reasoning=text),
        "twice": lambda: completion(text, "length", reasoning_content=text),
        "unmarked": lambda: completion(text, "length"),
        "window": lambda: completion(text, "model_context_window_exceeded"),
        "sensitive": lambda: completion(text, "sensitive"),
        "unknown": lambda: completion(text, "OTHER"),
    }
    server.respond = lambda body: replies[case_of(body)]()
    project = exam(replies, "train")
    project.build()
    rows = project.query("select question[2:-3] as name, status from traces")
    assert {row["name"]: row["status"] for row in rows} == {
        "sound": "correct",
        **dict.fromkeys(["doubt", "twice", "unmarked", "window"], "unparsed"),
        **dict.fromkeys(["sensitive", "unknown"], "failed"),
    }
    assert project.column("select question from correct_traces") == ["[sound]?"]


def in_a_window_of(tokens):
    def respond(body):
        needed = body["max_tokens"] + len(str(body["messages"])) // 4
        too_long = error(400, f"This model's maximum context length is {tokens} tokens.")
        return too_long if needed > tokens else "Answer: B"

    return respond


@pytest.mark.parametrize(("questions", "cap"), [(200, 4096), (200, 4050), (1, 4096), (4, 4050)])
def test_a_cap_beyond_the_window_stops_the_build_and_is_named(exam, server, questions, cap):
    server.respond = in_a_window_of(4096)
    project = exam(range(questions))
    for _ in range(2):
        assert "Lower trace_max_tokens" in project.error(
            "build", "--vars", f"trace_max_tokens: {cap}"
        )
        assert len(server.take()) < 100
    assert "benchmark_scores" not in project.column("show tables")
    if questions > 4:  # No refusal was kept, so a longer window is all that it takes.
        server.respond = in_a_window_of(8192)
        project.build("--vars", f"trace_max_tokens: {cap}")
        assert project.value("select accuracy from benchmark_scores") == 1


def test_a_good_pilot_does_not_excuse_a_higher_cap(exam, server):
    server.respond = in_a_window_of(4096)
    project = exam(range(20))
    project.build("--limit", 2, "--vars", "trace_max_tokens: 1000")
    assert "none of its first 20" in project.error("build", "--vars", "trace_max_tokens: 4050")


def test_quick_refusals_before_the_first_slow_answer_stop_nothing(exam, server):
    def respond(body):
        if "[" not in last_message(body) or case_of(body) == "0":
            return asyncio.sleep(0.3, "Answer: B")
        return error(400, "The prompt is too long")

    server.respond = respond
    project = exam(range(60), student={"concurrency": 64})
    project.build()
    assert project.query("select correct, failed from benchmark_scores") == [
        {"correct": 1, "failed": 59}
    ]


def test_a_model_that_never_ends_its_thinking_gets_no_score(exam, server):
    server.respond = lambda body: completion("<think>Answer: (B), but", "length")
    assert "Raise trace_retry_max_tokens" in exam(range(3)).error("build")


@pytest.mark.parametrize("status", [400, 500])
def test_a_template_without_a_system_role_is_worked_round(exam, server, status):
    server.respond = refuses_system_role(lambda body: "Answer: B", status)
    project = exam(range(20))
    assert project.build().stderr.count("has no system role") == 1
    assert project.value("select accuracy from benchmark_scores") == 1
    [turn] = server.bodies[-1]["messages"]
    assert turn["content"].startswith("You are an experienced") and "(B) two" in turn["content"]


def test_models_are_compared_on_the_same_questions(exam, server):
    right = {"base": range(10), "tuned": range(2, 16)}
    server.respond = lambda body: f"Answer: {'AB'[int(case_of(body)) in right[body['model']]]}"
    project = exam(range(20), base={}, tuned={})
    project.build()
    [row] = project.query("from model_comparisons where model = 'tuned'")
    assert (row["baseline"], row["questions"], row["wins"], row["losses"]) == ("base", 20, 6, 2)
    interval = [row[name] for name in ("difference_low", "difference", "difference_high")]
    assert interval == pytest.approx([-0.0744, 0.2, 0.4381], abs=1e-4)
    assert project.value("select count(*) from correct_traces") == 0


def test_samples_need_a_temperature(exam, server):
    project = exam(["x"])
    assert "temperature 0" in project.error("build", "--vars", "{trace_samples: 3}")
    project.build("--vars", "{trace_samples: 3, trace_temperature: 0.7}")
    assert project.column("select sample_number from traces order by 1") == [0, 1, 2]
    assert project.value("select questions from benchmark_scores") == 1
    assert len(server.bodies) == 3


def test_two_names_for_one_model_are_refused(project, server):
    project.configure(llms={"base": server.llm(), "tuned": server.llm(concurrency=2)})
    assert "revision" in project.error("build")


def test_open_questions_need_a_judge(exam, server):
    project = exam([])
    project.write("open.csv", "question,answer\n[right]?,The liver\n[wrong]?,The spleen\n")
    project.configure(sources={"open": {"format": "table", "path": "open.csv", "split": "test"}})
    assert "roles.judge" in project.error("build")
    assert not server.bodies

    def respond(body):
        if "Candidate" not in last_message(body):
            return "It makes bile.\nAnswer: liver"
        return "Same: yes" if case_of(body) == "right" else "Same: no"

    server.respond = respond
    project.configure(roles={"trace": "student", "judge": "student"})
    project.build()
    assert project.column("select correct from traces order by question") == [True, False]


def test_an_adapter_is_asked_again_when_its_base_changes(exam, server):
    project = exam(["x"])
    project.write("base/config.json", "{}")
    project.write("adapter/adapter_config.json", '{"base_model_name_or_path": "base"}')
    project.configure(llms={"student": server.llm(model="adapter")})
    for weights in ("first", "first", "second"):
        project.write("base/model.safetensors", weights)
        project.build()
    assert len(server.bodies) == 2
