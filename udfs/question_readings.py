"""Questions in the form in which they are compared."""

import re
from typing import TypedDict

from kg.telling_words import telling_words
from pipeline.hashing import digest
from pipeline.udf import udf
from udfs.plain_text import exact_words, sentences, unmarked, words

_LABEL = re.compile(r"\b([a-j1-9]) ?[.):\]](?!(?<=\d\.)\d)")


class Reading(TypedDict):
    context: list[str]
    stem: list[str]
    options: list[str]
    has_telling_options: bool
    answer: str | None
    has_telling_answer: bool
    answer_key: str | None
    fingerprint: str


@udf
def question_readings(
    context: str | None, question: str, options: list[str | None], answer: str | None
) -> list[Reading]:
    """The question as it stands; then, if its stem lists things, as a choice among those."""
    context, question = unmarked(context or ""), unmarked(question)
    readings = [_reading(context, question, [each or "" for each in options], answer)]
    if listing := _listing(question):
        stem, items = listing
        said = words(unmarked(answer or ""))
        chosen = next((item for item in items if words(item) == said), None)
        readings.append(_reading(context, stem, items, chosen))
    return readings


def _reading(context: str, stem: str, options: list[str], answer: str | None) -> Reading:
    choices, said = [*map(unmarked, options)], unmarked(answer or "")
    option_words, answer_words = sorted(map(words, choices)), words(said)
    exact_options, exact_answer = sorted(map(exact_words, choices)), exact_words(said)
    # Options such as Aa and AA are one word when plain, and still different answers.
    is_ambiguous = exact_options.count(exact_answer) > 1
    return Reading(
        context=sentences(context),
        stem=sentences(stem),
        options=option_words,
        has_telling_options=_is_telling(" ".join(option_words)),
        answer=answer and answer_words,
        has_telling_answer=_is_telling(answer_words),
        answer_key=answer and digest(answer if is_ambiguous else exact_answer),
        fingerprint=digest(exact_words(context), exact_words(stem), exact_options),
    )


def _is_telling(text: str) -> bool:
    return not all(map(str.isdigit, telling_words(text)))


def _listing(text: str) -> tuple[str, list[str]] | None:
    """Split `stem a) one b) two`. A wrong guess costs little: the whole is compared as well."""
    runs: list[list[re.Match[str]]] = []
    for label in _LABEL.finditer(text):
        if label[1] in "a1":
            runs.append([label])
        elif runs and ord(label[1]) == ord(runs[-1][-1][1]) + 1:
            runs[-1].append(label)
    last = next((run for run in reversed(runs) if len(run) > 1), None)
    if not last or not words(stem := text[: last[0].start()]):
        return None
    ends = [label.start() for label in last[1:]] + [len(text)]
    items = [text[label.end() : end].strip() for label, end in zip(last, ends, strict=True)]
    return stem, [item.partition("\n")[0] for item in items]
