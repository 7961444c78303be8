"""An edit of the graph costs only the questions that it touches."""

import csv
import io

import pytest

from tests.fake_server import last_message
from tests.study import Study

ISLAND = [
    "indication",
    "indication",
    "X1",
    "X1",
    "organism",
    "aaa",
    "",
    "X2",
    "X2",
    "drug",
    "zzz",
    "",
]


def rewrite(study, change):
    with (study.root / "graph.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    text = io.StringIO()
    csv.writer(text).writerows([header, *change(rows)])
    study.write("graph.csv", text.getvalue())


def renumbered(rows):
    flipped = lambda cell: str(100 - int(cell)) if cell.isdecimal() else cell  # noqa: E731
    return [list(map(flipped, row)) for row in rows]


@pytest.mark.parametrize("preset", ["{}", "{preset: paper}"])
def test_what_touches_no_question_costs_nothing(tmp_path, server, preset):
    study = Study(tmp_path, questions=30, traced=0)
    study.configure(sources={"train": study.target["sources"]["train"]})
    server.respond = study.respond
    study.use(server.llm())
    build = ("--select", "+int_selected_paths", "--vars", preset)
    study.build(*build)
    paths = study.query("select question_id, path_text from int_selected_paths order by all")
    assert paths and any("Term 1 is" in last_message(body) for body in server.take())

    rewrite(study, renumbered)
    study.build(*build)
    assert server.take() == []
    assert (
        study.query("select question_id, path_text from int_selected_paths order by all") == paths
    )

    [(last_call,)] = study.journal("select max(call_id) from calls")
    rewrite(study, lambda rows: [ISLAND, *rows])
    study.build(*build)
    asked = {
        key for (key,) in study.journal(f"select subject from calls where call_id > {last_call}")
    }
    offers = (
        "select question_id from int_link_replies where prompt::varchar ~ '(?s).*(aaa|zzz) [(].*'"
    )
    assert asked == set(study.column(offers)) and len(asked) < 10


def test_another_graph_is_no_edit(tmp_path, server):
    study = Study(tmp_path, questions=1, traced=1)
    study.use(server.llm())
    for change, types in (
        (list, "disease, drug, effect/phenotype"),
        (lambda _: [ISLAND], "drug, organism"),
    ):
        rewrite(study, change)
        study.build("--select", "+stg_kg_node_types")
        assert study.value("from stg_kg_node_types") == types
