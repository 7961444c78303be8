"""The header of a CSV file or a sheet: finding it, naming its columns, and the rows under it."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from statistics import median_high

from pipeline.sql import identifier, literal

# The column that says why a row could not be read.
PROBLEM = "_problem"
# Starts a cell whose shown text cannot be told. What the cell holds follows.
UNSHOWN = "\ufdd0"
HEADER_SEARCH_ROWS = 50


class Unreadable(ValueError):
    """Why a file cannot be read. The caller adds the file's name."""


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    rows_before_data: int
    known_count: int
    data_width: int | None = None  # Of a file with no header: its usual number of columns.


def column_name(text: str) -> str:
    """`Option A`, ` option-a` and `OPTION_A` are one name."""
    return re.sub(r"[\s_-]+", "_", text.strip("\ufeff").strip().lower())


@lru_cache(maxsize=256)
def column_names(spellings: tuple[str, ...]) -> tuple[str, ...]:
    """Unique names. Of `Question` and `question`, the first becomes `question_2` in any order."""
    names = [column_name(text) or f"column_{n}" for n, text in enumerate(spellings, 1)]
    taken: set[str] = set()
    for position in sorted(range(len(names)), key=lambda n: spellings[n] != names[n]):
        base, copy = names[position], 1
        while names[position] in taken:
            copy += 1
            names[position] = f"{base}_{copy}"
        taken.add(names[position])
    return tuple(names)


def find_header(
    rows: Sequence[Sequence[str]], known: Collection[str], default_names: Sequence[str] = ()
) -> Header | None:
    """The row that names the most known columns, else the first that is as full as the data."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        return None
    hits = [len({column_name(cell) for cell in cells}.intersection(known)) for cells in filled]
    usual_width = median_high(len(cells) for cells in filled if cells)
    is_wide = [2 * len(cells) > usual_width for cells in filled]
    if default_names and max(hits) < 2:
        ends = [
            max(n for n, cell in enumerate(row, 1) if cell.strip())
            for row in compress(rows, is_wide)
        ]
        titles = next(n for n, cells in enumerate(filled) if len(cells) > 1 or is_wide[n])
        return Header(tuple(default_names), titles, 0, median_high(ends))
    position = max(range(len(rows)), key=lambda n: (hits[n] > 1 and hits[n], is_wide[n]))
    for cell in filled[position]:
        if column_name(cell) in known and filled[position].count(cell) > 1:
            raise Unreadable(f"two columns are named '{cell}'. Rename one")
    return Header(column_names(tuple(rows[position])), position + 1, hits[position])


def cell_names(width: int) -> list[str]:
    return [f"cell_{number}" for number in range(width)]


def rows_under(header: Header, cells: str, width: int) -> str:
    """A query for the rows that are not blank, the header over again, or a closing code fence.

    `cells` is a relation of the rows below the header, with the columns `cell_names(width)`.
    """
    names = header.names
    if header.data_width not in (None, len(names)):
        raise Unreadable(
            f"a file with no known header needs the {len(names)} columns {', '.join(names)}, and "
            f"this has {header.data_width}. Add a header row, or name its columns in `columns`"
        )
    raw = cell_names(width)
    texts = [
        f"case when {cell} >= '!' then {cell} "
        rf"when not regexp_full_match({cell}, '[\s\v]*') then ltrim({cell}, ' ') end"
        for cell in raw
    ]
    columns = [f"{text} as {identifier(name)}" for text, name in zip(texts, names, strict=False)]
    surplus = ", ".join(["null", *raw[len(names) :]])
    problem = literal(f"the row has more cells than the {len(names)} columns")
    repeats = [
        f"regexp_full_match({cell}, {literal(_spellings(name))})"
        for number, (cell, name) in enumerate(zip(raw, names, strict=False), 1)
        if name != f"column_{number}"
    ]
    return f"""
        select {", ".join(columns)},
            if(trim(concat({surplus})) <> '', {problem}, null) as {PROBLEM}
        from {cells}
        where case
            when {" and ".join(repeats[:3]) or "false"} then false
            when {raw[0]} = '```' then false
            else coalesce({", ".join(texts)}) is not null
        end
    """


def _spellings(name: str) -> str:
    """A pattern for the texts that `column_name` turns into this name."""
    words = r"[\s_-]+".join(rf"\Q{word}\E" for word in name.split("_"))
    return rf"(?i)[\s\x{{feff}}]*{words}\s*"
