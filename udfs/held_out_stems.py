"""Finding the stems of held-out questions anywhere in another text."""

from collections import Counter, defaultdict
from itertools import accumulate
from typing import TypedDict

from kg.telling_words import telling_words
from pipeline.udf import udf
from pipeline.udf_context import Context

_PIECE = 32  # Letters of each stem to search for; few, so that the automaton is quick to build.
_SHORT = 16  # A stem with fewer letters could be part of other words.

Stems = dict[str, list[str]]  # By the piece that is searched for.


class Occurrence(TypedDict):
    stem: str
    telling_count: int
    edge_count: int  # How many of its two ends are also ends of sentences.


def load_stems(context: Context) -> Stems:
    query = "select distinct stem from int_question_cores where not is_training and stem <> ''"
    stems = context.query(query)[0].to_pylist()
    counts = Counter(word for stem in stems for word in stem.split())
    by_piece: Stems = defaultdict(list)
    for stem in stems:
        # At its rarest word, since many stems begin or end alike.
        rarest = min(stem.split(), key=counts.__getitem__)
        start = len(_letters(f" {stem} ".partition(f" {rarest} ")[0]))
        by_piece[_letters(stem)[: start + _PIECE][-_PIECE:]].append(stem)
    return by_piece


@udf(setup=load_stems, batch=True)
def held_out_stems_in(stems: Stems, sentences: list[list[str]]) -> list[list[Occurrence]]:
    """For a model that refs int_question_cores. Spaces do not count: a line may end in a word."""
    import polars as pl

    texts = pl.Series([_letters("".join(parts)) for parts in sentences], dtype=pl.String)
    patterns = pl.Series([*stems], dtype=pl.String).implode()
    found = texts.str.extract_many(patterns, overlapping=True).to_list()
    return [
        _occurrences([stem for piece in set(pieces) for stem in stems[piece]], parts)
        for pieces, parts in zip(found, sentences, strict=True)
    ]


def _occurrences(stems: list[str], sentences: list[str]) -> list[Occurrence]:
    if not stems:
        return []
    parts, spaced = [*map(_letters, sentences)], f" {' '.join(sentences)} "
    text, edges = "".join(parts), {0, *accumulate(map(len, parts))}
    found = []
    for stem in stems:
        if (letters := _letters(stem)) in text:
            starts = [edge for edge in edges if text.startswith(letters, edge)]
            ends = [edge - len(letters) for edge in edges if text.endswith(letters, 0, edge)]
            count = 2 if set(starts) & set(ends) else int(bool(starts or ends))
            if count == 2 or len(letters) >= _SHORT or f" {stem} " in spaced:
                telling = len(telling_words(stem))
                found.append(Occurrence(stem=stem, telling_count=telling, edge_count=count))
    return found


def _letters(words: str) -> str:
    return words.replace(" ", "")
