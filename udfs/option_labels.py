"""The labels of options, in any script, and answers that consist of one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from pipeline.udf import udf

_LETTERS = [
    ascii_uppercase,
    *("АБВГДЕЖЗИК", "ΑΒΓΔΕΖΗΘΙΚ", "أبجدهوزحطي", "אבגדהוזחטי", "कखगघङ", "กขคงจฉ"),
    *("甲乙丙丁戊己庚辛", "アイウエオカキクケコ", "가나다라마바사", "ㄱㄴㄷㄹㅁㅂㅅ"),
]
_COUNTS = [map(str, range(1, 27)), ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")]


@lru_cache(maxsize=4096)
def normal_label(text: str) -> str:
    """In upper case and in its plain form: `②` and `٢` are 2."""
    label = unicodedata.normalize("NFKC", text).upper()
    return str(int(label)) if label.isdecimal() else label


def _alphabet(labels: Iterable[str]) -> dict[str, int]:
    return {normal_label(label): place for place, label in enumerate(labels)}


# Each maps its labels to places from 0. Numbers are also used for statements and steps.
LETTER_ALPHABETS = [_alphabet(labels) for labels in _LETTERS]
COUNT_ALPHABETS = [_alphabet(labels) for labels in _COUNTS]
ALPHABETS = {next(iter(each)): each for each in LETTER_ALPHABETS + COUNT_ALPHABETS}
ALPHABETS["0"] = _alphabet(map(str, range(26)))

TOKEN = r"(?:\d\d?|[IV]I{1,2}|[iv]i{1,2}|VIII|viii|I[VX]|i[vx]|[^\W_])"
_OPENING = (
    r"(?:<answer>|\\boxed|[\[({（\"'*\s])*"
    r"(?:(?i:(?:the )?(?:correct |final )?(?:answer|ans|option|choice|op)(?: is)?)"
    r"[\[(:：._*\s]*)*?"
)
_LABELLED = re.compile(
    rf"{_OPENING}(?P<label>-?\d{{1,9}}|{TOKEN})(?:\.0+)?"
    r"(?:(?:</answer>|[\])}）\"'*.:。\s])*|\s?[\]).:）．、–-]\**\s*(?P<rest>.+))",
    re.DOTALL,
)
_SEPARATOR = re.compile(r"\s*(?:[,;/&+、]|\band\b|\bor\b)\s*")
# As in `E. coli`.
SPECIES = re.compile(r"[A-Z]\. ?(?!all\b|none\b|both\b|neither\b)[a-z]{3,}\b")


class Answer(NamedTuple):
    position: int | None  # From 1, if it has a label of the options.
    number: int | None  # If it is a number, which may count from 0 or from 1.
    rest: str | None  # The text after the label.


@udf
@lru_cache(maxsize=4096)
def read_answer(text: str, first_label: str | None) -> Answer | None:
    """An answer such as b, (B), ["B"], 2.0, `Option B` or `B. Aspirin`; NULL for any other.

    Latin letters also name options that have numbers or no labels. They do not name options in
    another script, where B may be the second letter or look like the third.
    """
    if not (match := _LABELLED.fullmatch(text)):
        return None
    label, rest = normal_label(match["label"]), match["rest"]
    if re.fullmatch(r"-?\d+", label):
        return Answer(None, int(label), rest)
    own = ALPHABETS[first_label or "A"]
    place = own.get(label)
    if place is None and own not in LETTER_ALPHABETS:
        place = ALPHABETS["A"].get(label)
    return None if place is None else Answer(place + 1, None, rest)


@udf
def label_kind(answer: str) -> str | None:
    """Whether an answer that has no options is like a label.

    `letter`: it is, as B, `A, C` and `d) Spirometry` are. `count`: it may be, as 4, K and II may.
    """
    parts = [_LABELLED.fullmatch(part) for part in _SEPARATOR.split(answer)]
    labels = [normal_label(part["label"]) for part in parts if part and not part["rest"]]
    if len(labels) == len(parts):
        if all(any(each.get(label, 10) < 10 for each in LETTER_ALPHABETS) for label in labels):
            return "letter"
        is_named = re.search("(?i)option|choice", answer)
        if all(any(label in each for each in ALPHABETS.values()) for label in labels):
            is_small = all(len(label) < 2 or not label.isdigit() for label in labels)
            return "letter" if is_named else "count" if is_small else None
    if re.fullmatch(r"A?B?C?D?E?", answer):
        return "count"
    match = _LABELLED.fullmatch(answer)
    if not match or not match["rest"] or SPECIES.match(answer, match.start("label")):
        return None
    label, gap = normal_label(match["label"]), answer[match.end("label") : match.start("rest")]
    is_word = gap.rstrip() in ("-", "–") or (gap in (".", ":") and not match["rest"][1:2].islower())
    is_list = re.search(r"\s\(?[2Bb][.)]\s", match["rest"]) and label in ("1", "A")
    if is_word or is_list:  # B-cell, A.D.H., 2.5 mg; or an answer in numbered parts.
        return None
    if any(each.get(label, 10) < 10 for each in LETTER_ALPHABETS):
        return "letter"
    return "count" if label in COUNT_ALPHABETS[0] and match["rest"][0].isalpha() else None
