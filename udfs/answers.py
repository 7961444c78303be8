"""Which option a reply chose. The rules are described in docs/answer-parsing.md."""

import re
from typing import TypedDict

from pipeline.llm.thinking import split_thinking
from pipeline.udf import udf
from udfs.answer_choice import SENTENCE_END, Choice, choice_among, read_choice
from udfs.answer_layout import Layout
from udfs.answer_options import Options
from udfs.answer_prose import affirmed_choice
from udfs.answer_statements import implied_choices, stated_choice, takes_back
from udfs.reply_text import label_at, labels, plain, sentence_so_far, sentences

_NEXT_QUESTION = re.compile(
    r"\n[# ]{0,7}(?=(?:(?:Next|New|Another) [Qq]uestion|Question|QUESTION|Q|Problem|Human|User)"
    r" ?#?\d{0,4}(?: ?:|\n|(?<=\d)[.)])|The following are multiple|Answer: Let's think"
    r"|Now,? (?:let's summarize|combining|considering) (?:all )?the answers)"
    r"|\. (?=(?:Question|Q) ?\d{0,4}:)"
)
_OPTION_LIST = re.compile(
    r"(?:\n|(?<=\?) )(?=\(?A[.)] ([^\n]{1,300}?)[\n ]\(?B[.)] ([^\n]{1,300}))"
)
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|so|overall|conclu\w+|summary|answer|correct|best|most|likely"
    r"|diagnosis|consistent with|points? to|should)\b",
    re.IGNORECASE,
)
_CONTRASTS = re.compile(r"(?:but|however|yet|still|instead|on balance)\b", re.IGNORECASE)
_ADDS = re.compile(r"\balso\b", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"(?:(?:so|therefore|thus|hence|overall|it is|it's)\b[ ,:]*+|[#•→ ]|- |>(?!=? ?\.?\d))*+",
    re.IGNORECASE,
)
_NARROWS = re.compile(
    r"""\b(?: (?:only|just)\ (?:one|a\ single)(?:\ (?:answer|option|choice))?
          \ (?:is|(?:can|may|must|is\ to)\ be)
          \ (?:allowed|required|permitted|chosen|selected|correct)
    | (?<!not\ )(?<!n't\ )(?:choose|pick|select|asks\ for|allows|requires|expects)
          \ (?:only\ |just\ )?(?:one|a\ single)
          (?:\ (?:best\ )?(?:answer|option|choice))?(?=[,.:;\n])
    | (?:had|have|forced)\ to\ (?:choose|pick)(?=,) | must\ (?:choose|pick)(?=,)
    | the(?=\ (?:best|most\ (?:likely|specific|appropriate))\ (?:one|of\ the\ two)\b)
    | (?<!no\ )single(?=\ (?:best|most)\b)
    | (?:of|between)\ (?:the\ two|these(?:\ two)?|them)
          (?=,[^.\n]{0,80}\b(?:best|better|(?:most|more)\ (?:likely|specific|appropriate))\b)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_YES_OR_NO = re.compile(r"(?:yes|no|maybe)(?:[,;:]| ?[-–—] )", re.IGNORECASE)


class ParsedAnswer(TypedDict):
    letter: str | None
    rule: str


@udf
def parse_answer(reply: str | None, options: list[str] | None) -> ParsedAnswer:
    """The letter that a reply chose and the rule that found it, or no letter and the reason."""
    if not options:
        return {"letter": None, "rule": "no_options"}
    text = plain(split_thinking(reply or "")[1])
    if not text:
        return {"letter": None, "rule": "empty"}
    known = Options(options)
    implied: ParsedAnswer = {"letter": None, "rule": "no_answer"}
    for part in _parts_on_this_question(text, known):
        if stated := stated_choice(part, known):
            if implied["letter"] not in (None, stated.letter):
                return {"letter": None, "rule": "conflict"}
            return _parsed(_narrowed(stated, part, known), "explicit")
        if implied["letter"] is None:
            implied = _without_statement(part, known)
        if implied["rule"] in ("final_letter", "opening"):
            break
    return implied


def _narrowed(stated: Choice, text: str, options: Options) -> Choice:
    """Several answers become one after "as only one is allowed" or "if I had to pick one"."""
    cue = _NARROWS.search(text, stated.end) if stated.fault == "several" else None
    rest = text[cue.end() :].lstrip(" ,.:;\n") if cue else ""
    if not rest or stated_choice(rest, options):
        return stated
    letter = _without_statement(rest, options)["letter"]
    return Choice(letter) if letter else stated


def _parsed(choice: Choice, rule: str) -> ParsedAnswer:
    return {"letter": choice.letter, "rule": choice.fault or rule}


def _parts_on_this_question(text: str, options: Options) -> list[str]:
    """Split where a question starts, and stop at one whose options are not ours.

    A question without options may be ours restated: it is read if no answer came before it.
    """
    parts: list[str] = []
    for part in _NEXT_QUESTION.split(text):
        for listing in _OPTION_LIST.finditer(part) if "A." in part or "A)" in part else ():
            if _is_option(listing[1], "A", options) or _is_option(listing[2], "B", options):
                continue
            before = part[: listing.start()]
            if before.endswith(("?", "\nOptions:")):
                return parts or [before]
            # With no sign of a question, such a list may be the reply's own steps.
            if stated_choice(before, options):
                return [*parts, before]
            break
        parts.append(part)
    return parts


def _is_option(text: str, letter: str, options: Options) -> bool:
    words = text[:40].split()
    mention = options.at(text, 0)
    if mention and letter in mention.letters:
        return True
    return bool(words) and len(words[0]) > 3 and options.has_word(letter, words[0])


def _without_statement(text: str, options: Options) -> ParsedAnswer:
    parts = _statements(text, options)
    if not parts:
        return {"letter": None, "rule": "no_answer"}
    layout = Layout(text, options)
    announced = list(layout.announced())
    # The end of a list of options is not a choice of the last one.
    has_list = len(set(labels(text))) > 1
    last_line = layout.lines[-1]
    ends_in_list = has_list and label_at(last_line) is not None
    is_dismissed = layout.ends_in_dismissal()
    alone = _alone(last_line, options)
    if alone is None and (len(parts[-1]) <= 3 or parts[-1].endswith((".", "!", ")"))):
        alone = _alone(parts[-1], options)
    is_only_letter = len(last_line.strip("(). ")) == 1 and not last_line.endswith(".")
    if alone and not is_dismissed and (not ends_in_list or (is_only_letter and _breaks_list(text))):
        if announced and announced[-1].letter not in (None, alone.letter):
            return {"letter": None, "rule": "conflict"}
        return _parsed(alone, "final_letter" if _has_letter(parts[-1], alone) else "option_text")

    final = None if ends_in_list or is_dismissed else _in_final_statement(text, parts, options)
    is_conclusion = bool(_CONCLUDES.search(parts[-1]))
    is_last_word = (is_conclusion or _CONTRASTS.match(parts[-1])) and not _ADDS.search(parts[-1])
    last_word = final if is_last_word else None
    if announced:
        upheld = _upheld(announced, last_word, text, options)
        if upheld.letter is None or not layout.is_contested(upheld):
            return _parsed(upheld, "announced")
    if opening := layout.opening():
        return _parsed(_upheld([opening], last_word, text, options), "opening")
    implied = list(implied_choices(text, options))
    if implied and not (final and final.letter and is_conclusion):
        letters = {choice.letter for choice in implied}
        return _parsed(implied[-1] if len(letters) == 1 else choice_among(set()), "verdict")
    first = None if has_list else _opening_choice(parts[0], options)
    if first and first.letter:
        if final and is_conclusion and final.letter not in (None, first.letter):
            return {"letter": None, "rule": "conflict"}
        return _parsed(first, "opening")
    if final:
        is_marked = f"({final.letter})" in parts[-1]
        return _parsed(final, "final_letter" if is_marked else "option_text")
    return {"letter": None, "rule": "no_answer"}


def _upheld(choices: list[Choice], final: Choice | None, text: str, options: Options) -> Choice:
    """Choices that the layout sets apart stand if they agree and nothing later differs."""
    choice = choices[-1]
    if len({each.letter for each in choices}) > 1 or choice.letter is None:
        return Choice(None, choice.fault or "several")
    rest = text[choice.end :]
    if takes_back(rest, choice.letter, options):
        return Choice(None, "retracted")
    later = [*implied_choices(rest, options), *([final] if final and "\n" in rest else [])]
    differs = any(each.letter not in (None, choice.letter) for each in later)
    return Choice(None, "conflict") if differs else choice


def _statements(text: str, options: Options) -> list[str]:
    """The sentences, the last one widened if it is part of an option that has several."""
    parts = sentences(text)
    if len(parts) > 1 and any(". " in option for option in options.texts.values()):
        tail = text[-2 * options.reach :]
        boundary = tail.rfind(parts[-1])
        for mention in options.mentions(tail):
            if mention.start < boundary < mention.end:
                start = mention.start - len(sentence_so_far(tail, mention.start))
                return [*sentences(text[: len(text) - len(tail) + start]), tail[start:]]
    return parts


def _has_letter(sentence: str, choice: Choice) -> bool:
    return choice.letter in re.findall(r"\b[A-Z]\b", sentence[:40].upper())


def _breaks_list(text: str) -> bool:
    """Whether the last label repeats an earlier one, where a cut-off list would go on."""
    *earlier, last = labels(text)
    return last in earlier


def _alone(sentence: str, options: Options) -> Choice | None:
    """The choice of a sentence that holds nothing else."""
    sentence = _LEAD_IN.sub("", sentence, count=1)
    choice = read_choice(sentence, 0, options)
    if choice is None or choice.fault == "not_an_option":
        return None
    return None if sentence[choice.end :].strip(".!)]\"' ") else choice


def _opening_choice(sentence: str, options: Options) -> Choice | None:
    """A reply may answer first and explain afterwards: "(B) Metformin, since...", "Yes, it..."."""
    choice = read_choice(sentence, 0, options)
    if choice and (SENTENCE_END.match(sentence, choice.end) or _YES_OR_NO.match(sentence)):
        return choice
    if choice and label_at(sentence):
        return affirmed_choice(f"({choice.letter}){sentence[choice.end :]}", options)
    return None


def _in_final_statement(text: str, parts: list[str], options: Options) -> Choice | None:
    last = parts[-1]
    is_loop = parts.count(last) > 2
    is_cut_off = len(parts) > 1 and not text.endswith((".", "!", ")", '"'))
    if is_loop or len(last) > 4 * options.reach:
        return None
    choice = affirmed_choice(last, options)
    if choice is None or len(parts) == 1:
        return choice
    is_conclusion = _CONCLUDES.search(last)
    ends_sentence = SENTENCE_END.match(last, choice.end)
    if is_cut_off:
        return choice if is_conclusion and ends_sentence else None
    if is_conclusion or ends_sentence:
        return choice
    # A remark on one option after remarks on others is not a choice.
    others = any(choice.letter not in mention.letters for mention in options.mentions(text))
    return None if others else choice
