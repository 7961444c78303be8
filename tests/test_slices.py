"""Models that are built per key: they keep what still holds, and equal a build from nothing."""

import json
import random
import re
import zlib

import duckdb
import pytest

from tests.asking import numbered
from tests.fake_server import completion, error, last_message
from tests.test_runner import SLOW_UDF, built

PER = "{{ config(per='id') }} "
TOTALS = PER + "select id, doubled(sum(n)) as twice from {{ ref('a') }} group by id"


@pytest.fixture
def computed(project):
    """The arguments that the UDF has had since the last look."""
    log = project.write("udfs/slow.py", SLOW_UDF).with_suffix(".log")
    project.configure(slice_size=2)

    def take():
        numbers = sorted(map(int, log.read_text().split())) if log.exists() else []
        log.unlink(missing_ok=True)
        return numbers

    return take


def rows(project, *pairs, name="a"):
    project.write(f"models/own/{name}.sql", f"from (values {str([*pairs])[1:-1]}) as _(id, n)")


def table(project, name):
    return [tuple(row.values()) for row in project.query(f"from {name} order by all")]


def test_only_new_and_changed_keys_are_computed(project, computed):
    rows(project, (1, 1), (1, 2), (2, 5), (3, 7), (10, 8), (11, 9))
    project.write("models/own/b.sql", TOTALS)
    project.write("models/own/c.sql", PER + "select id, doubled(twice) from {{ ref('b') }}")
    built(project)
    assert computed() == [3, 5, 6, 7, 8, 9, 10, 14, 16, 18]
    rows(project, (11, 9), (10, 8), (1, 2), (2, 5), (2, 5), (4, 20))
    built(project)
    assert computed() == [2, 4, 10, 20, 20, 40]
    assert table(project, "c") == [(1, 8), (2, 40), (4, 80), (10, 32), (11, 36)]
    built(project, "--full-refresh")
    assert len(computed()) == 10


def test_a_model_catches_up_with_several_builds_of_its_parent(project, computed):
    rows(project, (1, 1), (2, 2), (3, 3))
    project.write("models/own/b.sql", TOTALS)
    project.write("models/own/c.sql", PER + "from {{ ref('b') }}")
    built(project)
    for pairs in [(1, 5), (2, 2), (3, 3)], [(1, 5), (2, 6), (3, 3)]:
        rows(project, *pairs)
        project.build("--select", "+b")
    built(project)
    assert table(project, "c") == [(1, 10), (2, 12), (3, 6)]


def test_a_change_to_anything_else_computes_every_key(project, computed):
    rows(project, (1, 1), (2, 2), (3, 3))
    project.write("models/own/rate.sql", "select {{ var('rate', 1) }} as rate")
    model = PER + "select id, n * rate as n from {{ ref('a') }}, {{ ref('rate') }}"
    project.write("models/own/b.sql", model)
    built(project)
    built(project, "--vars", "{rate: 10}")
    assert table(project, "b") == [(1, 10), (2, 20), (3, 30)]
    rows(project, (1, 1), (2, 2), (3, 3), (4, 0.5))  # Another type.
    built(project, "--vars", "{rate: 10}")
    assert project.value("select sum(n)::integer from b") == 65


def test_rows_made_from_an_outdated_lookup_are_not_kept(project, computed):
    rows(project, (1, 1), (2, 2))
    lookup = "select n, doubled(n) as twice from {{ distinct_keys('a', ['n']) }}"
    project.write("models/own/lookup.sql", lookup)
    model = "select id, doubled(twice) from {{ ref('a') }} left join {{ ref('lookup') }} using (n)"
    project.write("models/own/b.sql", PER + model)
    built(project)
    computed()
    rows(project, (1, 1), (2, 2), (3, 10))
    built(project)
    assert set(computed()) == {10, 20}
    rows(project, (1, 1), (2, 2), (3, 10), (4, 100))
    project.build("--select", "a", "--select", "b")
    built(project)
    assert table(project, "b") == [(1, 4), (2, 8), (3, 40), (4, 400)]


def test_a_failed_test_leaves_the_rows_and_their_stamps(project, computed):
    rows(project, (1, 1), (2, 2))
    project.write("models/own/b.sql", TOTALS)
    project.write("tests/small.sql", "from {{ ref('b') }} where twice > 10")
    built(project)
    rows(project, (1, 1), (2, 50))
    assert "fails small" in project.error("build", "--select", "own")
    assert table(project, "b") == [(1, 2), (2, 4)]
    (project.root / "tests/small.sql").unlink()
    built(project)
    assert table(project, "b") == [(1, 2), (2, 100)]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("select n from {{ ref('a') }}", "needs a column 'id'"),
        ("select id + 10 as id from {{ ref('a') }}", "gives one that it did not read"),
        ("from {{ ref('blank') }}", "which is NULL"),
        ("{{ config(materialized='view') }} from {{ ref('a') }}", "does not go with a view"),
        ("select id, llm('default', 'Hi').content as reply from {{ ref('a') }}", "whole, as reply"),
        ("select *, llm('default', 'Hi') as review from {{ ref('asked') }}", "whole, as reply"),
        ("select *, llm('default', 'Hi') as reply from {{ ref('asked') }}", "no other column"),
    ],
)
def test_a_model_that_cannot_be_built_per_key_is_refused(project, server, model, message):
    project.configure(llms={"teacher": server.llm()}, roles={"default": "teacher"})
    rows(project, (1, 1), (2, 2))
    project.write("models/own/asked.sql", "select 1 as id, llm('default', 'Hello') as reply")
    project.write("models/own/blank.sql", "select unnest([1, null]) as id")
    project.write("models/own/b.sql", PER + model)
    assert message in project.error("build", "--select", "own")


