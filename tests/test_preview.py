"""Looking before paying: compile, show, and a target's own prompts."""

import json
import os

import pytest
import yaml
from typer.testing import CliRunner

from pipeline.cli import app
from pipeline.project import BUILTIN


def test_the_version_is_printed():
    assert CliRunner().invoke(app, ["--version"]).stdout.startswith("medreason-pipeline 0.")


def test_compiled_sql_can_be_run(project):
    project.write("models/mine.sql", "select {{ var('n', 2) }} + 1 as total")
    compiled = project.run("compile", "--select", "mine", "--vars", "{n: 4}").stdout
    assert compiled.startswith("-- models/mine.sql\n")
    assert project.value(compiled) == 5


def test_show_gives_the_prompts_that_a_build_then_sends_and_changes_nothing(demo, server):
    show = ("show", "--select", "int_extract_replies")
    shown = demo.run(*show, "--limit", 1)
    assert shown.stdout.count("  [system]\n  List the medical entities") == 1
    assert "8 requests to send" in shown.stderr
    rows = json.loads(demo.run(*show, "--limit", 99, "--format", "json").stdout)
    assert "depend on them are missing" in demo.run("show", "-s", "int_mentions").stderr
    assert (server.bodies, (demo.root / "target").exists()) == ([], False)

    demo.build("--select", "+int_extract_replies")
    sent = [body["messages"] for body in server.take()]
    assert len(sent) == len(rows) and all(row["prompt"] in sent for row in rows)
    warehouse = (demo.root / "target/test.duckdb").read_bytes()
    demo.write("macros/prompts/extract.txt", "Name them in {{ question }}")
    assert "Name them in A" in demo.run(*show).stdout
    assert ((demo.root / "target/test.duckdb").read_bytes(), server.bodies) == (warehouse, [])
    assert "Select one model" in demo.error("show")


@pytest.fixture
def greeting(asking):
    asking.write("macros/greet.txt", "Hello {{ name }}")
    asking.write(
        "models/answers.sql", "select llm('default', {{ prompt('greet', name='1') }}) as reply"
    )
    return asking


@pytest.mark.parametrize("tag", ["{% if x %}Dear{% endif %}", "{# for the\nteam #}"])
def test_a_prompt_refuses_tags_that_it_would_send_as_text(greeting, tag):
    greeting.write("macros/greet.txt", f"Hello\n{tag} {{{{ name }}}}")
    assert "greet.txt, line 2" in greeting.error("build")


def test_two_targets_with_their_own_prompts_are_compared_in_sql(greeting, monkeypatch):
    monkeypatch.chdir(greeting.root)
    greeting.write("terse/greet.txt", "Hi {{ name }}")
    second = greeting.target | {"path": "target/second.duckdb", "prompts": "terse"}
    profile = {"target": "first", "outputs": {"first": greeting.target, "second": second}}
    greeting.write("profiles.yml", yaml.safe_dump({"medreason": profile}))
    for target in ("first", "second"):
        greeting.build("--target", target)
    both = """
        attach 'target/second.duckdb' as second (read_only);
        select a.reply.content as a, b.reply.content as b from answers a, second.answers b
    """
    assert greeting.query(both) == [{"a": "Hello 1", "b": "Hi 1"}]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("terse/gret.txt", "Did you mean 'greet'"),
        ("terse/greet.md", "no .txt file"),
        ("macros/terse/greet.txt", "every target reads macros/"),
    ],
)
def test_prompts_that_would_not_apply_as_meant_are_refused(greeting, file, cause):
    greeting.write(file, "Hi {{ name }}")
    greeting.configure(prompts=file.rpartition("/")[0])
    assert cause in greeting.error("build")


def test_a_projects_own_udfs_package_hides_no_built_in_one(project):
    project.write("udfs/__init__.py", "")
    query = ("query", "select parse_answer('B', ['x', 'y']).letter as letter", "--format", "csv")
    environment = os.environ | {"PYTHONPATH": str(BUILTIN)}
    with project.start(*query, cwd=project.root, env=environment) as process:
        assert process.communicate()[0] == "letter\nB\n"
