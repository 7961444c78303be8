"""Refusing to leave a column that looks like options, a second key or part of the case."""

import re
from collections.abc import Collection, Sequence

from pipeline.errors import PipelineError
from pipeline.inputs.question_columns import (
    OPTION_COLUMN,
    WRONG_COLUMN,
    Layout,
    Row,
    is_among,
    mostly,
    names_options,
    question_cells,
)

_OPTIONS_NAME = re.compile(
    r"(?:.*_)?(?:options?|choices?|answers|alternatives?|distractors?|candidates)(?:_.{1,2})?"
)
_KEY_WORDS = {"answer", "ans", "correct", "right", "gold", "key", "solution", "truth", "label"}
_TALLY_NAME = re.compile(r"(?:n|nb|nbr|num|number)_.*|.*_(?:count|length)")
_CASE_WORDS = {"case", "vignette", "scenario", "context", "contexts", "passage", "abstract"}
_CASE_WORDS |= {"history", "patient", "background", "presentation", "stem", "input", "paragraph"}
_CASE_WORDS |= {"findings", "labs", "symptoms", "vitals"}
_PATIENT = re.compile(r"An? \d+.(?:year|month|week|day).old")


def refuse_unread(
    label: str,
    left: Sequence[str],
    leading: Collection[str],
    layout: Layout,
    mapped: Collection[str],
    rows: Sequence[Row],
) -> None:
    """`leading` are the columns that stand before the question, as a case does."""

    def refuse(names: list[str], field: str, content: str) -> None:
        if listing := ", ".join(names):
            raise PipelineError(
                f"{label}: {listing} would not be read, yet may hold {content}. Name the right "
                f"columns for `{field}` in the source's `columns`, "
                f"or set `ignore_columns: [{listing}]`."
            )

    def new(names: list[str]) -> list[str]:
        return [name for name in names if not _repeats_the_question(name, layout, rows)]

    has_options = bool(layout.keys() & {"options", "option_columns", "wrong_options"})
    is_declared_open = "options" in mapped and not _values("options", rows)
    if not is_declared_open:
        options = new([name for name in left if _is_like_options(name, has_options, rows)])
        refuse(options, "options", "options")
        refuse([] if has_options else _holders(left, layout, rows), "options", "options")
    if "answer" not in mapped:
        keys = [name for name in left if _is_like_key(name, layout, rows)]
        refuse(keys, "answer", "a second answer")
    cases = [name for name in left if _is_like_case(name, name in leading, rows)]
    refuse(new(cases), "context", "the case")


def _values(name: str, rows: Sequence[Row]) -> list[str]:
    return [row[name] for row in rows if name in row]


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", " ".join(texts)))


def _repeats_the_question(name: str, layout: Layout, rows: Sequence[Row]) -> bool:
    pairs = ((row[name], question_cells(row, layout)) for row in rows if name in row)
    return all(
        is_among(text, cells) or set() < _words(text) <= _words(*cells) for text, cells in pairs
    )


def _is_like_options(name: str, has_options: bool, rows: Sequence[Row]) -> bool:
    if (match := OPTION_COLUMN.fullmatch(name)) and (match["series"] or "a" <= name <= "h"):
        return not name.startswith("answer") or not has_options
    values = _values(name, rows)
    if WRONG_COLUMN.fullmatch(name):
        return not all(re.fullmatch(r"(?i)\d+|true|false", text) for text in values)
    is_listing = any(text.startswith(("[", "{")) for text in values)
    is_text = not has_options and not all(map(str.isdigit, values))
    return bool(_OPTIONS_NAME.fullmatch(name)) and (is_listing or is_text)


def _holders(left: Sequence[str], layout: Layout, rows: Sequence[Row]) -> list[str]:
    """Options under names of their own: the answer is now in one column, now in another."""
    answer = layout.get("answer", [""])[0]
    hits = [{name for name in left if row.get(name, "") == row.get(answer)} for row in rows]
    holders = [name for name in left if 0 < sum(name in hit for hit in hits) < len(rows)]
    return holders if len(holders) > 1 and mostly([len(hit) == 1 for hit in hits]) else []


def _is_like_key(name: str, layout: Layout, rows: Sequence[Row]) -> bool:
    keys = layout.get("answer_letter", []) + layout.get("answer", [])
    options = dict(zip("abcdefghij", layout.get("option_columns", []), strict=False))

    def agrees(row: Row) -> bool:
        meant = (row[name], row.get(options.get(row[name].lower(), ""), row[name]))
        return any(row.get(key, "").lower() == text.lower() for key in keys for text in meant)

    differing = [row for row in rows if name in row and not agrees(row)]
    if _KEY_WORDS & _words(name) and not _TALLY_NAME.fullmatch(name):
        return names_options(name, layout, differing)
    letters = _values(name, rows)  # Unlike a grade, a revised key mostly agrees with the first.
    return 0 < 2 * len(differing) < len(letters) and set(letters) <= set("ABCDE")


def _is_like_case(name: str, is_leading: bool, rows: Sequence[Row]) -> bool:
    values = _values(name, rows)
    is_instruction = name.endswith(".system") or name in ("instruction", "prompt")
    is_story = mostly([_PATIENT.match(t) or (is_leading and len(t.encode()) > 80) for t in values])
    may_be_case = is_instruction or (is_story and not {"question", *_KEY_WORDS} & _words(name))
    # A text that is the same for every row is no case, unless its name says so.
    is_case = bool(_CASE_WORDS & _words(name)) or (may_be_case and len(set(values)) > 1)
    return is_case and mostly([_is_prose(text) for text in values])


def _is_prose(text: str) -> bool:
    return len(text.split()) > 3 or (len(text) > 11 and not text.isascii())
