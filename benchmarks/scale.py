"""A whole build with no latency, then the commands that people run on it."""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from benchmarks.browsing import time_server
from benchmarks.harness import forgetful_server, median_of, medqa_source, run, write_lines
from benchmarks.questions import BenchmarkTeacher, Row, questions_with_entities
from tests.harness import ProjectFolder

ADDED = 100


def slowest_models(output: str) -> str:
    times = re.findall(r"^(\w+): [\d,]+ rows?.*, (?:(\d+) min )?([\d.]+) s$", output, re.M)
    seconds = {name: 60 * int(minutes or 0) + float(rest) for name, minutes, rest in times}
    slowest = sorted(seconds, key=seconds.__getitem__, reverse=True)[:12]
    return "  slowest, in seconds: " + ", ".join(f"{name} {seconds[name]:.1f}" for name in slowest)


def time_builds(
    project: ProjectFolder, questions: Callable[[int], Iterator[Row]], count: int
) -> None:
    file, calls = project.root / "questions.jsonl", "select count(*) from llm_calls"
    write_lines(file, questions(count))
    full = run(project, "build")
    paid = project.value(calls)
    print(f"{count:,} questions, {paid:,} calls: {full}")
    print(f"  {1000 * full.cpu_seconds / count:.1f} ms of CPU a question, sending included")
    print(slowest_models(full.output))
    print(f"A build with nothing to do: {median_of(5, lambda: run(project, 'build'))}")

    # At the top, they change the row number, and so `id_in_dataset`, of every other question.
    write_lines(file, chain(islice(questions(count + ADDED), count, None), questions(count)))
    more = run(project, "build")
    paid, share = project.value(calls) - paid, more.seconds / full.seconds
    print(f"{ADDED} added at the top: {paid} calls, {more}; {share:.1%} of the full build")
    print(slowest_models(more.output))


def time_commands(project: ProjectFolder, table: str) -> None:
    question_id = project.value(f"select min(question_id) from {table}")
    for command in (
        ["plan"],
        ["test"],
        ["explain", question_id],
        ["report", "--output", project.root / "report.html"],
        ["export", table, "--output", project.root / "export"],
        ["export", table, "--output", project.root / "export", "--format", "jsonl"],
        ["export", table, "--output", project.root / "export", "--shape", "think"],
    ):
        label = " ".join([command[0], *map(str, command[4:])])
        print(f"{label}: {run(project, *command)}")
    time_server(project.root)


def measure(project: ProjectFolder, data: Path, graph: Path | None, count: int) -> None:
    held_out = medqa_source(data / "questions" / "medmcqa_dev.json", "test", trace=False)
    with forgetful_server(BenchmarkTeacher(data)) as server:
        project.configure(
            graph=graph and {"path": str(graph.resolve())},
            llms={"teacher": server.llm(concurrency=64, price={"input": 1, "output": 4})},
            roles={"default": "teacher"} if graph else {"trace": ["teacher"]},
            sources={
                "made_up": medqa_source("questions.jsonl"),
                "held_out": held_out | {"format": "medmcqa"},
            },
        )
        if graph:
            print(f"Loading the graph: {run(project, 'build', '--select', '+stg_kg_nodes')}")
            run(project, "build", "--select", "+stg_kg_embeddings")
        time_builds(project, partial(questions_with_entities, data), count)
    time_commands(project, "medreason" if graph else "traces")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--graph", type=Path, help="build MedReason on this graph, not traces")
    parser.add_argument("--count", type=int, default=55_000)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the project in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = ProjectFolder((arguments.keep or Path(scratch)).resolve())
        measure(project, arguments.data.resolve(), arguments.graph, arguments.count)


if __name__ == "__main__":
    main()
