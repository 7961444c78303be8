"""Find a question's option texts in a reply, word by word, the longest first."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple

from udfs.reply_text import plain

# Signs are words: they alone tell "Rh+" from "Rh-" and "< 5" from "> 5".
_WORD = re.compile(
    r"[^\W\d_]+|\d+(?:\.\d+)?|(?<![\w.)])\.\d+"
    r"|[+±<>≤≥=%/↑↓]|(?<![\w)])-(?=\.?\d)|(?<=\w)-(?![\w-])"
)
_WORD_GOES_ON = re.compile(r"\w|-\w|[,:^–]\d")
# "5 mg" is not what "-5 mg", "> 5 mg", ".5 mg", "2-5 mg" or "1,005 mg" says.
_NUMBER_BEGAN = re.compile(
    r"(?:[-+]|(?<![\w.)])\.|\d[,:/^–]|(?:[<≤≥±]=?|(?<![-=])>=?|\\[lg]eq?|minus|negative) ?)\Z"
)
_ARTICLE = re.compile(r"(?:the|an) |a (?!and |or |& )(?=\S+ )", re.IGNORECASE)
_ASIDE = re.compile(r" \([^()]*\)\.?\Z")


class Mention(NamedTuple):
    letters: frozenset[str]  # More than one when options repeat a text.
    start: int
    end: int


class Options:
    def __init__(self, texts: Sequence[str | None]) -> None:
        self.texts = {
            letter: text or "" for letter, text in zip(ascii_uppercase, texts, strict=False)
        }
        # No rule reads further than this from where it starts, which keeps the time linear.
        self.reach = 300 + max(map(len, self.texts.values()), default=0)

    def at(self, text: str, start: int) -> Mention | None:
        """The longest option text that begins at `start`."""
        first = _WORD.match(text, start)
        if not first:
            return None
        for words, letters in self._spellings.get(self._fold(first[0]), ()):
            end = self._end_of(words, text, start)
            if end is not None and not _is_inside_number(first):
                return Mention(letters, start, end)
        return None

    def mentions(self, text: str) -> Iterator[Mention]:
        """Every option text, except one that lies inside another."""
        covered = 0
        for word in _WORD.finditer(text):
            start = word.start()
            if start and word[0].isalnum() and text[start - 1].isalnum():
                continue
            if (mention := self.at(text, start)) and mention.end > covered:
                covered = mention.end
                yield mention

    def has_word(self, letter: str, word: str) -> bool:
        return word.lower() in _WORD.findall(self.texts.get(letter, "").lower())

    def abbreviated(self, initial: str, species: str) -> frozenset[str]:
        """The options that "C. difficile" shortens, such as "Clostridioides difficile"."""
        return frozenset(
            letter
            for letter, text in self.texts.items()
            if text.startswith(initial) and text.lower().split()[1:2] == [species.lower()]
        )

    def _end_of(self, words: tuple[str, ...], text: str, start: int) -> int | None:
        found = _WORD.finditer(text, start, start + self.reach)
        for expected in words:
            word = next(found, None)
            if word is None or self._fold(word[0]) != expected:
                return None
        assert word is not None
        end = word.end()
        is_article = word[0] == "a" and text[end : end + 1] == " "  # "hepatitis, a disease"
        if is_article or (word[0].isalnum() and _WORD_GOES_ON.match(text, end)):
            return None
        closes_aside = text.startswith(")", end) and "(" in text[start:end]
        return end + closes_aside

    def _fold(self, word: str) -> str:
        if word[0] == ".":
            return f"0{word}"
        return word if self._is_case_sensitive else word.lower()

    @cached_property
    def _is_case_sensitive(self) -> bool:
        """Genotypes such as "Aa" and "aa" differ only by case."""
        texts = set(self.texts.values())
        return len({text.lower() for text in texts}) < len(texts)

    @cached_property
    def _spellings(self) -> dict[str, list[tuple[tuple[str, ...], frozenset[str]]]]:
        """By first word: each option's words, also without its article or closing aside."""
        exact: dict[tuple[str, ...], set[str]] = {}
        shortened: dict[tuple[str, ...], set[str]] = {}
        for letter, raw in self.texts.items():
            text = plain(raw)
            article = _ARTICLE.match(text)
            short = _ASIDE.sub("", text[article.end() if article else 0 :])
            for spelling, table in ((text, exact), (short, shortened)):
                if words := tuple(map(self._fold, _WORD.findall(spelling))):
                    table.setdefault(words, set()).add(letter)
        spellings: dict[str, list[tuple[tuple[str, ...], frozenset[str]]]] = {}
        for words, letters in sorted((shortened | exact).items(), key=lambda item: -len(item[0])):
            spellings.setdefault(words[0], []).append((words, frozenset(letters)))
        return spellings


def _is_inside_number(word: re.Match[str]) -> bool:
    start = word.start()
    return word[0][-1].isdigit() and bool(
        _NUMBER_BEGAN.search(word.string, max(start - 9, 0), start)
    )
