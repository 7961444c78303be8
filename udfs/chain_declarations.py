"""Take the sentences that declare the answer out of a chain's body."""

import re

from udfs.reply_text import label_at, plain

_IS = r"(?:is|are|remains|(?:would|should|must|will|(?:seems|appears|has)\ to)\ be)\b"
_BEST = r"(?:correct|right|best|final|closest|most\ \w+)"
_LETTER = r"(?-i:\([A-Z]\)|(?:[Oo]ption|[Cc]hoice)\ \(?[A-Z]\b\)?)"
_DECLARATION = re.compile(
    rf"""⟦
    | (?<!wrong\ )(?<!incorrect\ )(?<!to\ )\banswer(?:\ choice)?
        (?:\ ?: | ,\ \w+,\ {_IS} | (?:\ (?:to|that|for|here|therefore)\b[^.:]{{0,90}}?)?\ {_IS})
        (?!\ (?:not|based|found|supported)\b(?![^.]{{0,60}}\bbut\b)|\ let)
    | \b{_BEST}\ (?:option|choice|letter)(?:\ ?:|(?:\ [^.:]{{1,60}}?)?\ {_IS}(?!\ not\b))
    | \b(?:{_IS}|as|making\ [^.,]{{1,60}}?)\ (?:therefore\ )?(?:the|my|our)
        \ (?:(?:{_BEST}\ )?answer|(?:correct|right)\ (?:option|choice))\b
    | \b(?:i|we)(?:'ll|'d|\ will|\ would)?\ (?:choose|select|pick|go\ with)\ (?-i:\(?[A-Z]\b|option)
    | (?:{_LETTER}[^.,;]{{0,80}}?|(?-i:\b[A-Z]))\ {_IS}\ (?:therefore\ )?(?:correct|the\ {_BEST})\b
    | (?:\b{_IS}:?|\b(?:corresponds|points|corresponding|pointing)\ to|\bmatches|\bleaves
        |^(?:therefore|thus|hence|so),?)\ {_LETTER}(?!\ {_IS})
    | {_LETTER}\ (?:best|accurately|correctly)\b | \b(?:option|choice)\ that\ best\b
    | \b(?:covered|given|described|captured|stated|represented|supported)\ (?:in|by)\ {_LETTER}
    | \b{_BEST}\b[^.]{{0,120}}?\ is\ [^.,;]{{1,80}}?\ {_LETTER}\.?$
    | \b{_BEST}\b[^.]{{0,120}}?\ {_IS}:?\ (?-i:[A-Z](?:\)|\.(?!\ ?[a-z])|$))
    | ^[-•\ ]*(?-i:\(?[A-Z][.)]).{{0,200}}?[:(–—-]\ ?correct\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Every declaration has one of these in lower case, and they are far quicker to look for.
_DECLARING_WORD = re.compile(
    r"⟦|answer|option|choice|choose|select|pick|go with|correct|right|best|final|closest|most "
    r"|\([a-z]\)"
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\d\.)(?<!^[A-Z]\.) +(?=[^a-z ])|(?<=\w\w\d\.) +")
_INFERENCE = re.compile(r"[,;] (?=(?:and )?(?:so|therefore|thus|hence)\b)")
_AWAITS_ANSWER = re.compile(r"(?::|\bis|\bbe)(?: ?\.\.\.)?\Z")
_ENDS_ON_LABEL = re.compile(r"(?:\b[A-Z]|\([A-Z]\))\.\Z")
_HAS_VERB = re.compile(r"\b(?:is|are|was|were|has|have|\w+ed|the)\b", re.IGNORECASE)
_ONLY_LETTER = re.compile(r"\(?[A-Z]\)?\.?")


def split_declarations(body: str) -> tuple[str, list[str]]:
    """The body without its answer declarations, and those declarations."""
    lines = body.split("\n")
    stripped = [plain(line) for line in lines]
    labelled = [index for index, line in enumerate(stripped) if label_at(line)]
    last = max((index for index, line in enumerate(stripped) if line), default=0)
    announced = _announced_choices(stripped)
    kept_lines: list[str] = []
    declarations: list[list[str]] = []
    awaits_answer = False
    for index, line in enumerate(lines):
        is_choice = _ONLY_LETTER.fullmatch(stripped[index]) or labelled == [index] == [last]
        is_choice = is_choice or index in announced
        if stripped[index] and (awaits_answer or is_choice):
            if not awaits_answer:
                declarations.append([])
            declarations[-1].append(line.strip())
            awaits_answer = False
            continue
        kept, declared = _split_line(line)
        if declared:
            declarations.append(declared)
            awaits_answer = bool(_AWAITS_ANSWER.search(plain(declared[-1])))
        if not declared or any(map(str.isalpha, kept)):
            kept_lines.append(kept)
    return "\n".join(kept_lines), [" ".join(parts) for parts in declarations]


def _announced_choices(lines: list[str]) -> set[int]:
    """Each line such as "B. Metformin" that follows "... is:" and starts no list."""
    filled = [(index, line) for index, line in enumerate(lines) if line] + [(len(lines), "")]
    return {
        index
        for (_, before), (index, line), (_, after) in zip(
            filled, filled[1:], filled[2:], strict=False
        )
        if before.endswith((" is:", " be:")) and label_at(line) and not label_at(after)
    }


def _split_line(line: str) -> tuple[str, list[str]]:
    kept: list[str] = []
    declared: list[str] = []
    follows_label = awaits_answer = False
    for sentence in _SENTENCE_BREAK.split(line):
        text = plain(sentence)
        if _DECLARING_WORD.search(text.lower()) and _DECLARATION.search(text):
            # In "Ferritin is low, so the answer is B" the first clause is reasoning.
            premise, *inference = _INFERENCE.split(sentence, maxsplit=1)
            if inference and not _DECLARATION.search(plain(premise)):
                kept.append(f"{premise}.")
                sentence = inference[0]
            declared.append(sentence.strip())
            follows_label = bool(_ENDS_ON_LABEL.search(text))
            awaits_answer = bool(_AWAITS_ANSWER.search(text))
            continue
        is_option_text = follows_label and len(text.split()) <= 8 and not _HAS_VERB.search(text)
        (declared if is_option_text or awaits_answer else kept).append(sentence)
        follows_label = awaits_answer and bool(_ENDS_ON_LABEL.search(text))
        awaits_answer = False
    return " ".join(kept) if declared else line, declared
