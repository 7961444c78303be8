"""Which column of a file holds which field."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

Row = Mapping[str, str]  # The cells that are filled.
Names = Mapping[str, Sequence[str]]  # A format's entry in macros/readers/columns.yml.
Layout = dict[str, list[str]]

OPTION_COLUMN = re.compile(
    r"(?P<series>(?:opt?|(?:answer_)?option|(?:answer_)?choice|ans|answer|alternative)_?|)"
    r"[(\[]?(?:[^\W_s]|\d\d|iv|[iv]i{1,2})[)\].:]?"
)
WRONG_COLUMN = re.compile(r"(?:(?:incorrect|wrong)(?:_?(?:answer|option))?|distractor)_?\w?")
_LABEL = re.compile(r"(?is)\W*(?:(?:option|choice|answer)\W*)?\w(?:\.0)?(?:\W*|[.):]\s.*)")
_LABELLED = re.compile(r"\[?\s*\{")
# How many columns a field can have, where that is not one.
_MOST_COLUMNS = {"answer_letter": 2, "answer": None, "option_columns": None, "wrong_options": None}


def choose_layout(
    names: Names, columns: Sequence[str], mapped: Collection[str], rows: Sequence[Row]
) -> Layout:
    """`mapped` are the names that the source's `columns` sets; each is among the columns."""
    filled = {name for row in rows for name in row}
    # With no labels, these may hold the accepted answers, or the one that was chosen.
    unlabelled = {
        name
        for name in ("answer_options", "answers", "option")
        if not mostly([_LABELLED.match(row[name]) for row in rows if name in row])
    }
    columns = [name for name in columns if name not in unlabelled]
    layout = {}
    for field, usual in names.items():
        present = [name for name in ([field] if field in mapped else usual) if name in columns]
        if chosen := [name for name in present if name in filled] or present[:1]:
            layout[field] = chosen
    layout.pop("unused", None)

    if "options" in names:
        listed = {key: layout.pop(key) for key in ("options", "wrong_options") if key in layout}
        used = [key for key in listed if key in mapped or listed[key][0] in filled]
        layout |= {used[0]: listed[used[0]]} if used else _option_columns(names, columns, filled)

    vague = layout.pop("vague_answer", [])
    if "answer" in mapped and "vague_answer" in names:  # The user has chosen among the keys.
        vague = []
        if layout.get("answer_letter") != ["answer_letter"]:
            layout.pop("answer_letter", None)
    if vague and not layout.keys() & {"answer", "answer_letter"}:
        layout["answer"] = [vague.pop(0)]
    if keys := [name for name in vague if names_options(name, layout, rows)]:
        layout["answer"] = [name for name in layout.get("answer", []) if name in filled] + keys
    return {field: chosen[: _MOST_COLUMNS.get(field, 1)] for field, chosen in layout.items()}


def names_options(name: str, layout: Layout, rows: Sequence[Row]) -> bool:
    """Whether most cells of a column are like a label or an option's text."""
    return mostly(
        [
            _LABEL.fullmatch(row[name]) or is_among(row[name], question_cells(row, layout))
            for row in rows
            if name in row
        ]
    )


def question_cells(row: Row, layout: Layout) -> list[str]:
    fields = ("question", "context", "options", "option_columns")
    return [row[name] for field in fields for name in layout.get(field, []) if name in row]


def is_among(text: str, cells: Sequence[str]) -> bool:
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    return any(text in cell or escaped in cell for cell in cells)


def mostly(findings: Sequence[object]) -> bool:
    return 2 * sum(map(bool, findings)) > len(findings)


def _option_columns(names: Names, columns: Sequence[str], filled: Collection[str]) -> Layout:
    series = defaultdict(list)
    for name in sorted(columns):
        if match := OPTION_COLUMN.fullmatch(name):
            series[match["series"]].append(name)
    # A column called `n` or `x` is no option, unless the series gets that far.
    if not {"j", "iv"}.intersection(columns):
        series[""] = [name for name in series[""] if not re.fullmatch("[j-z]", name)]
    if len(longest := max(series.values(), key=len, default=[])) > 1:
        return {"option_columns": longest}
    wrong = [name for name in columns if WRONG_COLUMN.fullmatch(name) and name in filled]
    return {"wrong_options": wrong} if wrong and "wrong_options" in names else {}
