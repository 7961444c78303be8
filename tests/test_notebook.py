"""`pipeline.open()`."""

import asyncio

import pytest

import pipeline
from pipeline.errors import PipelineError
from tests.asking import numbered


def test_a_notebook_plans_builds_and_queries_inside_its_own_event_loop(asking, server):
    asking.ask(numbered(3))
    project = pipeline.open(asking.root)
    [row] = project.plan("answers").to_dicts()
    assert (row["model"], row["calls"], server.bodies) == ("answers", 3, [])

    async def cell():
        project.build(select="answers")

    asyncio.run(cell())
    frame = project.query("select reply, parse_answer('B', ['x', 'y']).letter as b from answers")
    assert sorted(frame["reply"].struct["content"]) == numbered(3)
    assert frame["b"].to_list() == ["B"] * 3
    assert project.plan("answers").is_empty()


def test_an_idle_notebook_blocks_no_build_and_sees_its_result(asking):
    asking.configure(lock_timeout=0)
    project = pipeline.open(asking.root)
    project.build("answers", offline=True)
    assert project.query("select reply.status from answers").item() == "pending"
    with asking.start_build() as process:
        assert process.wait() == 0
    assert project.query("select reply.status from answers").item() == "ok"


def test_errors_are_raised_with_their_cause(asking):
    project = pipeline.open(asking.root)
    with pytest.raises(PipelineError, match="nowhere"):
        project.query("from nowhere")
    with pytest.raises(PipelineError, match="max_cost"):
        project.build("answers", max_cost=0)
