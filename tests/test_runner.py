"""Models, fingerprints, tests and selectors, on models of the project's own."""

import re
import subprocess
import sys

import duckdb
import pytest

SLOW_UDF = """
from pathlib import Path
from pipeline.udf import udf

@udf
def doubled(number: int) -> int:
    with Path(__file__).with_suffix(".log").open("a") as log:
        log.write(f"{number} ")
    return 2 * number
"""


def built(project, *arguments):
    result = project.build("--select", "own", *arguments)
    return re.findall(r"^(\w+): [\d,]+ rows?", result.stderr, re.M)


@pytest.fixture
def chain(project):
    project.write("models/own/a.sql", "select {{ var('number', 1) }} as n")
    project.write(
        "models/own/b.sql", "{{ config(tags='x') }} select n + 1 as n from {{ ref('a') }}"
    )
    project.write("models/own/deep/c.sql", "select n + 1 as n from {{ ref('b') }}; -- the end")
    project.write("models/own/d.sql", "select n from {{ ref('a') }}")
    return project


def test_only_what_changed_is_rebuilt(chain):
    assert sorted(built(chain)) == ["a", "b", "c", "d"]
    assert built(chain) == []
    chain.write("models/own/b.sql", "select n + 10 as n from {{ ref('a') }}")
    assert built(chain) == ["b", "c"]
    assert chain.value("from c") == 12
    assert len(built(chain, "--vars", "{number: 5}")) == 4
    assert chain.value("from c") == 16
    assert len(built(chain, "--vars", "{number: 5}", "--full-refresh")) == 4


def test_a_table_dropped_by_hand_is_rebuilt(chain):
    built(chain)
    with duckdb.connect(chain.root / "target/test.duckdb") as warehouse:
        warehouse.execute("drop table c")
    assert built(chain) == ["c"]


def test_the_table_of_a_deleted_model_goes_and_a_users_own_stays(chain):
    chain.build()
    with duckdb.connect(chain.root / "target/test.duckdb") as warehouse:
        warehouse.execute("create table notes as select 1")
    (chain.root / "models/own/d.sql").unlink()
    chain.build()
    tables = chain.column("show tables")
    assert "d" not in tables
    assert "notes" in tables


@pytest.mark.parametrize(
    "sql",
    ["from 'data/n.csv'", "from read_csv('data/*')", "select * from {{ source('mine', 'n') }}"],
)
def test_a_changed_file_rebuilds_its_readers(project, sql):
    project.write("models/own/a.sql", sql)
    project.write("models/s.yml", "sources: [{name: mine, tables: [{name: n, path: data/n.csv}]}]")
    project.write("data/n.csv", "n,m\nx,1\n")
    built(project)
    project.write("data/n.csv", "n,m\ny,1\n")
    assert built(project) == ["a"]
    assert project.value("select n from a") == "y"


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ("b", "b"),
        ("+b", "a b"),
        ("b+", "b c"),
        ("+b+", "a b c"),
        ("1+c", "b c"),
        ("a+1", "a b d"),
        ("@d", "a d"),
        ("tag:x d", "b d"),
        ("a+,+c", "a b c"),
        ("own.deep", "c"),
        ("path:models/own/deep", "c"),
        ("models/own/d.sql", "d"),
    ],
)
def test_selectors(chain, selectors, expected):
    assert sorted(chain.run("ls", "--select", selectors).stdout.split()) == expected.split()


def test_exclusion_and_a_selector_that_matches_nothing(chain):
    assert chain.run("ls", "-s", "own", "--exclude", "b+").stdout.split() == ["a", "d"]
    assert "Did you mean 'stg_questions'" in chain.error("ls", "-s", "stg_question")
    assert "disabled" in chain.error("ls", "-s", "+medreason")
    assert "Select +c" in chain.error("build", "-s", "c")


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ("unique", "(1), (1)"),
        ("not_null", "(1), (null)"),
        ("{accepted_values: {values: [1, 2]}}", "(3)"),
        ("{accepted_values: {arguments: {values: [1, 2]}}}", "(3)"),
        ("{relationships: {to: \"ref('known')\", field: n}}", "(3)"),
        ("{name: small, query: \"from {{ ref('a') }} where n > 2\"}", "(3)"),
    ],
)
def test_a_failed_test_keeps_the_old_table_and_blocks_what_follows(chain, test, rows):
    chain.write("models/own/known.sql", "select 1 as n")
    chain.write(
        "models/own/a.yml", f"models: [{{name: a, columns: [{{name: n, tests: [{test}]}}]}}]"
    )
    built(chain)
    chain.write("models/own/a.sql", f"select * from (values {rows}) as t(n)")
    chain.write("models/own/other.sql", "select 7")
    result = chain.build("-s", "own", exit_code=1)
    assert "models/own/a.yml: a fails" in result.stderr
    assert "3 skipped" in result.stderr
    assert (chain.value("from a"), chain.value("from c"), chain.value("from other")) == (1, 3, 7)


