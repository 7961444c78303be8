"""JSON and JSON Lines, told apart by their content: `.json` files are often JSON Lines."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa

from pipeline.errors import suggestion
from pipeline.inputs.headers import PROBLEM, Unreadable, column_name, column_names

# A row that could not be read has the one key PROBLEM, which holds the reason.
Record = dict[str, object]


class _Decimal(str):
    """A number with a point, as it was written."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        for key, value in pairs:
            if value != result[key]:
                raise Unreadable(f"the key '{key}' is set twice")
    return result


# NaN is a missing value.
_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_Decimal, parse_constant=lambda _: None, strict=False
).decode
_encode = json.JSONEncoder(ensure_ascii=False).encode


def json_records(file: TextIO, known: Collection[str], path: str | None) -> Iterator[Record]:
    """`path` leads to the rows, in the document or in each line: keys or `*`, joined by dots."""
    head = list(islice(filter(str.strip, file), 20))
    if not head:
        raise Unreadable("the file is empty")
    file.seek(0)
    starts_document = head[0].strip() == "{" or head[0].lstrip().startswith("[")
    if len(head) > 1 and not starts_document and any(map(_is_whole_object, head)):
        for line in map(_line, filter(str.strip, file)):
            is_nested = path and not (isinstance(line, dict) and PROBLEM in line)
            yield from _rows(line, known, path) if is_nested else [_record(line)]
        return
    try:
        document = _decode(file.read())
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise Unreadable(f"not valid JSON at {place}: {error.msg.removesuffix(' at')}") from None
    yield from _rows(document, known, path)


def to_arrow(records: Iterator[Record]) -> pa.Table:
    """Columns of whole numbers keep their type. The rest are text, nested values as JSON."""
    batches = [pa.table({PROBLEM: pa.array([], pa.string())})]
    kinds: dict[str, set[type]] = defaultdict(set)
    while batch := list(islice(records, 4096)):
        try:
            batches.append(_text_table(batch, kinds))
        except UnicodeEncodeError:
            batches.append(_text_table([_encodable(record) for record in batch], kinds))
    table = pa.concat_tables(batches, promote_options="default")
    for position, name in enumerate(table.column_names):
        if kinds[name] - {type(None)} == {int}:
            with suppress(pa.ArrowInvalid):  # Too large for 64 bits.
                table = table.set_column(position, name, table[name].cast(pa.int64()))
    return table


def to_typed_arrow(records: Iterator[Record]) -> pa.Table:
    """Each column has the type of its values, or is text if they have several."""
    rows = list(records)
    table = to_arrow(iter(rows))
    for position, name in enumerate(table.column_names):
        with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError):
            values = pa.array([_with_floats(row.get(name)) for row in rows])
            if values.null_count < len(values) and "struct<>" not in str(values.type):
                table = table.set_column(position, name, values)
    return table


def _with_floats(value: object) -> object:
    if isinstance(value, dict):
        return {key: _with_floats(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    return float(value) if isinstance(value, _Decimal) else value


def _is_whole_object(line: str) -> bool:
    return line.lstrip().startswith("{") and PROBLEM not in _line(line)


def _line(line: str) -> Any:
    try:
        return _decode(line.lstrip("\ufeff").rstrip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        return {PROBLEM: f"the line is not valid JSON: {error}".replace("line 1 ", "")}


def _record(item: object) -> Record:
    if not isinstance(item, dict):
        return {PROBLEM: "the row is not a JSON object"}
    return dict(zip(column_names(tuple(item)), item.values(), strict=True))


def _rows(document: Any, known: Collection[str], path: str | None) -> Iterator[Record]:
    for part, above in _parts(document, path.split(".") if path else [], {}):
        items, beside = _items(part, known)
        # Text around the rows may be a case that they share, so it must not vanish.
        shared = (above | beside) if known else {}
        yield from (_record(item) | shared for item in items)


def _parts(value: Any, steps: Sequence[str], above: Record) -> Iterator[tuple[Any, Record]]:
    """What the steps lead to, each with the texts that were passed on the way."""
    if not steps:
        yield value, above
        return
    step, children = steps[0], _children(value)
    if step != "*" and step not in children:
        raise Unreadable(f"json_path: there is no key '{step}'.{suggestion(step, children)}")
    for key, child in children.items():
        if key == step or (step == "*" and isinstance(child, dict | list)):
            yield from _parts(child, steps[1:], above | _texts(value))


def _children(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {str(number): item for number, item in enumerate(value)}
    return value if isinstance(value, dict) else {}


def _texts(parent: Any) -> Record:
    pairs = parent.items() if isinstance(parent, dict) else ()
    return {f"parent_{column_name(key)}": text for key, text in pairs if isinstance(text, str)}


def _items(part: Any, known: Collection[str]) -> tuple[list[Any], Record]:
    """The rows of a list, a wrapped list, an object keyed by id or by column, or a lone row."""
    if not isinstance(part, dict):
        return part if isinstance(part, list) else [part], {}
    is_keyed = all(isinstance(value, dict) for value in part.values())
    names = [name for name in map(column_name, part) if name in known]
    if is_keyed and len(names) > 1:
        labels = dict.fromkeys(label for column in part.values() for label in column)
        return [{name: column.get(key) for name, column in part.items()} for key in labels], {}
    if is_keyed:
        return [{"id": key} | value for key, value in part.items()], {}
    lists = [
        key
        for key, value in part.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
        if column_name(key) not in known
    ]
    if len(names) > 1 or not lists:
        return [part], {}
    if len(lists) > 1:
        raise Unreadable(
            f"it holds several lists of rows ({', '.join(lists)}). Set `json_path` to one, "
            "or to '*' for all"
        )
    return part[lists[0]], _texts(part)


def _text_table(batch: list[Record], kinds: dict[str, set[type]]) -> pa.Table:
    columns = {}
    for name in dict.fromkeys(name for record in batch for name in record):
        values = [record.get(name) for record in batch]
        kinds[name].update(map(type, values))
        texts = [v if v is None or isinstance(v, str) else _encode(v) for v in values]
        columns[name] = pa.array(texts, pa.string())
    return pa.table(columns)


def _encodable(record: Record) -> Record:
    try:
        _encode(record).encode()
    except UnicodeEncodeError:
        return {PROBLEM: "the text holds half of a Unicode surrogate pair"}
    return record
