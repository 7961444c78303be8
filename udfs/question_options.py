"""The options of a question, from the forms in which datasets write them."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, NamedTuple

from pipeline.udf import udf
from udfs.cell_values import structure
from udfs.option_labels import (
    ALPHABETS,
    COUNT_ALPHABETS,
    LETTER_ALPHABETS,
    TOKEN,
    normal_label,
    read_answer,
)
from udfs.option_lists import HEADING, MARK, REFERENCE, Unproven, closing_list

DECISIONS = ("yes", "no", "maybe")
LABEL_KEYS = ("key", "letter", "label", "aid")
TEXT_KEYS = ("value", "content", "text", "atext")
# The end of a name such as `B`, `opb`, `option_(b)` or `choice2`.
_NAME_LABEL = re.compile(rf"(?:(?<![^\W_])({TOKEN})|(\d\d?|[^\W_]))[.):\]]?$")
# What may follow a list: its key, an explanation, or how to write the reply.
_KEY = re.compile(
    r"(?is)\s[*(]*(?:(?:the )?(?:correct |final )?(?:answer|ans|key)(?: is)?\**\s?[:：]\**"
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


@udf
def read_options(value: str | None) -> Listing | None:
    """The options in a cell: a list, an object or a text. NULL for an empty cell."""
    text = (value or "").strip()
    if not text:
        return None
    try:
        if (nested := structure(text)) is not None:
            return _from_structure(nested)
        listing = _closing_options(text, LETTER_ALPHABETS + COUNT_ALPHABETS)
        if listing.options and not listing.stem:
            return listing._replace(stem=None)
        parts = next(([p.strip() for p in text.split(s)] for s in "\n|;" if s in text), [])
        if parts and not text.startswith(("[", "{")):
            return _by_own_labels(parts)
    except (ValueError, TypeError):
        pass
    return Listing(None)


@udf
def parse_options(value: str | None) -> list[str] | None:
    """Only the texts of `read_options`."""
    listing = read_options(value)
    return listing.options if listing else []


@udf
def split_question(question: str | None, answer: str | None) -> Listing:
    """The options that end a question: under a heading, one to a line, or three and more.

    A numbered list may be one of statements, so it counts only if the answer names an item.
    """
    text, listing = question or "", Listing(None)
    with suppress(Unproven):
        listing = _closing_options(text, LETTER_ALPHABETS)
    if listing.options or not answer or re.search("(?i)how many|number of (?:true|correct)", text):
        return listing
    answer = answer.strip()
    try:
        counted = _closing_options(text, COUNT_ALPHABETS)
    except Unproven:
        is_item = any(
            text[mark.end() :].lstrip().startswith(answer) for mark in MARK.finditer(text)
        )
        return Listing(None) if is_item or read_answer(answer, "I") else listing
    is_named = counted.options and _names_one(answer, counted.options, counted.first_label)
    return counted if is_named else listing


@udf
def inline_options(question: str | None) -> list[str]:
    """Only the texts of `split_question`."""
    return split_question(question, None).options or []


@udf
def find_options(
    value: str | None, question: str | None, answer: str | None, has_capital_yes: bool
) -> Listing:
    """The options as given, else as the question lists them, else yes, no and maybe if they fit."""
    given = read_options(value)
    if given and (given.options is None or any(given.options)):
        return given
    listing = split_question(question, answer)
    word = (answer or "").strip().removesuffix(".")
    # NO is also nitric oxide.
    is_gas = word == "NO" and (not has_capital_yes or re.search("Which|What", question or ""))
    is_decision = listing.options == [] and word.lower() in DECISIONS and not is_gas
    return Listing(list(DECISIONS)) if is_decision else listing


@udf
def mixed_options(question: str, right: str, wrong: list[str | None]) -> Listing:
    """One right option among wrong ones, in an order that depends only on their texts."""
    cells = [cell.strip() for cell in wrong if cell and cell.strip()]
    others: list[str] | None = cells
    if len(wrong) == 1 and cells and re.search(r"^\[|[\n|;]", cells[0]):
        others = parse_options(cells[0]) if structure(cells[0]) else None  # One text, or several?
    if others is None:
        return Listing(None)
    options = sorted(
        [right.strip(), *filter(None, others)],
        key=lambda text: hashlib.sha256(f"{question.strip()}\n{text}".encode()).digest(),
    )
    return Listing(options, key=chr(ord("A") + options.index(right.strip())))


@udf
def without_options(question: str, options: list[str]) -> str:
    """The question, less a closing list of exactly these options."""
    end = len(question)
    for letter, option in reversed(list(zip(ascii_uppercase, options, strict=False))):
        rest = question[:end].rstrip()
        if not option or not rest.endswith(option):
            break
        rest = rest.removesuffix(option).rstrip()
        label = re.compile(rf"(?<!\S)\(?{letter}[.):]$", re.IGNORECASE)
        if not (match := label.search(rest, max(len(rest) - 3, 0))):
            break
        end = match.start()
    else:
        return _stem(question[:end])
    listing = split_question(question, None)
    return listing.stem if listing.stem and listing.options == options else question


def _stem(text: str) -> str:
    return HEADING.sub("", text.rstrip()).rstrip()


def _names_one(answer: str, options: list[str], first_label: str | None) -> bool:
    label = read_answer(answer, first_label)
    if label and not label.rest:  # A letter names no numbered item: `A` may be a blood group.
        is_roman = first_label == "I" and re.search(r"(?i)\b[ivx]+\b", answer) is not None
        return is_roman or 0 < (label.number or 0) <= len(options) or answer in options
    return answer in options or bool(label and label.rest in options)


def _closing_options(text: str, alphabets: Sequence[dict[str, int]]) -> Listing:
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
        return Listing(options, next(iter(alphabet)), _stem(text[: marks[0].start]), key)
    if failure:
        raise failure
    return Listing([])


def _last_option(text: str, may_wrap: bool) -> tuple[str, str | None]:
    """The option without what follows the list, and the key that may be stated there."""
    key = None
    if match := _KEY.search(text):
        text, key = text[: match.start()], match["key"]
    lines = text.rstrip().split("\n")
    while len(lines) > 1 and (_INSTRUCTION.match(lines[-1].strip()) or not lines[-1].strip()):
        lines.pop()
    if not may_wrap and not all(map(_WRAPPED.fullmatch, lines[1:])):
        raise Unproven  # More of the option, or more of the question, or the answer?
    return "\n".join(lines).strip(), key or None


def _from_structure(options: Any) -> Listing:
    if isinstance(options, list) and not any(isinstance(each, dict) for each in options):
        return _by_own_labels([_text(each) for each in options])
    if isinstance(options, list):
        pairs = [(_pick(each, LABEL_KEYS), _pick(each, TEXT_KEYS)) for each in options]
    elif options.keys() == {"label", "text"}:
        pairs = list(zip(options["label"], options["text"], strict=True))
    else:
        pairs = list(options.items())
    if not pairs:
        return Listing([])
    names = tuple(str(name).strip() for name, _ in pairs)
    first_label, places = _places(tuple(map(_name_label, names)))
    texts = _in_order([_text(text) for _, text in pairs], places)
    inner = _by_own_labels(texts, must_be_in_order=True)
    # In `choice_1`, the 1 does not say that answers count from 1.
    is_counted = first_label.isdigit() and not names[0].isdigit()
    return Listing(inner.options, inner.first_label if is_counted else first_label)


def _pick(option: Any, keys: tuple[str, ...]) -> Any:
    (value,) = (each for key, each in dict(option).items() if str(key).lower() in keys)
    return value


def _text(option: object) -> str:
    if isinstance(option, list | dict):
        raise ValueError("not a text")
    return "" if option is None else str(option).strip()


@lru_cache(maxsize=256)
def _name_label(name: str) -> str:
    if not (match := _NAME_LABEL.search(name)):
        raise ValueError("not a label")
    return normal_label(match[1] or match[2])


@lru_cache(maxsize=256)
def _places(labels: tuple[str, ...]) -> tuple[str, list[int]]:
    """The first label of the alphabet that has all these, and the place of each."""
    for first, alphabet in ALPHABETS.items():
        if all(label in alphabet for label in labels):
            return first, [alphabet[label] for label in labels]
    raise ValueError("not the labels of one alphabet")


def _in_order(texts: list[str], places: list[int]) -> list[str]:
    by_place = dict(zip(places, texts, strict=True))
    if len(by_place) < len(texts):
        raise ValueError("two options have one label")
    return [by_place.get(place, "") for place in range(max(places) + 1)]


def _is_labelled(option: str) -> bool:
    match = MARK.match(option := option.strip())
    return bool(match and match.end() < len(option) and not REFERENCE.match(option, match.end()))


def _by_own_labels(options: list[str], must_be_in_order: bool = False) -> Listing:
    """If every option starts with a label, the labels give the order and are dropped."""
    filled = [option for option in options if option]
    if not filled or not all(map(_is_labelled, filled)):
        return Listing(options)
    matches = [match for match in map(MARK.match, filled) if match]
    try:
        first, places = _places(tuple(normal_label(each[each.lastindex or 0]) for each in matches))
    except ValueError:
        return Listing(options)
    texts = [each.string[each.end() :].strip() for each in matches]
    is_in_order = places == [place for place, option in enumerate(options) if option]
    is_whole = sorted(places) == list(range(len(places)))
    if all(re.fullmatch(r"[A-Z]\. ?[a-z]+", option) for option in filled):  # As `B. cereus` is.
        return Listing(None if is_whole and not is_in_order else options)
    is_ratio = first.isdigit() and not any(re.search(r"[^\W\d_]", text) for text in texts)
    # Answers in parts all start with `(a)`. One label twice, or one left out, is a slip.
    are_labels = 0 in places and max(places) <= len(options) and len({*places}) > len(places) * 0.7
    if not are_labels or (is_ratio and ":" in matches[0][0]):
        return Listing(options)
    if must_be_in_order and not is_in_order:
        raise ValueError("an option has two labels")
    return Listing(_in_order(texts, places), first)
