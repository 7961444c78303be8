"""Finding the labels of a list of options at the end of a text, where only one reading fits."""

import re
from typing import NamedTuple

from udfs.option_labels import SPECIES, TOKEN, normal_label

# (A), [A], ①, `A)`, `A.`, `A:`, `A、` and `A - `. With no space, `A.` needs a word, unlike 1.5.
MARK = re.compile(
    rf"(?<![^\s。？：?])(?:[(\[（]({TOKEN})[)\]）][.:]?|([①-⑳])[.):]?|({TOKEN})"
    r"(?:[)）．、：]|[.:](?=\s|[^\W\d_]{2}|[^\x00-\x7f])))"
    r"|(?m:^)([A-Z]) [-–] "
)
HEADING = re.compile(r"(answer choices|answer options|choices|options):$", re.IGNORECASE)
# As in `(A) and (C)`, where (A) is no label.
REFERENCE = re.compile(r"\s*(?:(?:and|or|[,&])\s*\(?\w\b|only\W*$|\(\w\))")


class Unproven(ValueError):
    """There is a list, but more than one way to read it."""


class Mark(NamedTuple):
    place: int  # In its alphabet, from 0.
    style: str  # `(A)` for (C), `a.` for c.
    start: int
    end: int


def marks_in(text: str, alphabet: dict[str, int]) -> list[Mark]:
    marks = []
    for match in MARK.finditer(text):
        label = match[match.lastindex or 0]
        if (place := alphabet.get(normal_label(label))) is not None:
            style = match[0].replace(label, "a" if label.islower() else "A")
            marks.append(Mark(place, style, *match.span()))
    return marks


def closing_list(text: str, alphabet: dict[str, int]) -> list[Mark]:
    """The labels of the list, in the text's order. Those that start a line win over the others."""
    headings = list(re.finditer("answer choices:", text, re.IGNORECASE))
    start = headings[-1].end() if headings else 0
    marks = [mark for mark in marks_in(text, alphabet) if mark.start >= start]
    leading = [mark for mark in marks if not text[start : mark.start].rpartition("\n")[2].strip()]
    if chosen := _one_to_a_line(text, leading):
        for mark in marks:  # A further label inside a line, as in a list of two columns.
            is_next = mark.place == len(chosen) and mark.style == chosen[-1].style
            if is_next and mark.start > chosen[0].start and _splits_text(text, mark, chosen):
                raise Unproven
        return chosen
    firsts = {mark.style: mark for mark in marks if mark.place == 0}
    for first in sorted(firsts.values(), key=lambda mark: -mark.start):
        if chosen := _in_a_row(text, [mark for mark in marks if mark.style == first.style]):
            return chosen
    if len({mark.place for mark in leading if mark.place < 5}) > 2:
        raise Unproven
    return []


def _one_to_a_line(text: str, marks: list[Mark]) -> list[Mark]:
    marks = [mark for mark in marks if mark.place <= len(marks)]  # Not `S. aureus` or `Q:`.
    firsts = [number for number, mark in enumerate(marks) if mark.place == 0]
    if not firsts:
        return []
    earlier, chosen = marks[: firsts[-1]], marks[firsts[-1] :]
    if len(firsts) > 1:  # An earlier list is part of the question, so the last must be in order.
        return chosen if _are_in_order(chosen) else []
    for mark in reversed(earlier):
        line = text[mark.start : chosen[0].start].strip()
        is_sentence = line[-1] in "?:" or (line[-1] == "." and SPECIES.match(line))
        if mark.style != chosen[0].style or "\n" in line or is_sentence:
            return chosen if _are_in_order(chosen) else []
        chosen = [mark, *chosen]
    if _are_in_order(chosen):
        return chosen
    if not _are_in_order(sorted(chosen)):
        return []
    # A line of the question, such as `E. coli is grown`; or names, such as `B. cereus`.
    are_species = [SPECIES.match(text, mark.start) for mark in chosen]
    if all(are_species) or (are_species[0] and _are_in_order(chosen[1:])):
        raise Unproven
    return chosen


def _are_in_order(marks: list[Mark]) -> bool:
    return len(marks) > 1 and [mark.place for mark in marks] == list(range(len(marks)))


def _in_a_row(text: str, marks: list[Mark]) -> list[Mark]:
    """Labels of one style, among which may be mentions: `(D) Both (A) and (C)`, `D. E. coli`."""
    chosen: list[Mark] = []
    for mark in marks:
        if mark.place == len(chosen) and (not chosen or text[chosen[-1].end : mark.start].strip()):
            chosen.append(mark)
    is_shuffled = _are_in_order(sorted(marks)) and not _are_in_order(marks)
    if is_shuffled and _follows_question(text, marks[0]):
        if not any(SPECIES.match(text, mark.start) for mark in marks):
            return marks
        if len(chosen) < 4:
            raise Unproven
    if len(chosen) < 2:
        return []
    skipped = text[marks[0].start : chosen[0].start]
    if skipped and "?" not in skipped and HEADING.search(text[: marks[0].start].rstrip()[-20:]):
        raise Unproven
    ends = [mark.start for mark in chosen[1:]] + [len(text)]
    is_first_in_stem = re.search(r"[?:]\s*\n", text[chosen[0].end : ends[0]])
    # In `A. Vitamin B. B. Zinc`, nothing tells where A ends.
    has_rival = any(
        other.place == mark.place and mark.start < other.start < end
        for mark, end in zip(chosen, ends, strict=True)
        for other in marks
    )
    is_cut_short = any(
        mark.place in (len(chosen), len(chosen) + 1)
        and not re.search("[?:]", text[mark.end : chosen[0].start])
        and _splits_text(text, mark, chosen)
        for mark in marks
    )
    are_species = [bool(SPECIES.match(text, mark.start)) for mark in chosen]
    ends_in_species = len(chosen) != 4 and are_species[-1] and not any(are_species[:-1])
    if is_first_in_stem or has_rival or is_cut_short or ends_in_species:
        if len(chosen) > 2 or _follows_question(text, chosen[0]):
            raise Unproven
        return []
    return chosen if len(chosen) > 2 or _opens_list(text, chosen[0]) else []


def _splits_text(text: str, mark: Mark, chosen: list[Mark]) -> bool:
    """Whether a mark that is not among the chosen could be a label too."""
    earlier = [each for each in chosen if each.start < mark.start]
    opens_option = earlier and not text[earlier[-1].end : mark.start].strip()
    has_text = text[mark.end :].partition("\n")[0].strip()
    is_mention = SPECIES.match(text, mark.start) or REFERENCE.match(text, mark.end)
    return bool(has_text) and not is_mention and not opens_option


def _opens_list(text: str, mark: Mark) -> bool:
    before = text[: mark.start]
    return not before.rpartition("\n")[2].strip() or bool(HEADING.search(before.rstrip()[-20:]))


def _follows_question(text: str, mark: Mark) -> bool:
    return _opens_list(text, mark) or text[: mark.start].rstrip().endswith(("?", ":", "？"))
