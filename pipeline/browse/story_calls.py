"""The part of a story that lists its requests and their cost, with prompts and replies."""

from collections.abc import Iterator

from pipeline.browse.blocks import Block, Exchange, Section, Table, Text
from pipeline.browse.tables import Lookup
from pipeline.reporter import counted, dollars
from pipeline.run.records import Row

_COLUMNS = ["Step", "Table", "LLM", "Status", "Calls", "Tokens in", "Tokens out", "Cost"]
# The row without a key is the total.
_SUMS = """
    request_key, min(llm) as llm, count(*) as calls, count(dollars) as priced_calls,
    sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens, sum(dollars) as dollars
"""


def calls_section(lookup: Lookup, has_prompts: bool) -> Section:
    requests = _requests(lookup)
    if not requests:
        return Section("Calls and cost", [])
    # By key, not by question_id: a request that two questions share is sent for only one of them.
    by_key = "where request_key in (select unnest(?)) group by rollup (request_key)"
    sums = {
        row["request_key"]: row for row in lookup.select("llm_calls", _SUMS, by_key, list(requests))
    }
    rows = []
    for key, request in requests.items():
        llm = sums[key]["llm"] if key in sums else ""
        cells = [request["step"], request["table"], llm, request["reply"]["status"]]
        rows.append([*cells, *_numbers(sums.get(key))])
    rows.append(["Total", "", "", "", *_numbers(sums.get(None))])
    blocks: list[Block] = [Table(_COLUMNS, rows, number_columns=4)]
    if has_prompts:
        blocks += map(_exchange, requests.values())
    section = Section("Calls and cost", blocks)
    sent = {key for key, request in requests.items() if request["reply"]["status"] != "pending"}
    if uncounted := sent - sums.keys():
        section.warnings.append(
            f"The total leaves out {counted(len(uncounted), 'request')} that llm_calls lacks: "
            "another target paid, or the build has not reached that table."
        )
    return section


def _requests(lookup: Lookup) -> dict[str, Row]:
    """By key, from every model that calls an LLM about a question, the user's own too."""
    tables = lookup.tables
    names = [name for name in tables.records if tables.has(name, "question_id", "prompt", "reply")]
    names.sort(key=lambda name: ("trace" in name, len(tables.lineage(name)), name))
    requests: dict[str, Row] = {}
    for name in names:
        if tables.records[name].role:
            for row in _rows(lookup, name):
                requests.setdefault(row["key"], row | {"table": name})
    return requests


def _rows(lookup: Lookup, name: str) -> Iterator[Row]:
    columns = "reply.request_key as key, * exclude (question_id)"
    is_second_ask = lookup.tables.has(name, "first_request_key")
    for row in lookup.of_question(name, columns, "columns(* exclude (prompt, reply)), key"):
        notes = [
            lookup.tables.records[name].role,
            row.get("reading") in ("closed_book", "conclusion") and row["reading"],
            is_second_ask and "second ask",
        ]
        if row["key"]:
            yield row | {"step": ", ".join(map(str, filter(None, notes)))}


def _numbers(sums: Row | None) -> list[str]:
    if not sums or not sums["calls"]:
        return [""] * 4
    cost = "unknown"
    if sums["priced_calls"] == sums["calls"]:
        cost = dollars(sums["dollars"])
    elif sums["dollars"]:
        cost = f"at least {dollars(sums['dollars'])}"
    counts = [sums["calls"], sums["input_tokens"], sums["output_tokens"]]
    return [*("" if each is None else f"{each:,}" for each in counts), cost]


def _exchange(request: Row) -> Exchange:
    prompt, reply = request["prompt"], request["reply"]
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    messages = [Text(message["content"], message["role"]) for message in prompt]
    for label, field in (("thinking", "reasoning"), ("reply", "content"), ("error", "error")):
        if reply[field] is not None:
            messages.append(Text(reply[field], label))
    return Exchange(f"{request['step']} ({request['table']}, {request['key']})", messages)