def test_a_new_test_runs_on_a_fresh_table_and_on_request(chain):
    built(chain)
    assert "0 failed" in chain.run("test", "-s", "own").stdout
    chain.write("tests/rises.sql", "from {{ ref('a') }}, {{ ref('c') }} where c.n > a.n")
    assert "c fails rises with 1 bad row" in chain.error("build", "-s", "own")
    assert "c fails rises" in chain.run("test", "-s", "own", exit_code=1).stdout
    chain.write("tests/rises.sql", "{{ config(severity='warn') }} from {{ ref('c') }}")
    assert "Warning" in chain.build("-s", "own").stderr


def test_descriptions_become_comments(chain):
    built(chain)
    chain.write(
        "models/own/a.yml",
        "models: [{name: a, description: It's one, columns: [{name: n, description: '{{ x }}'}]}]",
    )
    assert built(chain) == []
    assert chain.value("select comment from duckdb_tables() where table_name = 'a'") == "It's one"
    assert chain.value("select comment from duckdb_columns() where table_name = 'a'") == "{{ x }}"


def test_own_files_replace_built_in_ones_and_a_model_takes_its_tests_along(project):
    project.write("models/llm_calls.sql", "select unnest([1, 1]) as call_id")
    project.write("macros/m.sql", "{% macro wilson(a, b, c) %}42{% endmacro %}")
    project.write("models/a.sql", "select {{ wilson(1, 2, 3) }} as w, parse_answer('x') as p")
    project.write(
        "udfs/mine.py",
        "from pipeline.udf import udf\n@udf\ndef parse_answer(text: str) -> str:\n  return 'mine'",
    )
    project.build("-s", "a llm_calls")
    assert project.query("from a") == [{"w": 42, "p": "mine"}]
    assert project.column("from llm_calls") == [1, 1]


def test_a_udf_has_defaults_structs_nulls_and_follows_the_files_it_imports(project):
    project.write("udfs/words/__init__.py", "GREETING = 'hello'")
    project.write(
        "udfs/mine.py",
        "from typing import TypedDict\n"
        "from pipeline.udf import udf\n"
        "from .words import GREETING\n"
        "class Out(TypedDict):\n    words: list[str]\n"
        "@udf\n"
        "def greet(name: str, mark: str = '!') -> Out:\n"
        "    return {'words': [GREETING, name + mark]}\n",
    )
    project.write(
        "models/own/a.sql", "select greet('x') a, greet('y', mark := '?') b, greet(null) c"
    )
    built(project)
    assert project.query("from a") == [
        {"a": {"words": ["hello", "x!"]}, "b": {"words": ["hello", "y?"]}, "c": None}
    ]
    project.write("udfs/words/__init__.py", "GREETING = 'howdy'")
    assert built(project) == ["a"]
    assert project.value("select a.words[1] from a") == "howdy"


def test_an_expensive_model_computes_only_new_keys(project):
    log = project.write("udfs/slow.py", SLOW_UDF).with_suffix(".log")
    model = "select n, doubled(n) as twice from {{ distinct_keys('a', ['n']) }}"
    project.write("models/own/a.sql", "select unnest([1, 2, 2, null]) as n")
    project.write("models/own/b.sql", model)
    built(project)
    project.write("models/own/a.sql", "select unnest([2, 3, 4, null]) as n")
    built(project)
    assert log.read_text() == "1 2 3 4 "
    assert project.column("select twice from b order by n") == [4, 6, 8, None]
    project.write("models/own/b.sql", model.replace("(n)", "(n + 1)"))
    built(project)
    assert project.column("select twice from b order by n") == [6, 8, 10, None]


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("models/z.sql", "selec 1", "syntax error"),
        ("models/z.sql", "select nope from {{ ref('paid') }}", "nope"),
        ("models/z.sql", "\nfrom {{ ref('payd') }}", "line 2: there is no model 'payd'"),
        ("models/z.sql", "from paid", "ref('paid')"),
        ("models/z.sql", "from {{ ref('z') }}", "cycle"),
        ("models/z.sql", "select {{ var('unset') }}", "'unset' is not set"),
        ("models/z.sql", "select {{ env_var('NOT_SET_HERE') }}", "NOT_SET_HERE"),
        ("models/z.sql", "select {{ nothing() }}", "'nothing' is undefined"),
        ("models/z.sql", "select {% if %}", "line 1"),
        ("models/z.sql", "from {{ source('no', 'such') }}", "no source"),
        ("models/z.sql", "select 1; select 2", "one SELECT"),
        ("models/z.sql", "drop table paid", "one SELECT"),
        ("models/z.sql", "", "one SELECT"),
        ("models/z.sql", b"select '\xe9'", "UTF-8"),
        ("models/z.sql", "{{ config(materialised='view') }} select 1", "no such setting"),
        ("models/z.sql", "{{ config(materialized='view') }} select parse_kept('', 1)", "a view"),
        ("models/z.sql", "select llm('default', 'a'), llm('default', 'b')", "one llm() call"),
        ("models/z.sql", "select llm('default', 'a') from range(9) limit 1", "outermost"),
        ("models/z.sql", "from (select llm('default', 'a'))", "outermost"),
        ("models/z.yml", "models: [{name: payd}]", "Did you mean 'paid'"),
        ("models/z.yml", "models: [{name: paid, tests: [uniq]}]", "test_unique"),
        ("models/z.yml", "models: [{name: paid, tests: [{unique: {columns: [x]}}]}]", '"x"'),
        ("models/z.yml", "models: [", "not valid YAML"),
        ("macros/z.sql", "{% macro open() %}", "endmacro"),
        ("udfs/reply_text.py", "x = 1", "defines no UDF"),
        ("udfs/z.py", "@udf\ndef broken(:", "line 2"),
    ],
)
def test_a_mistake_is_named_before_anything_is_spent(project, server, file, text, cause):
    project.configure(llms={"one": server.llm()}, roles={"default": "one"})
    project.write("models/paid.sql", "select llm('default', 'hello') as reply")
    project.write(file, text)
    message = project.error("build")
    assert message.startswith(f"Error: {file}")
    assert cause in message
    assert not server.bodies


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_cots": 1}, "max_cots: there is no such setting"),
        ({"llms": {"a": {"model": "m"}}}, "llms.a: set base_url"),
        ({"llms": {"a": {"model": "m", "base_url": "localhost:80"}}}, "base_url must look like"),
        ({"roles": {"default": "missing"}}, "'missing' is not in llms"),
        ({"roles": {"genrate": []}}, "Did you mean 'generate'"),
        ({"vars": {"max_hop": 3}}, "Did you mean 'max_hops'"),
        ({"vars": {"max_hops": "three"}}, "max_hops must be a whole number"),
        ({"vars": {"path_ranking": "best"}}, "varied"),
        ({"vars": {"preset": "papr"}}, "Did you mean 'paper'"),
        ({"graph": {"path": "missing.csv"}}, "graph.path: there is no file"),
        ({"graph": {"nodes": "nodes.csv"}}, "nodes with edges"),
        ({"path": "{{ env_var('NOT_SET_HERE') }}"}, "NOT_SET_HERE is not set"),
    ],
)
def test_a_mistake_in_the_profile_is_named(project, settings, cause):
    project.configure(**settings)
    message = project.error("build")
    assert message.startswith("Error: profiles.yml")
    assert cause in message
    assert message.count("\n") == 1


