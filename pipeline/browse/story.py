"""One question's story: what each stage made of it."""

from collections.abc import Iterator
from itertools import count

from pipeline.browse.blocks import (
    Block,
    Options,
    Path,
    Paths,
    Section,
    Story,
    Text,
    facts,
    lettered,
    stated,
)
from pipeline.browse.story_calls import calls_section
from pipeline.browse.story_mentions import mentions_section
from pipeline.browse.tables import Lookup, NotFound, Tables
from pipeline.compile.templates import attempt_name
from pipeline.reporter import counted
from pipeline.run.records import Row


def tell(tables: Tables, question_id: str, has_prompts: bool = False) -> Story:
    tables.require_questions()
    lookup = Lookup(tables, question_id)
    question = lookup.one("stg_questions", "*")
    if not question:
        raise NotFound(f"There is no question with the id '{question_id}'.")
    sections = []
    for section in _sections(lookup, question, has_prompts):
        warnings = lookup.take_warnings()
        if section.blocks or warnings:
            section.warnings += warnings
            sections.append(section)
    return Story(question_id, sections)


def _sections(lookup: Lookup, question: Row, has_prompts: bool) -> Iterator[Section]:
    yield _question(question)
    yield _outcome(lookup, question)
    if question["split"] == "train":
        yield mentions_section(lookup)
        yield _paths(lookup)
        yield from _attempts(lookup, question)
    yield from _traces(lookup, question)
    yield calls_section(lookup, has_prompts)


def _question(question: Row) -> Section:
    blocks: list[Block] = []
    if question["context"]:
        blocks.append(Text(question["context"], "Context"))
    blocks.append(Text(question["question"]))
    if question["options"]:
        blocks.append(Options(lettered(question["options"]), question["answer_letter"]))
    else:
        blocks.append(Text(question["answer"], "Answer"))
    if question["answer_explanation"]:
        blocks.append(Text(question["answer_explanation"], "The source's explanation", True))
    if question["source_reasoning"] not in (None, question["answer_explanation"]):
        blocks.append(Text(question["source_reasoning"], "The source's reasoning", True))
    origin = {
        "Source": f"{question['source']} ({question['split']})",
        "Id in the source": question["id_in_dataset"],
        "Subject": question["subject"],
    }
    return Section("Question", [*blocks, facts(origin)])


def _outcome(lookup: Lookup, question: Row) -> Section:
    if question["split"] != "train":
        return Section("Outcome", [Text("Held out: it feeds no training data.")], "held_out")
    outcome = lookup.one("outcomes", "status, stage, detail")
    if not outcome:  # A repeat is known to be one long before `outcomes` is built.
        early = lookup.one("int_training_questions", "failure as status, detail")
        outcome = early | {"stage": "questions"} if early and early["status"] else None
    if not outcome:
        if not lookup.tables.project.target.graph:
            return Section("Outcome", [Text("No chain is written: this target has no graph.")])
        outcome = {"status": "not_finished", "stage": None, "detail": None}
    summary = {
        "kept": "Kept: it is in medreason.",
        "call_failed": f"A call of the {outcome['stage']} stage failed. Build again to retry it.",
        "not_finished": "The build has not finished with it. Run `pipeline build`.",
    }.get(outcome["status"], f"Dropped at the {outcome['stage']} stage.")
    blocks: list[Block] = [Text(summary)]
    if outcome["detail"]:
        blocks.append(facts({"Evidence": outcome["detail"]}))
    return Section("Outcome", blocks, outcome["status"])


