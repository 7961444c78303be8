"""Splitting a text that ends in a labelled list into a question, its options and what follows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from udfs.option_labels import normal_label
from udfs.option_marks import HEADING, MARK, Unproven, closing_list

# What may follow a list: its key, an explanation, or how to write the reply.
_KEY = re.compile(
    r"(?is)\s[*(]*(?:(?:the )?(?:correct |final )?"
    r"(?:answer|ans|key|correct|solution)(?: is)?\**\s?[:：]\**"
    r"|the (?:correct )?answer is\b)[ \t]*(?P<key>[^\n]*).*|\n\s*(?:explanation|rationale):.*"
)
_INSTRUCTION = re.compile(
    r"(?i)(?!.*\b(?:not|except|false|incorrect|wrong|least|all)\b)(?:please )?"
    r"(?:answer|respond|reply|output|return|give|provide|choose|select|pick|put|(?:let's )?think)\b"
    r".*\b(?:letter|option|answer|choice|step)"
)
_WRAPPED = re.compile(r"[a-z \t].*|\W*")


class Listing(NamedTuple):
    options: list[str] | None  # The first label's first; '' for a missing one. NULL: unreadable.
    first_label: str | None = None  # It stands for the labels' alphabet.
    stem: str | None = None  # What is left of a question that listed the options.
    key: str | None = None  # An answer that came with the list.


def closing_options(text: str, alphabets: Sequence[dict[str, int]]) -> Listing:
    labels = {normal_label(match[match.lastindex or 0]) for match in MARK.finditer(text)}
    failure = None
    for alphabet in (each for each in alphabets if len(labels & each.keys()) > 1):
        try:
            if not (marks := closing_list(text, alphabet)):
                continue
            ends = [mark.start for mark in marks[1:]] + [len(text)]
            texts = [text[mark.end : end].strip() for mark, end in zip(marks, ends, strict=True)]
            texts[-1], key = _last_option(texts[-1], any("\n" in each for each in texts[:-1]))
        except Unproven as error:
            failure = error
            continue
        if "\n" not in text[marks[0].start : marks[-1].start] and all(
            each.endswith((",", ";", "|")) for each in texts[:-1]
        ):
            texts[:-1] = [each[:-1].rstrip() for each in texts[:-1]]
        options = [each for _, each in sorted(zip(marks, texts, strict=True))]
        return Listing(options, next(iter(alphabet)), without_heading(text[: marks[0].start]), key)
    if failure:
        raise failure
    return Listing([])


def without_heading(text: str) -> str:
    return HEADING.sub("", text.rstrip()).rstrip()


def _last_option(text: str, may_wrap: bool) -> tuple[str, str | None]:
    """The option without what follows the list, and the key that may be stated there."""
    key = None
    if match := _KEY.search(text):
        text, key = text[: match.start()], match["key"]
    lines = re.split(r"\n| (?=(?:Answer|Respond|Reply) (?:with|only|using) )", text.rstrip())
    while len(lines) > 1 and (_INSTRUCTION.match(lines[-1].strip()) or not lines[-1].strip()):
        lines.pop()
    if not may_wrap and not all(map(_WRAPPED.fullmatch, lines[1:])):
        raise Unproven  # More of the option, or more of the question, or the answer?
    return "\n".join(lines).strip(), key or None