def test_a_key_set_twice_and_an_unknown_target(project):
    assert "no target 'tset'. Did you mean 'test'" in project.error("ls", "--target", "tset")
    project.write("profiles.yml", "medreason:\n  target: a\n  target: b\n")
    assert "line 3: not valid YAML: 'target' is set twice" in project.error("ls")


def test_an_error_in_a_udf_names_its_line(project):
    project.write("udfs/z.py", "from pipeline.udf import udf\n@udf\ndef f(n: int) -> int:\n  1 / n")
    project.write("models/z.sql", "select f(0)")
    assert "udfs/z.py, line 4: f: ZeroDivisionError" in project.error("build", "-s", "z")


def test_text_stays_text_in_prompts(project, server):
    text = "it's {{ 7 * 7 }}; -- \\n [user] $1 é"
    project.configure(llms={"one": server.llm()}, roles={"default": "one"}, vars={"text": text})
    project.write("macros/prompts/mine.txt", "\ufeffDon't.\r\n[user]\r\n<{{ value }}>\r\n")
    project.write(
        "models/z.sql", "select llm('default', {{ prompt('mine', value=var('text') | literal) }}) r"
    )
    project.build("-s", "z")
    assert server.bodies[0]["messages"] == [
        {"role": "system", "content": "Don't."},
        {"role": "user", "content": f"<{text}>"},
    ]
    project.write("macros/prompts/mine.txt", "{value}")
    assert "macros/prompts/mine.txt: write the placeholder as {{ value }}" in project.error("build")


def test_query_formats_before_any_build(project):
    sql = "select '=1+1' as a, -2 as b, [1] as c, 'nan'::double as d, chr(27) as a"
    assert project.query(sql) == [{"a": "=1+1", "b": -2, "c": [1], "d": None, "a_1": "\x1b"}]
    assert project.query("select 1 where false") == []
    assert "\n'=1+1,-2,[1],nan," in project.run("query", sql, "--format", "csv").stdout
    assert "\x1b" not in project.run("query", sql).stdout
    assert project.value("select parse_answer('Answer: (B)', ['x', 'y']).letter") == "B"
    assert "--select +stg_kg_nodes" in project.error("query", "select shortest_paths(0, 1, 4, 3)")
    assert "nothing is built yet" in project.error("query", "from medreason")
    assert not (project.root / "target").exists()


def test_query_cannot_change_the_warehouse(chain):
    built(chain)
    assert "read-only" in chain.error("query", "delete from a")
    assert chain.value("from a") == 1


def test_a_build_with_nothing_to_do_imports_nothing_heavy(demo):
    demo.build()
    command = [sys.executable, "-X", "importtime", "-m", "pipeline", "build"]
    result = subprocess.run(command, cwd=demo.root, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.M))
    assert "duckdb" in imported
    assert not imported & {"openai", "torch", "pyarrow", "numpy", "polars", "matplotlib", "aiohttp"}