def _paths(lookup: Lookup) -> Section:
    pairs = lookup.of_question("int_pairs", "source_index")
    offered = lookup.of_question("int_candidate_paths", "node_indexes", "part, path_number")
    kept = lookup.of_question(
        "int_selected_paths", "path_rank, node_indexes, node_names, path_text"
    )
    if not (pairs or offered or kept):
        return Section("Paths", [])
    tables = lookup.tables
    # Ranks from an older chain would point at other paths.
    is_chain_older = tables.is_outdated("int_last_attempts")
    chain = None if is_chain_older else lookup.one("int_last_attempts", "used_path_ranks")
    used = (chain and chain["used_path_ranks"]) or []
    is_pruned = tables.has("int_selected_paths") and bool(
        kept or not tables.is_outdated("int_selected_paths")
    )

    steps = [f"{counted(len(pairs), 'pair')} of nodes"]
    if tables.has("int_candidate_paths"):
        steps.append(f"{counted(len(offered), 'path')} offered")
    if offered and is_pruned:
        steps.append(f"{len(kept)} kept")
    blocks: list[Block] = [Text(f"{', '.join(steps)}.")]
    if kept:
        paths = [
            Path(row["node_names"], row["path_text"], row["path_rank"] in used) for row in kept
        ]
        blocks.append(Paths("Kept", paths))
    kept_nodes = [row["node_indexes"] for row in kept]
    others = [row["node_indexes"] for row in offered if row["node_indexes"] not in kept_nodes]
    if paths := _worded(lookup, others):
        blocks.append(Paths("Offered, not kept" if is_pruned else "Offered", paths, bool(kept)))
    return Section("Paths", blocks)


def _worded(lookup: Lookup, paths: list[list[int]]) -> list[Path]:
    if not paths:
        return []
    rows = lookup.select(
        "int_path_texts",
        "node_names, path_text",
        "where question_id = $2 and node_indexes in (select unnest($1::bigint[][])) "
        "order by list_position($1::bigint[][], node_indexes)",
        paths,
        lookup.question_id,
    )
    return [Path(row["node_names"], row["path_text"]) for row in rows]


def _attempts(lookup: Lookup, question: Row) -> Iterator[Section]:
    for attempt in count(1):
        columns = "chain, teacher_saw_answer, failure, detail"
        chain = lookup.one(attempt_name("int_chains", attempt), columns)
        suffix = f", attempt {attempt}" if attempt > 1 else ""
        if not chain:
            yield Section(f"Chain{suffix}", [])
            return
        told = facts({"Teacher saw the answer": _yes_or_no(chain["teacher_saw_answer"])})
        yield Section(f"Chain{suffix}", [Text(chain["chain"] or "No chain came back."), told])

        columns = "verifier_answer, is_correct, is_correct_closed_book, failure, detail"
        verdict = lookup.one(attempt_name("int_verdicts", attempt), columns)
        if verdict or chain["failure"]:
            yield _verdict(f"Verdict{suffix}", verdict or chain, question)


def _verdict(title: str, verdict: Row, question: Row) -> Section:
    answer = verdict.get("verifier_answer")
    if option := lettered(question["options"]).get(answer or ""):
        answer = stated(answer, option)
    findings = {
        "The verifier's answer": answer,
        "Right with the chain": _yes_or_no(verdict.get("is_correct")),
        "Right without it": _yes_or_no(verdict.get("is_correct_closed_book")),
        "Evidence": verdict["detail"],
    }
    return Section(title, [facts(findings)], verdict["failure"] or "passed")


def _traces(lookup: Lookup, question: Row) -> Iterator[Section]:
    traces = lookup.of_question(
        "traces",
        "model, sample_number, status, reasoning, response, has_thinking, predicted_answer, "
        "predicted_answer_idx, is_cut_off, error",
        "model, sample_number",
    )
    if not traces:
        is_due = question["is_traced"] and lookup.tables.project.target.roles.get("trace")
        waiting: list[Block] = [Text("No trace yet. Run `pipeline build`.")]
        yield Section("Traces", waiting if is_due else [], "not_finished")
    for trace in traces:
        title = f"Trace by {trace['model']}"
        if any(each["sample_number"] for each in traces):
            title += f", sample {trace['sample_number']}"
        blocks: list[Block] = []
        if trace["has_thinking"]:
            blocks.append(Text(trace["reasoning"], "Thinking", is_aside=bool(trace["response"])))
        if trace["response"]:
            blocks.append(Text(trace["response"]))
        findings = {
            "Read as": stated(trace["predicted_answer_idx"], trace["predicted_answer"])
            or "no answer",
            "Cut off": "yes" if trace["is_cut_off"] else None,
            "Error": trace["error"],
        }
        yield Section(title, [*blocks, facts(findings)], trace["status"])


def _yes_or_no(value: bool | None) -> str | None:
    return None if value is None else "yes" if value else "no"
