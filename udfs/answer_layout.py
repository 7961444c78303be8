"""Read a choice that the layout sets apart: on the first line, or after a lead-in or heading."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from udfs.answer_choice import SENTENCE_END, Choice, read_choice
from udfs.answer_lead_ins import LeadIn, kind_of_lead_in
from udfs.answer_options import Options
from udfs.answer_prose import affirmed_choice
from udfs.reply_text import label_at, rest_of_sentence, sentence_so_far, sentences

_LEAD_IN_END = re.compile(r":[ \n]|\n")
_BULLET = re.compile(r"(?:[#•→ ]|- |>(?!=? ?\.?\d))*+")
_NUMBERED = re.compile(r"\d+[.)] ")
_JOINING_LINE = re.compile(r"(?:or|and|and/or)[,:]?", re.IGNORECASE)
_REJECTED = re.compile(
    r"\W{0,6}(?:(?:but |however, )?(?:this|that|it)(?: option| choice)? ?)?(?:is |'s |would be )?"
    r"(?:incorrect|wrong|unlikely|less likely|ruled out|excluded|no[.,]"
    r"|not (?:correct|right|likely|the (?:answer|case|best|cause)))",
    re.IGNORECASE,
)
_OBJECTS = re.compile(r"(?:but|however|here, though|on reflection)\b", re.IGNORECASE)
_BESIDES = re.compile(r"\b(?:also|(?:by|in) contrast)\b", re.IGNORECASE)
_TURNS_TO_OTHERS = re.compile(
    r"\b(?:others|the rest|why not|distractors|(?:other|remaining|incorrect|wrong) \w+s)\b"
    r"(?:[^.]*\Z|.*\b(?:incorrect|wrong|less|not)\b)",
    re.IGNORECASE,
)


class Layout:
    def __init__(self, text: str, options: Options) -> None:
        self.text = text
        self.options = options
        self.lines = text.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        self._labels = {
            row: letter for row, line in enumerate(self.lines) if (letter := label_at(line))
        }
        self._labelled = list(self._labels)

    def opening(self) -> Choice | None:
        """A first line such as "B. Metformin" that starts no list."""
        rules_out_others = self._turns_to_others(0)
        if not (rules_out_others or label_at(self.text)) or self._heads_list(0):
            return None
        may_go_on = rules_out_others and not self.lines[0].endswith((".", ":"))
        choice = self._choice_at(0, may_go_on)
        return choice if choice and choice.letter and not self._starts_walk(0) else None

    def announced(self) -> Iterator[Choice]:
        """Each choice that follows "So the cause is:" or "Most likely cause:" and is in no list."""
        for end in _LEAD_IN_END.finditer(self.text):
            if self._row(end.start()) in self._labels:
                continue  # The words are about that line's option.
            choice = self._choice_at(end.end(), may_go_on=True)
            if choice and self._is_announced(end):
                yield choice

    def is_contested(self, choice: Choice) -> bool:
        """Whether the reply puts another option forward, so that this one may be an aside."""
        row, opening = self._row(choice.end), self.opening()
        if opening and opening.letter != choice.letter:
            return True
        after = [self.text[choice.end : self._starts[row + 1]], *self._prose(row + 1, None)]
        # A letter marks a choice among the options. A bare name may be there for any reason.
        has_letter = re.search(rf"\b{choice.letter}[).:]", self.lines[row])
        later = sentences("\n".join(after))
        others = later + ([] if has_letter else sentences("\n".join(self._prose(0, row))))
        return any(map(_OBJECTS.match, later[:2])) or any(
            (other := affirmed_choice(sentence, self.options)) and other.letter != choice.letter
            for sentence in others
            if not _BESIDES.search(sentence)
        )

    def _prose(self, start: int, end: int | None) -> list[str]:
        """The lines that are in no list."""
        rows = (row for row in range(len(self.lines))[start:end] if not self._is_item(row))
        return [self.lines[row] for row in rows if not _NUMBERED.match(self.lines[row])]

    def ends_in_dismissal(self) -> bool:
        """Whether the last line comes under a lead-in such as "The options to rule out are:"."""
        row = len(self.lines) - 1
        label, colon, _ = self.lines[row].rpartition(": ")
        if colon and self._lead_in(self._starts[row] + len(label)) is LeadIn.DISMISSES:
            return True
        while row and self._is_item(row) and self._is_item(row - 1):
            if self.lines[row - 1].endswith(":"):
                break
            row -= 1
        return self._is_under_dismissal(row)

    def _is_under_dismissal(self, row: int) -> bool:
        above = self.lines[row - 1] if row else ""
        is_heading = above.startswith("#") and self._is_item(row)
        end = self._starts[row - 1] + len(above.rstrip(":"))
        return (above.endswith(":") or is_heading) and self._lead_in(end) is LeadIn.DISMISSES

    def _is_announced(self, end: re.Match[str]) -> bool:
        row = self._row(end.end())
        fills_sentence = ":" in end[0] and self._choice_at(end.end(), may_go_on=False)
        match self._lead_in(end.start()):
            case LeadIn.NAMES_ONE:
                is_in_walk = False
            case LeadIn.HEADING:
                is_in_walk = self._starts_walk(row) or self._continues_walk(row)
            case LeadIn.INFERS if fills_sentence:
                is_in_walk = self._starts_walk(row)
            case LeadIn.NEUTRAL if fills_sentence and self._is_picked_from_walk(end):
                is_in_walk = self._starts_walk(row)
            case _:
                return False
        return not (is_in_walk or self._heads_list(row))

    def _choice_at(self, start: int, may_go_on: bool) -> Choice | None:
        """A choice that fills its sentence, or a letter with more words if it `may_go_on`."""
        start = _after_bullet(self.text, start)
        choice = read_choice(self.text, start, self.options)
        if choice is None or choice.fault == "not_an_option":
            return None
        if self.text.startswith("?", choice.end) or _REJECTED.match(self.text, choice.end):
            return None
        if SENTENCE_END.match(self.text, choice.end):
            return choice
        rest = rest_of_sentence(self.text, choice.end, self.options.reach)
        if not label_at(self.text[start : start + 20]) or not (may_go_on or rest.startswith("(")):
            return None
        if choice.letter is None:
            return choice
        affirmed = affirmed_choice(f"({choice.letter}) {rest}", self.options)
        return choice if affirmed and affirmed.letter == choice.letter else None

    def _heads_list(self, row: int) -> bool:
        """Whether the line below is another choice."""
        if row + 1 == len(self.lines):
            return False
        line, below = self.lines[row : row + 2]
        if _JOINING_LINE.fullmatch(below):
            return True
        letter, next_letter = self._labels.get(row), self._labels.get(row + 1)
        if letter and next_letter:
            # "B. Metformin" over "A. Insulin is injected." is a choice and then a walk.
            is_remark = below.endswith(".") and not line.endswith(".") and len(below) > len(line)
            return not (is_remark and next_letter <= letter)
        other = not letter and read_choice(below, _after_bullet(below, 0), self.options)
        is_bulleted = not letter and self._is_item(row) and self._is_item(row + 1)
        return bool(other) or is_bulleted

    def _starts_walk(self, row: int) -> bool:
        """Whether a later option comes next, as an equal of this one."""
        following = self._labelled_after(row)
        is_later = following and self._labels[following[0]] > self._labels.get(row, "Z")
        return bool(is_later) and not self._turns_to_others(row)

    def _continues_walk(self, row: int) -> bool:
        """Whether the last labelled line is the option before this one."""
        letter, earlier = self._labels.get(row), self._letters_before(row)
        return bool(letter and earlier and ord(letter) == ord(earlier[-1]) + 1)

    def _is_picked_from_walk(self, end: re.Match[str]) -> bool:
        """Whether a walk through all options is over, and one of its labels comes again."""
        row, start = self._row(end.start()), _after_bullet(self.text, end.end())
        is_over = self._letters_before(row) == list(self.options.texts) and not self._is_item(row)
        return is_over and label_at(self.text[start : start + 20]) is not None

    def _turns_to_others(self, row: int) -> bool:
        """Whether the labelled lines below are introduced as the others, or all called wrong."""
        following = self._labelled_after(row)
        if not following:
            return False
        above = self.lines[following[0] - 1][-200:]
        is_introduced = _TURNS_TO_OTHERS.search(above) or self._is_under_dismissal(following[0])
        return bool(is_introduced) or all(map(self._is_called_wrong, following))

    def _is_called_wrong(self, row: int) -> bool:
        line = self.lines[row]
        choice = read_choice(line, _after_bullet(line, 0), self.options)
        return bool(choice and _REJECTED.match(line, choice.end))

    def _labelled_after(self, row: int) -> list[int]:
        first = bisect_right(self._labelled, row)
        return self._labelled[first : first + len(self.options.texts)]

    def _letters_before(self, row: int) -> list[str]:
        last = bisect_left(self._labelled, row)
        rows = self._labelled[max(last - len(self.options.texts), 0) : last]
        return [self._labels[each] for each in rows]

    def _lead_in(self, end: int) -> LeadIn:
        # From one character back, or a line break at `end` would leave an empty sentence.
        last = max(end - 1, 0)
        return kind_of_lead_in(sentence_so_far(self.text, last, most=400) + self.text[last:end])

    def _is_item(self, row: int) -> bool:
        return self.lines[row].startswith(("- ", "• ")) or row in self._labels

    def _row(self, index: int) -> int:
        return bisect_right(self._starts, index) - 1


def _after_bullet(text: str, start: int) -> int:
    bullet = _BULLET.match(text, start)
    return bullet.end() if bullet else start
