"""Excel workbooks."""

import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl
import pyarrow as pa

from pipeline.errors import suggestion
from pipeline.inputs.cell_text import shown_text, stored_text
from pipeline.inputs.headers import (
    HEADER_SEARCH_ROWS,
    UNSHOWN,
    Header,
    Unreadable,
    cell_names,
    find_header,
)


def sheet_cells(
    path: Path,
    known: Collection[str],
    default_names: Sequence[str],
    sheet: str | None,
    as_shown: bool,
) -> tuple[Header, pa.Table]:
    """The header and the cells below it, of the named sheet or the one with the known columns."""
    sheets = _read_sheets(path, sheet, as_shown)
    headers = {
        name: header
        for name, rows in sheets.items()
        if (header := find_header(rows[:HEADER_SEARCH_ROWS], known, default_names))
    }
    if not headers:
        raise Unreadable("the workbook is empty")
    best = max(headers, key=lambda name: headers[name].known_count)
    rivals = [n for n in headers if headers[n].known_count >= min(headers[best].known_count, 2)]
    if len(rivals) > 1:
        raise Unreadable(f"several sheets hold a table ({', '.join(rivals)}). Set `sheet`")
    header, rows = headers[best], sheets[best]
    columns = [column[header.rows_before_data :] for column in zip(*rows, strict=True)]
    arrays = [pa.array(column, pa.string()) for column in columns]
    return header, pa.table(arrays, cell_names(len(arrays)))


def _read_sheets(path: Path, wanted: str | None, as_shown: bool) -> dict[str, list[list[str]]]:
    book = _load(path, data_only=False)
    sheets = [
        sheet
        for sheet in book.worksheets
        if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
    ]
    if wanted and not sheets:
        raise Unreadable(f"there is no sheet '{wanted}'.{suggestion(wanted, book.sheetnames)}")
    has_formulas = any(cell.data_type == "f" for sheet in sheets for cell in _filled(sheet))
    results = _load(path, data_only=True) if has_formulas else book
    return {sheet.title: _rows(sheet, results[sheet.title], as_shown) for sheet in sheets}


def _load(path: Path, data_only: bool) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # About styles.
            return openpyxl.load_workbook(file, data_only=data_only, rich_text=True)
    except (BadZipFile, KeyError, ParseError, ValueError):
        raise Unreadable("not an xlsx workbook, or a damaged or locked one") from None


def _filled(sheet: Any) -> list[Any]:
    # `iter_rows` would make every cell up to the last styled one, which may be a million down.
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _rows(sheet: Any, results: Any, as_shown: bool) -> list[list[str]]:
    texts = {}
    for cell in _filled(sheet):
        result = results.cell(cell.row, cell.column)
        if result.value is not None:
            texts[cell.row, cell.column] = shown_text(result) if as_shown else stored_text(result)
        elif result.data_type == "n" and as_shown:  # An empty text has the type `str`.
            texts[cell.row, cell.column] = f"{UNSHOWN}a formula that was never calculated"
    for merged in sheet.merged_cells.ranges:  # A cell that spans rows belongs to each of them.
        for row in range(merged.min_row + 1, merged.max_row + 1):
            texts[row, merged.min_col] = texts.get((merged.min_row, merged.min_col), "")
    columns = range(1, max((column for _, column in texts), default=0) + 1)
    rows = sorted({row for row, _ in texts})
    return [[texts.get((row, column), "") for column in columns] for row in rows]
