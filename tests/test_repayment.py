"""The guard against paying again."""

import pytest
import yaml

from pipeline.run import repayment
from tests.asking import PRICE, numbered
from tests.fake_server import completion
from tests.study import Study

REWORDED = ("--vars", "{opening: 'Kindly answer '}")


@pytest.fixture
def strict(monkeypatch):
    monkeypatch.setattr(repayment, "MOST_CALLS", 3)


def test_paying_again_for_over_1000_questions_says_why_and_needs_yes(asking, server):
    asking.ask(numbered(1001))
    asking.build()
    server.take()
    assert "needs --yes" in asking.run("plan", "--select", "answers", *REWORDED).stdout
    shown = asking.build(*REWORDED, exit_code=1).stderr
    assert all(words in shown for words in ("1,001 questions", "Kindly answer", "--yes"))
    assert server.bodies == []
    asking.build(*REWORDED, "--yes")
    assert len(server.bodies) == 1001


def test_the_guard_spans_targets_and_passes_new_questions(asking, server, strict):
    asking.ask(numbered(4))
    asking.build()
    asking.ask(numbered(20))
    asking.build()
    asking.use(model="newer")
    assert "model changed from fake to newer" in asking.build(exit_code=1).stderr
    asking.use(temperature=1)
    profile = {"medreason": {"outputs": {"prod": asking.target | {"path": "target/prod.duckdb"}}}}
    asking.write("profiles.yml", yaml.safe_dump(profile))
    assert "temperature changed from 0.0 to 1.0" in asking.build(exit_code=1).stderr
    assert len(server.bodies) == 20


def test_the_guard_adds_up_the_models_of_a_build(asking, server, strict):
    asking.ask(numbered(2))
    asking.write(
        "models/more.sql",
        "select llm('default', range::varchar, subject := range) as reply from range(2)",
    )
    asking.build("--select", "more")
    asking.use(model="newer")
    assert "4 questions" in asking.build("--select", "more", exit_code=1).stderr


def test_the_guard_passes_a_second_request_about_a_question(asking, server, strict):
    model = "select llm('default', range::varchar, subject := range % 4) as reply from range({})"
    for count in (4, 8):
        asking.write("models/answers.sql", model.format(count))
        asking.build()
    assert len(server.bodies) == 8


def test_a_few_dear_replies_are_guarded_too(asking, server):
    server.respond = lambda body: completion("A", usage=(100, 400_000))
    asking.ask(numbered(3))
    asking.build()
    assert "($12.00)" in asking.build(*REWORDED, exit_code=1).stderr


def rename_llm(project):
    project.configure(llms={"new": project.server.llm(price=PRICE)}, roles={"default": "new"})


def rename_model(project):
    (project.root / "models/answers.sql").rename(project.root / "models/replies.sql")


def rename_model_and_role(project):
    path = project.root / "models/answers.sql"
    project.write("models/replies.sql", path.read_text().replace("'default'", "'own'"))
    path.unlink()
    project.configure(roles={"own": "teacher"})


def rename_subjects(project):
    path = project.root / "models/answers.sql"
    path.write_text(path.read_text().replace("subject := prompt", "subject := 'new:' || prompt"))


@pytest.mark.parametrize("is_built_between", [True, False])
@pytest.mark.parametrize(
    "rename", [rename_llm, rename_model, rename_model_and_role, rename_subjects]
)
def test_no_rename_hides_a_change(asking, server, strict, rename, is_built_between):
    asking.ask(numbered(5))
    asking.build()
    rename(asking)
    if is_built_between:
        asking.run("build")
    assert "abandons 5 paid requests" in asking.error("build", *REWORDED)
    assert len(server.bodies) == 5


def test_what_was_replaced_once_does_not_count_again_until_it_is_taken_back(asking, server, strict):
    spaced = [prompt.replace(" ", "  ") for prompt in numbered(10)]
    asking.ask(numbered(5))
    asking.build()
    asking.ask(spaced[:5])
    assert "question  0" in asking.build(exit_code=1).stderr
    asking.build("--yes")
    asking.ask(spaced)
    asking.build()
    asking.ask(numbered(5) + spaced)
    asking.build()
    asking.ask([f"{prompt}?" for prompt in numbered(5)] + spaced)
    asking.build(exit_code=1)
    assert len(server.bodies) == 15


def test_a_pilot_of_a_change_does_not_let_the_whole_change_through(asking, server, strict):
    asking.ask(numbered(10))
    asking.build()
    asking.ask(numbered(2))
    asking.build(*REWORDED)
    asking.ask(numbered(10))
    assert "abandons 8 paid" in asking.build(*REWORDED, exit_code=1).stderr


def test_samples_count_one_by_one_and_more_of_anything_is_no_repayment(tmp_path, server, strict):
    study = Study(tmp_path, questions=0, traced=2)
    study.use(server.llm())
    study.configure(graph=None, sources={"test": study.target["sources"]["test"]})
    server.respond = lambda body: "Answer: A"
    sampled = "{{trace_samples: {}, trace_temperature: {}}}".format
    study.build("--vars", sampled(4, 0.7), "--limit", 1)
    study.build("--vars", sampled(4, 0.7))
    study.build("--vars", sampled(8, 0.7))
    shown = study.error("build", "--vars", sampled(8, 0.9))
    assert "16 paid requests about 2 questions" in shown
    assert len(server.bodies) == 16
