"""The options of a question, wherever a dataset writes them."""

import re
from contextlib import suppress
from string import ascii_uppercase

from pipeline.udf import udf
from udfs.option_cells import read_options
from udfs.option_labels import COUNT_ALPHABETS, LETTER_ALPHABETS, read_answer
from udfs.option_lists import Listing, closing_options, without_heading
from udfs.option_marks import MARK, Unproven

DECISIONS = ("yes", "no", "maybe")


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
        listing = closing_options(text, LETTER_ALPHABETS)
    # Statements may have the letters, and the options after them numbers.
    has_closed = listing.options and not MARK.search(listing.options[-1])
    if has_closed or not answer or re.search("(?i)how many|number of (?:true|correct)", text):
        return listing
    answer = answer.strip()
    try:
        counted = closing_options(text, COUNT_ALPHABETS)
    except Unproven:
        is_item = any(
            text[mark.end() :].lstrip().startswith(answer) for mark in MARK.finditer(text)
        )
        is_label = read_answer(answer, "I") is not None
        return Listing(None) if not listing.options and (is_item or is_label) else listing
    is_named = counted.options and _names_one(answer, counted.options, counted.first_label)
    is_last = not listing.options or len(counted.stem or "") > text.rfind(listing.options[-1])
    return counted if is_named and is_last else listing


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
        return without_heading(question[:end])
    listing = split_question(question, None)
    return listing.stem if listing.stem and listing.options == options else question


def _names_one(answer: str, options: list[str], first_label: str | None) -> bool:
    label = read_answer(answer, first_label)
    if label and not label.rest:  # A letter names no numbered item: `A` may be a blood group.
        is_roman = first_label == "I" and re.search(r"(?i)\b[ivx]+\b", answer) is not None
        return is_roman or 0 < (label.number or 0) <= len(options) or answer in options
    return answer in options or bool(label and label.rest in options)
