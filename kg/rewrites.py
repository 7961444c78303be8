"""Finding the held-out question that a question says again in other words.

Shared words name a few candidates. Two questions score the geometric mean of how alike their
stems are in meaning, and of what supports that: their options and answers, or else their words.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kg.embeddings import Embedder
from kg.telling_words import telling_words

CANDIDATES = 5
HEAD_WORDS, TAIL_WORDS = 32, 16  # What the model reads of a long text: the case, and what it asks.
FEW_WORDS, ENOUGH_WORDS, MANY_WORDS = 6, 12, 20  # Telling words.
# Words to share, whatever the model says. It finds texts alike if it does not know their language,
# and two cases of one disease; but the rewrite of a case keeps most of its findings.
LEAST_SHARE, LEAST_SHARE_OF_CASE, LEAST_SHARE_OF_STATEMENTS = 0.15, 0.4, 0.5
STEM_OF_STATEMENTS = 0.6  # How alike stems count as, at least, if the question is in the options.
ANSWER_WEIGHT = 0.2
ROUGHNESS = 0.01  # How far a score from fast vectors can be from the exact one.
_BLOCK = 512


@dataclass(frozen=True)
class Question:
    """Each text is lower-case words between spaces."""

    stem: str
    options: str  # Empty unless they say something about the question.
    answer: str

    @cached_property
    def stem_words(self) -> set[str]:
        return telling_words(self.stem)

    @cached_property
    def option_words(self) -> set[str]:
        return telling_words(self.options)

    @cached_property
    def answer_words(self) -> set[str]:
        return telling_words(self.answer)

    @cached_property
    def texts(self) -> list[str]:
        """What is embedded: the stem, then any options and the answer."""
        choices = [self.options, self.answer or self.options] if self.options else []
        return [_shortened(text) for text in (self.stem, *choices)]


class Pair(NamedTuple):
    row: int
    held_out_row: int
    question: Question
    held_out: Question

    def is_plausible(self, threshold: float) -> bool:
        """Whether its words make it worth embedding."""
        one, other = self.question, self.held_out
        if not (one.options and other.options):
            return sqrt(self._support_in_words()) >= threshold
        is_case = min(len(one.stem_words), len(other.stem_words)) >= MANY_WORDS
        least = LEAST_SHARE_OF_CASE if is_case else LEAST_SHARE
        return self._has_same_statements() or (
            _share(one.stem_words, other.stem_words) >= least
            and _share(one.option_words, other.option_words) >= LEAST_SHARE
        )

    def score(self, likeness: Sequence[float]) -> float:
        """From how alike each two of `texts` are."""
        stems, *choices = likeness
        if self._has_same_statements():
            stems = max(stems, STEM_OF_STATEMENTS)
        support = fmean(choices) if choices else self._support_in_words()
        return round(sqrt(stems * support), 3)

    def texts(self) -> list[tuple[str, str]]:
        """The stems; then the options and the answers, if both have options."""
        return [*zip(self.question.texts, self.held_out.texts, strict=False)]

    def _has_same_statements(self) -> bool:
        """As in "Which is false?", whose options say more than its stem."""
        own, others = self.question.option_words, self.held_out.option_words
        return (
            min(len(own), len(others)) >= max(ENOUGH_WORDS, len(self.held_out.stem_words))
            and _share(own, others) >= LEAST_SHARE_OF_STATEMENTS
        )

    def _support_in_words(self) -> float:
        """How much of the question is in the held-out one. A rewrite drops words, and adds few."""
        own, others = self.question.stem_words, self.held_out.stem_words
        # One more if they are few: a single other word can make it another question.
        needed = min(len(own), max(len(others), ENOUGH_WORDS)) + (len(own) < FEW_WORDS)
        stems = len(own & (others | self.held_out.option_words)) / needed
        answers = _share(self.question.answer_words, self.held_out.answer_words)
        return min(1, stems + ANSWER_WEIGHT * answers)


class Rewrite(NamedTuple):
    held_out_row: int
    score: float


class RewriteFinder:
    def __init__(self, held_out: Sequence[Question], embedder: Embedder) -> None:
        """Ties go to the earlier of `held_out`."""
        self._held_out = held_out
        self._embedder = embedder
        self._is_embedded = False
        counts = Counter(word for question in held_out for word in _all_words(question))
        self._columns = {word: column for column, word in enumerate(counts)}
        # Whole numbers add up alike in any order and on any processor.
        rarity = np.array([(len(held_out) // n).bit_length() ** 2 for n in counts.values()])
        weights = self._bags(held_out) * rarity.astype(np.float32)
        self._lengths = np.sqrt(np.maximum(weights.sum(axis=1), 1))
        self._weights = weights.T.tocsr()

    def closest(self, questions: Sequence[Question], threshold: float) -> list[Rewrite | None]:
        """For each question, the held-out one with the best score, if that reaches `threshold`."""
        pairs = [pair for pair in self._candidates(questions) if pair.is_plausible(threshold)]
        if pairs and not self._is_embedded:
            self._embed_held_out()
        # Cheapest first: stems take longest to embed, and exact vectors longer than fast ones.
        least = threshold - ROUGHNESS
        pairs = [pair for pair, score in self._scored(pairs, has_stems=False) if score >= least]
        pairs = [pair for pair, score in self._scored(pairs) if score >= least]
        best: list[Rewrite | None] = [None] * len(questions)
        for pair, score in self._scored(pairs, is_exact=True):
            other = best[pair.row]
            if score >= threshold and (not other or score > other.score):
                best[pair.row] = Rewrite(pair.held_out_row, score)
        return best

    def _candidates(self, questions: Sequence[Question]) -> Iterator[Pair]:
        for start in range(0, len(questions), _BLOCK):
            block = questions[start : start + _BLOCK]
            shared = (self._bags(block) @ self._weights).toarray() / self._lengths
            for _ in range(min(CANDIDATES, len(self._held_out))):
                columns = shared.argmax(axis=1)
                shared[range(len(block)), columns] = -1
                for row, column in enumerate(columns.tolist(), start):
                    yield Pair(row, column, questions[row], self._held_out[column])

    def _bags(self, questions: Sequence[Question]) -> csr_array:
        """A row for each question, with 1 in the column of each word."""
        known = self._columns
        bags = [[known[word] for word in _all_words(each) if word in known] for each in questions]
        columns = [column for bag in bags for column in bag]
        starts = np.cumsum([0, *map(len, bags)])
        ones = np.ones(len(columns), np.float32)
        return csr_array((ones, columns, starts), shape=(len(questions), len(known)))

    def _embed_held_out(self) -> None:
        """All at once, so that training questions that are added later need only their own."""
        for start in range(0, len(self._held_out), _BLOCK):
            block = self._held_out[start : start + _BLOCK]
            self._embedder.text_vectors([text for question in block for text in question.texts])
        self._is_embedded = True

    def _scored(
        self, pairs: list[Pair], has_stems: bool = True, is_exact: bool = False
    ) -> Iterator[tuple[Pair, float]]:
        """Without their stems, pairs get the score that they would have if those were equal."""
        compared = [pair.texts() if has_stems else pair.texts()[1:] for pair in pairs]
        texts = list({text for each in compared for both in each for text in both})
        vectors = dict(zip(texts, self._embedder.text_vectors(texts, is_exact), strict=True))
        for pair, each in zip(pairs, compared, strict=True):
            likeness = [max(float(vectors[one] @ vectors[other]), 0) for one, other in each]
            yield pair, pair.score(likeness if has_stems else [1, *likeness])


def _share(words: set[str], others: set[str]) -> float:
    return len(words & others) / max(1, min(len(words), len(others)))


def _all_words(question: Question) -> set[str]:
    return question.stem_words | question.option_words


def _shortened(text: str) -> str:
    words = text.split()
    return " ".join(words[:HEAD_WORDS] + words[HEAD_WORDS:][-TAIL_WORDS:])
