"""What a person sees in a workbook's cell: 50% is stored as 0.5, and 10⁵ as 105 with a style."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from typing import Any

from openpyxl.cell.rich_text import CellRichText

from pipeline.inputs.headers import UNSHOWN

_RAISABLE = "0123456789+-−–=() "
_SCRIPTS = {
    "superscript": str.maketrans(_RAISABLE, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ "),
    "subscript": str.maketrans(_RAISABLE, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ "),
}
_LITERAL = r'(?:"[^"]*"|\\.|[ $€£+()-])*'
_NUMBER_FORMAT = re.compile(
    rf"(?P<before>{_LITERAL})"
    r"(?:(?P<general>General|@)"
    r"|(?P<mixed>#\\? )?\?+/(?P<denominator>\?+)"
    r"|(?P<whole>[#,]*0+)(?:\.(?P<decimals>0*#*))?(?P<exponent>E\+00)?(?P<percent> ?%)?)"
    rf"(?P<after>{_LITERAL})",
    re.IGNORECASE,
)


class _Unshown(Exception):
    """What the cell holds."""


def stored_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if cell.data_type == "e" else str(value).replace("_x000D_", "\r")


def shown_text(cell: Any) -> str:
    """The text, or UNSHOWN and what keeps it from being known."""
    value = cell.value
    try:
        if cell.data_type == "e":
            raise _Unshown(f"the error {value}")
        if isinstance(value, CellRichText):
            runs = (_styled(str(run), getattr(run, "font", cell.font)) for run in value)
            return "".join(runs).replace("_x000D_", "\r")
        if isinstance(value, date | time | timedelta):
            return _styled(_moment(cell), cell.font)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return _styled(_number(value, cell.number_format), cell.font)
        return _styled(stored_text(cell), cell.font)
    except _Unshown as content:
        return f"{UNSHOWN}{content}"


def _styled(text: str, font: Any) -> str:
    if not text.strip():
        return text
    if font.strike:
        raise _Unshown("text that is struck through")
    if "Symbol" in (getattr(font, "name", None), getattr(font, "rFont", None)):
        raise _Unshown("text in the Symbol font, where m shows as µ")
    if font.vertAlign in _SCRIPTS and not text.strip(_RAISABLE):
        return text.translate(_SCRIPTS[font.vertAlign])
    if font.vertAlign == "superscript" and text.strip() not in ("st", "nd", "rd", "th", "®", "™"):
        return f"^({text})"
    return text


def _moment(cell: Any) -> str:
    value, pattern = cell.value, cell.number_format.lower()
    if isinstance(value, date):
        if "y" in pattern and "d" in pattern:
            return stored_text(cell)
        raise _Unshown("a partial date, which Excel makes of texts such as 1/2 and 3-5")
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    if not (clock := re.fullmatch(r"\[?(hh?)\]?:mm(:ss)?(;@)?", pattern)):
        raise _Unshown(f"a time in the format {cell.number_format}")
    minutes, seconds = divmod(round(value.total_seconds()), 60)
    shown = f"{minutes // 60:0{len(clock[1])}}:{minutes % 60:02}"
    return f"{shown}:{seconds:02}" if clock[2] else shown


def _number(value: float, pattern: str) -> str:
    # Sections are for positive numbers, negative ones and zero. Colour and padding do not show.
    sections = re.sub(r"\[[A-Za-z]+\]|[_*].", "", pattern).split(";")
    place = 1 if value < 0 else 2 if value == 0 else 0
    has_own_section = 0 < place < len(sections)
    parts = _NUMBER_FORMAT.fullmatch(sections[place if has_own_section else 0])
    if not parts:
        raise _Unshown(f"a number in the format {pattern}")
    before, after = (re.sub(r'"([^"]*)"|\\(.)', r"\1\2", parts[n]) for n in ("before", "after"))
    sign = "-" if value < 0 and not has_own_section else ""
    return f"{sign}{before}{_digits(abs(value), parts)}{after}"


def _digits(value: float, parts: re.Match[str]) -> str:
    if parts["general"]:
        return f"{value:.15g}"
    if parts["denominator"]:
        fraction = Fraction(value).limit_denominator(10 ** len(parts["denominator"]) - 1)
        whole, rest = divmod(fraction, 1)
        return f"{whole} {rest}" if parts["mixed"] and whole and rest else str(fraction)
    number = Decimal(f"{value:.15g}") * (100 if parts["percent"] else 1)
    decimals = parts["decimals"] or ""
    with localcontext(rounding=ROUND_HALF_UP):
        if parts["exponent"]:
            mantissa, power = f"{number:.{len(decimals)}E}".split("E")
            return f"{mantissa}E{int(power) if number else 0:+03}"
        grouping = "," if "," in parts["whole"] else ""
        integer, _, tail = f"{number:{grouping}.{len(decimals)}f}".partition(".")
    tail = tail.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{integer.zfill(parts['whole'].count('0'))}{tail and '.'}{tail}{parts['percent'] or ''}"
