"""Cells that hold a list or an object, as JSON or as Python writes them."""

import ast
import json
import re
from typing import Any

from pipeline.inputs.headers import UNSHOWN
from pipeline.udf import udf

_decode = json.JSONDecoder(parse_float=str).decode


def structure(text: str) -> list[Any] | dict[Any, Any] | None:
    """None for a plain text."""
    if not text.startswith(("[", "{")):
        return None
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        # pandas writes a list as Python would. An array has no commas, and would read as one text.
        if re.search(r"""['"]\s+['"]""", text):
            return None
        try:
            value = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return value if isinstance(value, list | dict) else None


@udf
def joined_text(cell: str) -> str:
    """A list's items, or an object's `key: value` pairs, one to a line. Other text stays."""
    nested = structure(cell)
    try:
        return cell if nested is None else _joined(nested)
    except ValueError as content:
        return f"{UNSHOWN}{content}"


def _joined(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_joined, value)))
    if not isinstance(value, dict):
        return "" if value is None else str(value).strip()
    if "role" in value or str(value.get("type")).startswith(("image", "audio", "video")):
        raise ValueError("an image, or chat turns where text belongs")
    if "contexts" in value or value.get("type") == "text":  # PubMedQA; a part of a chat message.
        return _joined(value.get("contexts") or value.get("text"))
    return "\n".join(f"{key}: {text}" for key, each in value.items() if (text := _joined(each)))
