"""What became of the questions: sources, Table 6, the funnel, and overlap with benchmarks."""

from collections.abc import Iterator
from functools import partial

from pipeline.publish.charts import bars
from pipeline.publish.charts.canvas import BLUE, GREEN, GREY, ORANGE, PALETTE, PINK, RED, SKY
from pipeline.publish.report.blocks import (
    Block,
    Chart,
    Note,
    Reader,
    Table,
    cell,
    heading,
    percent,
    pivot,
    tidy,
)

_STAGE_COLOURS = {
    "kept": BLUE,
    "questions": GREY,
    "extract": ORANGE,
    "link": GREEN,
    "search": PINK,
    "prune": SKY,
    "generate": RED,
    "verify": PALETTE[-2],
    "filter": PALETTE[-1],
}


def table_6(reader: Reader) -> Iterator[Block]:
    yield reader.table(
        "Questions read, given a chain, and kept",
        """
        select
            coalesce(source, 'Total') as source,
            sum(raw) as raw,
            sum(generated) as generated,
            sum(filtered) as filtered,
            sum(filtered) / sum(raw) as share_kept
        from data_statistics
        group by rollup (source)
        order by data_statistics.source nulls last
        """,
        {"share_kept": percent},
        note="The layout of Table 6 in the MedReason paper.",
        has_total=True,
    )


def sources(reader: Reader) -> Iterator[Block]:
    yield reader.table(
        "Sources",
        """
        select source, split, format, rejected, readable, questions as taken
        from source_statistics
        order by split <> 'train', source
        """,
        labels=3,
        note="Taken: within the limits. Only the split train feeds training data.",
    )


def funnel(reader: Reader) -> Iterator[Block]:
    query = """
        select stage, status, source, questions
        from funnel_statistics
        order by stage_number nulls last, status = 'kept', stage, status, source
    """
    rows = reader.rows(query)
    names = sorted({row["source"] for row in rows})
    by_stage: dict[str, dict[str, int]] = {name: {} for name in names}
    for row in rows:
        stages, stage = by_stage[row["source"]], row["stage"] or row["status"]
        stages[stage] = stages.get(stage, 0) + row["questions"]
    seen = dict.fromkeys(row["stage"] or row["status"] for row in rows)
    colours = {s: _STAGE_COLOURS.get(s, GREY) for s in sorted(seen, key=lambda s: s != "kept")}
    yield Chart(
        "The share kept, and the stage at which the rest stopped",
        partial(bars.stacked_shares, by_stage, colours, "Training questions"),
        "“questions” drops repeats and benchmark overlap." if "questions" in seen else "",
    )
    reasons = pivot(((r["stage"], r["status"]), r["source"], r["questions"]) for r in rows)
    yield Table(
        "Questions by outcome",
        ["Stage", "Outcome", *names, "All"],
        [
            [
                stage or "",
                heading(status),
                *(cell(counts.get(name, 0)) for name in names),
                cell(sum(counts.values())),
            ]
            for (stage, status), counts in reasons.items()
        ],
        labels=2,
        query=tidy(query),
        has_total="kept" in seen,
    )


def overlap(reader: Reader) -> Iterator[Block]:
    if reader.origin.variables.get("drop_benchmark_overlap") is False:
        yield Note("Overlap was not looked for: drop_benchmark_overlap is false.", is_warning=True)
        return
    table = reader.table(
        "Benchmark questions that the training sources repeat",
        """
        select
            held_out_source as benchmark,
            nullif(array_to_string(training_sources, ', '), '') as found_in,
            held_out_questions as questions,
            matched,
            matched / nullif(held_out_questions, 0) as share,
            training_questions as dropped
        from overlap_statistics
        order by benchmark
        """,
        {"share": percent},
        labels=2,
        note="Dropped: training questions that repeat or rewrite one of its questions.",
    )
    unchecked = "No source is held out, so the training questions were not checked against any."
    yield table if table.rows else Note(unchecked)
