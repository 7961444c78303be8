"""Find the places where a reply declares its answer, and settle which one stands."""

import re
from collections.abc import Iterator

from udfs.answer_choice import SENTENCE_END, Choice, read_choice
from udfs.answer_options import Options
from udfs.answer_prose import affirmed_choice
from udfs.reply_text import label_at, rest_of_sentence, sentence_so_far

_IS = r"(?:is|are|was|remains|becomes|(?:would|should|must|will|(?:seems|appears|has)\ to)\ be)\b"
_BEST = r"(?:correct|right|best|final|closest|most\ (?:\w+))"
_MARK = r"""["']?\ ?(?:[:=→]|[-–—]\s|[–—])"""
# These patterns read lower-case text.
DECLARATION = re.compile(
    rf"""(?=[⟦答abcfgimnorsw]) (?: ⟦ | 答案[是为:] | \b(?=[abcfgimrs])(?:
      (?:final_)?ans(?:wers?)?(?:\ choice|\ option|[ _]letter)?
        (?: {_MARK} | (?=\n) | ,\ \w+,\ {_IS}
          | (?:\ (?:to|that|for|here|among|from|in|of|based|which|therefore|then)\b
               [^.:\n]{{0,90}}?)?\ {_IS} )
    | {_BEST}\ (?:option|choice|letter|response)s?(?:{_MARK}|(?:\ [^.:\n]{{1,60}}?)??\ {_IS})
    | (?:i|i'll|i'd|i\ will|i\ would)\ (?:choose|select|pick|go\ with|answer|say)\b
    | closest\ (?:one\ |match\ )?is\b
    | my\ choice\ is\b | chang\w+\ my\ answer\ (?:from\ \S+\ )?to\b
    | (?P<reversed>is\ (?:therefore\ |thus\ )?(?:the|my)\ (?:{_BEST}\ )?answer\b
        (?!\ ?:|\ only|\ if))
    | (?P<heading>conclusion\ ?:)
    | (?P<correction>(?:actually|correction|i\ mean|scratch\ that|sorry)\b)
    ) | \b(?P<second_thought>wait|no(?<=[.,]\ no)(?=,)|on\ (?:second\ thoughts?|reflection))\b
    )""",
    re.VERBOSE,
)
VERDICT = re.compile(
    rf"""\b(?: (?P<reversed>(?:is|seems)\ (?:therefore\ |also\ )?(?:correct\b|the\ {_BEST}\b))
    | (?:{_BEST}|likely|diagnosis)\b[^.:\n]{{0,120}}?\b{_IS} )""",
    re.VERBOSE,
)
_FILLER = re.compile(
    r"""(?:[\s:,#→…–—•]|\.\.+|[-=]>|=|-(?!\.?\d)|>(?!=?\ ?\.?\d)
    |(?:most\ likely|likely|probably|therefore|thus|clearly
    |definitely|actually|indeed|still|simply|then|(?:the\ )?(?:option|choice)s
    |the(?=\ (?:option|letter)))\b){0,24}+""",
    re.IGNORECASE | re.VERBOSE,
)
_CORRECTION_FILLER = re.compile(
    r"(?:[\s,:!–—]|[.-](?!\.?\d)"
    r"|(?:no|wait|actually|i think|it's|it is|it should be|it must be|make that)\b){0,16}+",
    re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"(?:that|this|it)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct))", re.IGNORECASE
)
_IS_WRONG = re.compile(r" (?:is|was|would be) (?:wrong|incorrect|not (?:right|correct|the answer))")
_IS_RIGHT = re.compile(r" (?:is|seems|fits) (?:the )?(?:correct|right|best|better)")
_ARTICLE = re.compile(r"(?:the|an?) ")
_NOT = re.compile(r"not ", re.IGNORECASE)
_BUT = re.compile(r"[,;]? ?(?:but(?: rather)?|it is|it's|rather) ", re.IGNORECASE)
_REFUSAL = re.compile(
    r"none\b|neither\b|all of\b|n/a\b|un(?:known|clear|certain|determined)|cannot\b|can't\b"
    r"|i (?:cannot|can't|don't|do not|am not)\b|no (?:single|option|correct)"
    r"|not (?:listed|among|in the|provided|given|available|one of|sure|clear|possible)",
    re.IGNORECASE,
)
_NOT_THE_REPLYS_OWN = re.compile(
    r"\b(?:(?:if|whether|unless|suppose|assum\w+|(?:might|may|could) (?:think|say|argue)"
    r"|(?:\w+n't|not) (?:think|believe|mean)|thought)(?: that)?(?: the)?(?: correct)?"
    r"|wrong|incorrect|tempting|another|other|alternative|previous|initial|original|earlier"
    r"|second[ -]best|next best|second|next|not the) \Z"
)
# "The next best step" is what a question asks for. "The next best option" is a runner-up.
_NEXT_STEP = re.compile(r"(?:best|most \w+) (?:step|test|investigation|action|management)\b")
_CONDITION = re.compile(r"\b(?:if|had|unless|otherwise|were)\b")
_SUBJECT_START = re.compile(
    r"(?:^[-•# ]*|[,:] |\b(?i:so|that|think|believe|thus|therefore|hence|answer|both) )(?=\(?[A-Z])"
)
_RUN = re.compile(r"(?:(?:The answer is|Answer:)[ .]+\(?[A-Z]\b[).]*\s*){3,}")
_ASCII_LOWER = {code: code + 32 for code in range(65, 91)}


