"""Options that have cells of their own: a list, an object or a text."""

import hashlib
import re
from functools import lru_cache
from typing import Any

from pipeline.udf import udf
from udfs.cell_values import structure
from udfs.option_labels import (
    ALPHABETS,
    COUNT_ALPHABETS,
    LETTER_ALPHABETS,
    SPECIES,
    TOKEN,
    normal_label,
)
from udfs.option_lists import Listing, closing_options
from udfs.option_marks import MARK, REFERENCE

LABEL_KEYS = ("key", "letter", "label", "aid")
TEXT_KEYS = ("value", "content", "text", "atext")
# The end of a name such as `B`, `opb`, `option_(b)` or `choice2`.
_NAME_LABEL = re.compile(rf"(?:(?<![^\W_])({TOKEN})|(\d\d?|[^\W_]))[.):\]]?$")
# As in `Both A and B`, which loses its sense in another order.
_NAMES_PLACES = re.compile(r"(?i)(?:both |options )?(?:\(?[a-e]\)?(?:, | and | & ))+\(?[a-e]\W*")


@udf
def read_options(value: str | None) -> Listing | None:
    """The options in a cell: a list, an object or a text. NULL for an empty cell."""
    text = (value or "").strip()
    if not text:
        return None
    try:
        if (nested := structure(text)) is not None:
            return _from_structure(nested)
        listing = closing_options(text, LETTER_ALPHABETS + COUNT_ALPHABETS)
        if listing.options and not listing.stem:
            return listing._replace(stem=None)
        parts = next(([p.strip() for p in text.split(s)] for s in "\n|;" if s in text), [])
        if parts and not text.startswith(("[", "{")):
            return _by_own_labels(parts)
    except (ValueError, TypeError):
        pass
    return Listing(None)


@udf
def mixed_options(question: str, right: str, wrong: list[str | None]) -> Listing:
    """One right option among wrong ones, in an order that depends only on their texts."""
    cells = [cell.strip() for cell in wrong if cell and cell.strip()]
    others: list[str] | None = cells
    if len(wrong) == 1 and cells and re.search(r"^\[|[\n|;]", cells[0]):
        # Unless it is a list, nothing tells whether it is one option or several.
        nested = structure(cells[0])
        others = (
            [str(each).strip() for each in nested if each is not None]
            if isinstance(nested, list)
            else None
        )
    options = [right.strip(), *filter(None, others or [])]
    is_key = re.fullmatch("[A-Ea-e]", options[0]) and all(len(text) > 3 for text in options[1:])
    if others is None or is_key or any(map(_NAMES_PLACES.fullmatch, options)):
        return Listing(None)
    options.sort(key=lambda text: hashlib.sha256(f"{question.strip()}\n{text}".encode()).digest())
    options.sort(key=lambda text: "of the above" in text.lower())
    return Listing(options, key=chr(ord("A") + options.index(right.strip())))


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
    inner = _by_own_labels(texts)
    inner = inner if inner.options else Listing(texts)
    if not all(map(str.endswith, texts, inner.options or [])):
        raise ValueError("an option has two labels")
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


def _by_own_labels(options: list[str]) -> Listing:
    """If every option starts with a label, the labels give the order and are dropped."""
    filled = {position: option for position, option in enumerate(options) if option}
    marks = {
        position: mark
        for position, option in filled.items()
        if (mark := MARK.match(option)) and mark.end() < len(option)
        if not REFERENCE.match(option, mark.end())
    }
    if 2 * len(marks) <= len(filled):
        return Listing(None if _may_be_shuffled(options) else options)
    try:
        first, places = _places(tuple(normal_label(m[m.lastindex or 0]) for m in marks.values()))
    except ValueError:
        return Listing(options)
    texts = [mark.string[mark.end() :].strip() for mark in marks.values()]
    are_ratios = all(re.fullmatch(r"\d+: ?[\d.]+", option) for option in filled.values())
    # Answers in parts all start with `(a)`. One label twice, or one left out, is a slip.
    are_distinct = len(set(places)) > 0.7 * len(places)
    if are_ratios or not are_distinct or 0 not in places or max(places) > len(options):
        return Listing(options)
    is_in_order = places == list(marks)
    if all(SPECIES.fullmatch(mark.string) for mark in marks.values()):
        is_whole = sorted(places) == list(range(len(filled)))
        return Listing(None if is_whole and not is_in_order else options)
    if len(marks) < len(filled):
        return Listing(options if is_in_order else None)
    return Listing(_in_order(texts, places), first)


def _may_be_shuffled(options: list[str]) -> bool:
    """In `C Zinc`, `A Iron`, `B Copper`, the letters may be labels or words."""
    letters = [each[0] for each in options if each[1:2].isspace() and not REFERENCE.match(each, 1)]
    expected = list(ALPHABETS["A"])[: len(options)]
    return sorted(letters) == expected and letters != expected
