"""CSV and its relatives. The first lines show the layout, and DuckDB reads the rows."""

import csv
import glob
import re
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from pipeline.inputs.headers import (
    HEADER_SEARCH_ROWS,
    Header,
    Unreadable,
    cell_names,
    find_header,
    rows_under,
)
from pipeline.sql import literal

SEPARATORS = ",\t;|"
MAX_ROW_BYTES = 16_000_000
_ALL_BUT_QUOTES_AND_LINE_ENDS = bytes(set(range(256)) - set(b'"\n'))

csv.field_size_limit(MAX_ROW_BYTES)


def path_literal(path: Path) -> str:
    return literal(glob.escape(str(path)))  # DuckDB reads every path as a glob.


def find_layout(
    file: TextIO, known: Collection[str], default_names: Sequence[str]
) -> tuple[str, Header]:
    """The separator that reveals the most known columns, else the most rows of one width."""
    lines = list(islice(file, 20 * HEADER_SEARCH_ROWS))
    layouts = []
    for separator in SEPARATORS:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        head = list(islice(rows, HEADER_SEARCH_ROWS))
        if header := find_header(head, known, default_names):
            width = header.data_width or len(header.names)
            fitting = sum(len(row) == width for row in head) if width > 1 else 0
            layouts.append(((header.known_count, fitting, width > 1), separator, header))
    if not layouts:
        raise Unreadable("the file is empty")
    return max(layouts, key=lambda layout: layout[0])[1:]


def delimited_rows(file: TextIO, separator: str, header: Header, copy: Path, width: int) -> str:
    """A query for the rows. It reads `copy`: DuckDB wants UTF-8 and one kind of line end.

    A row with more cells than the header gets a problem, or past `width` cells raises an error.
    """
    file.seek(0)
    above = csv.reader(file, delimiter=separator, skipinitialspace=True)
    list(islice(above, header.rows_before_data))
    has_multiline_cells = _copy(file, copy)
    # Nothing is left to the sniffer, which samples too few rows.
    cells = f"""read_csv(
        {path_literal(copy)}, auto_detect = false, header = false, hive_partitioning = false,
        columns = {literal(dict.fromkeys(cell_names(width), "varchar"))},
        delim = {literal(separator)}, quote = '"', escape = '"', null_padding = true,
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {2 * MAX_ROW_BYTES},
        parallel = {not has_multiline_cells}
    )"""
    return rows_under(header, cells, width)


def _copy(file: TextIO, target: Path) -> bool:
    """Whether a quote stays open at the end of some line, which rules out parallel reading."""
    has_open_quote = False
    with target.open("wb") as copy:
        while block := (file.read(1 << 16) + file.readline()).encode():
            copy.write(block)
            if b'"' in block and not has_open_quote:
                marks = block.translate(None, _ALL_BUT_QUOTES_AND_LINE_ENDS)
                has_open_quote = b'"' in marks.replace(b'""', b"")
        # DuckDB drops a last cell whose quote is never closed. This blank row makes it an error.
        copy.write(b'\n"\v"\n')
    return has_open_quote


def fault_in_rows(error: Exception, header: Header) -> str:
    """DuckDB's complaint, without its advice about options that a user cannot set."""
    message = str(error)
    found = re.search(r"Line: (\d+)\s+Original Line: (.{0,60})", message)
    if not found:
        return f"not valid CSV ({message.splitlines()[0]})"
    row = f"the row at line {int(found[1]) + header.rows_before_data} ({found[2]}...)"
    if "Expected Number of Columns" in message:
        return f"{row} has more cells than the {len(header.names)} columns"
    if "Maximum line size" in message:
        return f"{row} is longer than {MAX_ROW_BYTES:,} bytes"
    return (
        f"{row} is not valid CSV. A cell that starts with a quote must end with one, and quotes "
        "inside it are doubled"
    )
