"""A question file's cells as text, under the names that its reader uses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from pipeline.errors import PipelineError, suggestion
from pipeline.inputs.files import columns_of
from pipeline.inputs.headers import PROBLEM, UNSHOWN, column_name
from pipeline.inputs.question_columns import Layout, Names, Row, choose_layout
from pipeline.inputs.question_settings import Source
from pipeline.inputs.unread_columns import refuse_unread
from pipeline.sql import identifier, literal

_SAMPLE_ROWS = 100
_EMPTY = ("", "[]", "{}")
# OpenAI's layout and ShareGPT's.
_CHAT = re.compile(r'(?s)\[\s*\{(?=.*"(?:role|from)":)(?=.*"(?:content|value)":)')
_TURNS = literal('[{"role":"varchar", "from":"varchar", "content":"varchar", "value":"varchar"}]')
_ROLES = {
    "user": "in ('user', 'human')",
    "assistant": "in ('assistant', 'gpt')",
    "system": "not in ('user', 'human', 'assistant', 'gpt')",
}
_NESTING = (
    " A nested field is named as in {question: data.text}. If the rows themselves are nested, set "
    "`json_path` to the keys that lead to them, joined by dots; '*' stands for every key."
)


@dataclass(frozen=True)
class Fields:
    texts: dict[str, str]  # SQL for each name.
    layout: Layout
    meanings: dict[str, str | None]  # The field that each column of the file became.


def read_fields(
    connection: duckdb.DuckDBPyConnection,
    relation: str,
    label: str,
    source: Source,
    names: Names | None,
) -> Fields:
    """Without `names`, the format's macro finds its columns by itself."""
    columns = _column_texts(connection, relation)
    in_order = list(columns)
    rows = _sample(connection, relation, columns) if names else []
    chats = [name for name in columns if any(_CHAT.match(row.get(name, "")) for row in rows)]
    for name in chats:
        columns |= _chat_texts(name, columns.pop(name))
    origins, texts = _renamed(source, columns, names or {}, label)
    if not names:
        return Fields(texts, {}, dict.fromkeys(columns, "macro"))

    if origins or chats:
        rows = _sample(connection, relation, texts)
    ignored = {*map(column_name, source.ignore_columns), *names.get("unused", [])} - origins.keys()
    usable = [name for name in texts if name not in ignored]
    layout = choose_layout(names, usable, origins, rows)
    _require_question_and_answer(label, names, layout, list(columns), rows)
    used = {name for chosen in layout.values() for name in chosen} | origins.keys()
    [question, *_] = origins.get("question") or layout["question"]
    leading = in_order[: in_order.index(question)] if question in in_order else []
    left = [name for name in usable if name not in used]
    refuse_unread(label, left, leading if source.format == "table" else [], layout, origins, rows)

    answer = layout.get("answer", [""])[0]
    [right, *_], options = origins.get(answer) or [answer], origins.get("options", [])
    if right in options and "wrong_options" in names:  # Its place would give it away.
        layout["wrong_options"] = [name for name in options if name != right]
        texts |= {name: columns[name] for name in layout["wrong_options"]}
        del layout["options"]
    meanings = {
        column: field.replace("option_columns", "options")
        for field, chosen in layout.items()
        for name in chosen
        for column in origins.get(name, [name])
    }
    return Fields(texts, layout, {name: meanings.get(name) for name in columns})


def _renamed(
    source: Source, columns: dict[str, str], names: Names, label: str
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The file's columns behind each name in `columns`, and SQL for all that a reader sees."""
    origins, texts = {}, {}
    for key, given in source.columns.items():
        field, listed = column_name(key), [given] if isinstance(given, str) else given
        origins[field] = [_find(name, field, columns, label) for name in listed]
        ends = "".join(sorted(name[-1] for name in origins[field]))
        is_series = len({name[:-1] for name in origins[field]}) == 1
        if field == "options" and is_series and "abcdefghij".startswith(ends):
            origins[field].sort()  # The key `A` means the column A, wherever it is listed.
        cells = ", ".join(columns[name] for name in origins[field])
        texts[field] = cells if isinstance(given, str) else f"to_json([{cells}])::varchar"
    taken = {name for listed in origins.values() for name in listed}
    # A column among the options may be the answer too, so that one keeps its name.
    answers = {*names.get("answer", []), *names.get("vague_answer", [])}
    taken -= answers.intersection(origins.get("options", []))
    return origins, {name: text for name, text in columns.items() if name not in taken} | texts


def _require_question_and_answer(
    label: str, names: Names, layout: Layout, columns: list[str], rows: list[Row]
) -> None:
    if "question" not in layout:
        missing = "question"
    elif not layout.keys() & {"answer", "answer_letter"}:
        missing = (names.get("answer") or names["answer_letter"])[0]
    else:
        return
    is_nested = any(cell.startswith(("{", "[{")) for row in rows for cell in row.values())
    raise PipelineError(
        f"{label} has no column '{missing}'. It has: {', '.join(columns[:30])}. "
        f"Check the source's `format`, or name the column in `columns`.{_NESTING * is_nested}"
    )


def _column_texts(connection: duckdb.DuckDBPyConnection, relation: str) -> dict[str, str]:
    texts = {}
    for name, sql_type in columns_of(connection, relation).items():
        is_nested = sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP"))
        texts[name] = f"{'to_json' if is_nested else ''}({identifier(name)})::varchar"
    del texts[PROBLEM]
    return texts


def _sample(
    connection: duckdb.DuckDBPyConnection, relation: str, texts: Mapping[str, str]
) -> list[Row]:
    """The first rows, and more for any column that is filled only further down."""

    def first_rows(condition: str) -> list[Row]:
        cells = ", ".join(texts.values())
        query = f"select {cells} from {relation} where {condition} limit {_SAMPLE_ROWS}"
        stripped = (
            [(cell or "").strip() for cell in row] for row in connection.sql(query).fetchall()
        )
        return [
            {name: cell for name, cell in zip(texts, row, strict=True) if cell not in _EMPTY}
            for row in stripped
        ]

    rows = first_rows(f"{PROBLEM} is null")
    for name, text in texts.items() if len(rows) == _SAMPLE_ROWS else ():
        if not any(name in row for row in rows):
            rows += first_rows(f"trim({text}) not in {literal(_EMPTY)}")
    return rows


def _chat_texts(name: str, text: str) -> dict[str, str]:
    """`messages` becomes `messages.system`, `messages.user` and `messages.assistant`."""
    turns, texts = f"try(from_json({text}, {_TURNS}))", {}
    speaker = 'lower(trim(coalesce(turn.role, turn."from")))'
    for role, condition in _ROLES.items():
        said = f"[coalesce(turn.content, turn.value) for turn in {turns} if {speaker} {condition}]"
        several = literal(f"{UNSHOWN}a chat with several turns of the {role}")
        plain = f"if({turns} is null, {text}, null)" if role == "user" else "null"
        texts[f"{name}.{role}"] = f"if(len({said}) > 1, {several}, coalesce({said}[1], {plain}))"
    return texts


def _find(given: str, field: str, columns: dict[str, str], label: str) -> str:
    """The column that an entry of `columns` names. A nested field is added as one."""
    name = column_name(given)
    for each in (name, f"{name}.{'user' if field == 'question' else 'assistant'}"):
        if each in columns:
            return each
    outer, *keys = given.split(".")
    if not keys or column_name(outer) not in columns:
        raise PipelineError(f"{label} has no column '{name}'.{suggestion(name, columns)}")
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)
    columns[given] = f"try(json_extract_string({columns[column_name(outer)]}, {literal(pointer)}))"
    return given