def stated_choice(text: str, options: Options) -> Choice | None:
    """What the last explicit statement chooses, unless the reply takes it back afterwards."""
    denied: set[str | None] = set()
    later: Choice | None = None
    is_retracted = False
    for cue in reversed(list(_cues(DECLARATION, text))):
        if cue["correction"] or cue["second_thought"]:
            start = _skip(_CORRECTION_FILLER, text, cue.end())
            is_retracted |= bool(_RETRACTION.match(text, start))
            choice = _corrected(text, start, options, denied)
        elif cue["reversed"]:
            choice = _subject(text, cue.start(), options)
        else:
            start = _skip(_FILLER, text, cue.end())
            choice = _declared(text, cue, start, options, denied)
            if not (choice or later) and cue[0].endswith(":") and not _is_supposed(cue):
                later = affirmed_choice(rest_of_sentence(text, start, options.reach), options)
        if choice is None:
            continue
        if choice.letter and (is_retracted or choice.letter in denied):
            return Choice(None, "retracted")
        if choice.letter and later and later.letter not in (None, choice.letter):
            return Choice(None, "conflict")
        return Choice(None, "several") if _ends_run_of_letters(text, cue.start()) else choice
    return later


def implied_choices(text: str, options: Options) -> Iterator[Choice]:
    """Weaker statements, in order: "the most likely cause is X", "(B) is correct"."""
    for cue in _cues(VERDICT, text):
        if cue["reversed"]:
            choice = _subject(text, cue.start(), options)
        elif _is_supposed(cue):
            continue
        else:
            start = _skip(_FILLER, text, cue.end())
            if "\n" in text[cue.end() : start]:
                continue  # Whether the next line is a choice or starts a list is up to the layout.
            choice = read_choice(text, start, options)
            if choice is None and (named := options.at(text, _skip(_ARTICLE, text, start))):
                choice = read_choice(text, named.start, options)
        if choice and choice.fault != "not_an_option":
            yield choice


def takes_back(text: str, letter: str, options: Options) -> bool:
    """Whether the text that follows a choice withdraws it, as in "Wait, that's wrong"."""
    denied: set[str | None] = set()
    for cue in _cues(DECLARATION, text):
        if cue["correction"] or cue["second_thought"]:
            start = _skip(_CORRECTION_FILLER, text, cue.end())
            _corrected(text, start, options, denied)
            if _RETRACTION.match(text, start):
                return True
        elif not cue["reversed"]:
            _declared(text, cue, _skip(_FILLER, text, cue.end()), options, denied)
    return letter in denied


def _ends_run_of_letters(text: str, index: int) -> bool:
    """Three letters declared back to back, with no word of correction, are a loop."""
    runs = _RUN.finditer(text, max(index - 200, 0), index + 60)
    return any(
        run.start() <= index <= run.end() and len(set(re.findall(r"\b[A-Z]\b", run[0]))) > 2
        for run in runs
    )


def _cues(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    lower = text.lower()
    # A few letters grow when lowered, which would shift every position.
    return pattern.finditer(lower if len(lower) == len(text) else text.translate(_ASCII_LOWER))


def _declared(
    text: str, cue: re.Match[str], start: int, options: Options, denied: set[str | None]
) -> Choice | None:
    if _is_supposed(cue):
        return None
    if cue[0] == "⟦":
        if re.search(r"⟧ ?(?:,|and|or|/) ?\Z", text[max(cue.start() - 8, 0) : cue.start()]):
            return Choice(None, "several")
        start = cue.start() if text.startswith("⟧", start + 1) else start
    choice = read_choice(text, start, options)
    if choice is None and _NOT.match(text, start):
        excluded = read_choice(text, start + len("not "), options)
        if excluded:
            denied.add(excluded.letter)
            but = _BUT.match(text, excluded.end)
            return read_choice(text, but.end(), options) if but else None
    if choice is None:
        is_refusal = _REFUSAL.match(text, start) and not cue["heading"]
        return Choice(None, "not_an_option") if is_refusal else None
    is_template = choice.fault == "not_an_option" and "X" in text[start : choice.end]
    if is_template or text.startswith("?", choice.end) or _IS_WRONG.match(text, choice.end):
        return None
    if choice.letter and "\n" in text[cue.end() : start]:
        # A heading over a list of options chooses none of them.
        line_end = text.find("\n", start, start + options.reach)
        if line_end >= 0 and (label_at(text, line_end + 1) or "") > choice.letter:
            return Choice(None, "several")
    return choice


def _corrected(text: str, start: int, options: Options, denied: set[str | None]) -> Choice | None:
    """After "wait" or "actually", only a choice that stands alone or is called right counts."""
    choice = read_choice(text, start, options)
    if choice is None or choice.letter is None:
        return None
    if _IS_WRONG.match(text, choice.end):
        denied.add(choice.letter)
    is_firm = SENTENCE_END.match(text, choice.end) or _IS_RIGHT.match(text, choice.end)
    return choice if is_firm else None


def _subject(text: str, end: int, options: Options) -> Choice | None:
    """The choice that stands before "is correct"."""
    subject = sentence_so_far(text, end).rstrip(" ,")
    if _CONDITION.search(subject.lower()):
        return None
    for start in _SUBJECT_START.finditer(subject):
        choice = read_choice(subject, start.end(), options)
        if choice and choice.end >= len(subject) - 1:
            return choice
    choice = affirmed_choice(subject, options)
    return choice if choice and choice.end >= len(subject) - 1 else None


def _is_supposed(cue: re.Match[str]) -> bool:
    """Whether the statement is a supposition, or someone else's answer."""
    lower, start = cue.string, cue.start()
    is_next_step = _NEXT_STEP.match(lower, start) and lower.endswith("next ", 0, start)
    if _NOT_THE_REPLYS_OWN.search(lower, max(start - 40, 0), start) and not is_next_step:
        return True
    return "would" in cue[0] and bool(_CONDITION.search(sentence_so_far(lower, start)))


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    skipped = pattern.match(text, start)
    return skipped.end() if skipped else start