def test_unanswered_and_refused_calls_are_sent_again_and_reach_later_models(asking, server):
    asking.configure(slice_size=2)
    asking.write("models/prompts.sql", "select prompt as id from read_json('prompts.json')")
    call = "select id, llm('default', id, subject := id) as reply from {{ ref('prompts') }}"
    asking.write("models/answers.sql", PER + call)
    asking.write("models/read.sql", PER + "select id, reply.status from {{ ref('answers') }}")

    def statuses(*arguments):
        result = asking.build("--select", "+read", *arguments)
        return asking.column("select status from read order by id"), result.stderr

    prompts = numbered(5)
    asking.ask(prompts[:3])
    server.respond = lambda body: completion("", "content_filter") if "1" in str(body) else "Yes"
    assert statuses()[0] == ["ok", "filtered", "ok"]
    asking.ask(prompts)
    found, said = statuses("--offline")
    assert found == ["ok", "filtered", "ok", "pending", "pending"]
    assert "1 filtered" in said
    server.take()
    server.respond = last_message
    assert statuses()[0] == ["ok", "filtered", "ok", "ok", "ok"]
    assert statuses("--retry-refused")[0] == ["ok"] * 5
    assert sorted(map(last_message, server.take())) == [prompts[1], *prompts[3:]]


@pytest.mark.parametrize("ids", ["{{ ref('a') }}" + PER, "{{ distinct_keys('a', ['id']) }}"])
def test_a_refusal_gives_way_to_a_reply_that_another_target_paid_for(project, server, ids):
    project.write("models/own/b.sql", f"select id, llm('default', id) as reply from {ids}")
    project.write("models/own/a.sql", "select unnest({{ var('ids', ['x', 'y']) | literal }}) as id")
    project.configure(llms={"teacher": server.llm()}, roles={"default": "teacher"})
    server.respond = lambda body: completion("", "content_filter") if "'x'" in str(body) else "Yes"
    for path in ("target/first.duckdb", "target/second.duckdb"):
        project.configure(path=path)
        built(project)
    server.respond = last_message
    built(project, "--retry-refused")
    project.configure(path="target/first.duckdb")
    built(project, "--vars", "{ids: [x, y, z]}")
    assert project.column("select reply.content from b order by id") == ["x", "Yes", "z"]


@pytest.mark.parametrize("kept", [[1], []])
def test_keys_can_go_when_a_udf_reads_another_table(project, computed, kept):
    project.write("models/own/a.sql", "select unnest({{ var('ids', [1, 2]) }}::integer[]) as id")
    project.write("models/own/r.sql", "select unnest([1, 2]) as n")
    doubles = "with doubles as materialized (select n, doubled(n) as twice from {{ ref('r') }})"
    join = " select id, twice from {{ ref('a') }} left join doubles on id = n"
    project.write("models/own/b.sql", PER + doubles + join)
    built(project)
    built(project, "--vars", f"{{ids: {kept}}}")
    assert table(project, "b") == [(n, 2 * n) for n in kept]


def contents(project):
    """Every table but the accounts, with the counts that estimates rest on."""
    with duckdb.connect(project.root / "target/test.duckdb", read_only=True) as warehouse:
        found = {}
        for name, text in warehouse.sql("from _pipeline.models").fetchall():
            record = json.loads(text)
            counts = [record[each] for each in ("rows", "unanswered", "refused", "subjects")]
            if name not in ("llm_calls", "costs"):
                found[name] = counts, sorted(map(repr, warehouse.table(name).fetchall()))
        return found


def test_edited_questions_give_the_tables_of_a_build_from_nothing(demo, server, teacher):
    def sometimes(stage, reply):
        def choose(prompt):
            return reply() if zlib.crc32(f"{stage}{prompt}".encode()) % 4 == 0 else None

        teacher.overrides[stage] = choose

    sometimes("extract", lambda: "I cannot say.")
    sometimes("generate", lambda: "1. It fits.\nConclusion: (D)")
    sometimes(
        "verify", lambda: error(400, "The content filter stopped this.", code="content_filter")
    )
    sometimes("trace", lambda: completion("It may be", "length"))
    lines = (demo.root / "demo/train.jsonl").read_text().splitlines()
    pool = [json.loads(re.sub(r"\?", f", case {n}?", line)) for n in range(3) for line in lines]
    demo.configure(
        roles={"default": "teacher", "trace": ["teacher"]},
        vars={"chain_attempts": 2, "max_selected_paths": 1},
        slice_size=5,
    )
    chance, questions = random.Random(0), pool[:12]
    for _ in range(3):
        questions = [*chance.sample(pool, 4), *chance.sample(questions, 10)]
        questions[-1] = questions[-1] | {"answer_idx": "C", "answer": questions[-1]["options"]["C"]}
        demo.write("demo/train.jsonl", "".join(json.dumps(row) + "\n" for row in questions))
        demo.build()
    edited = contents(demo)
    assert edited["medreason"][1] and edited["int_extract_retries"][1]
    server.take()
    demo.delete_warehouse()
    demo.configure(slice_size=None)
    demo.build()
    assert not server.bodies
    assert contents(demo) == edited


def test_an_open_benchmark_question_needs_no_judge_for_medreason(demo):
    row = {"Question": "Which drug lowers a fever?", "Response": "Paracetamol does."}
    demo.write("open.json", json.dumps([row]))
    held_out = {"format": "huatuo", "path": "open.json", "split": "test"}
    demo.configure(
        sources=demo.target["sources"] | {"open": held_out},
        roles=dict.fromkeys(["extract", "link", "prune", "generate", "verify"], "teacher"),
    )
    demo.build()
    assert demo.value("select count(*) from medreason") == 8
