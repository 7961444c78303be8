"""Separate a chain of thought from its conclusion, which the verifier must never see."""

import re
from typing import TypedDict

from pipeline.llm.thinking import split_thinking
from pipeline.udf import udf
from udfs.chain_declarations import split_declarations

_NAME = (
    r"(?:(?:the|my|our)\ )?(?:(?:final|overall|clinical|correct|best)\ )?"
    r"(?:\w{4,15}\ (?:and|&)\ |(?:draw|reach|state)(?:ing)?\ (?:an?|the)\ )?"
    r"(?:conclusions?|answer|verdict)(?:\ ?(?:and|&|/)\ ?(?:final\ )?\w{4,15})?"
    r"|final\ (?:diagnosis|choice|decision)|concluding\ (?:remarks|statement)|结论|答案"
)
_NUMBER = r"(?:(?:step\ ?\d{1,3}|final\ step|\(?\d{1,3}|[ivx]{1,4}(?=[.)]))[.):：*_\ –—-]{1,8})"
_SENTENCE_START = r"(?<=[.!?。])[\ \t*_#\[-]{1,12}"
_HEADING = re.compile(
    rf"""(?: (?:^[^\w\n"“]{{0,16}}+_{{0,2}}|{_SENTENCE_START}) {_NUMBER}?
      (?: (?:{_NAME}) [*_\]】\ ]{{0,6}}+ (?:\([a-z\ ]{{4,30}}\)[*_]{{0,3}})?
            (?:[:：=→–—]|-+(?=\s)|\.(?=[\s*])|$|(?<=\*\*\ )(?=(?-i:[A-Z(]))|(?<=\]\ ))
        | (?:(?:so|thus|therefore),?\ )?(?:in\ conclusion|to\ conclude(?=[*_]{{0,3}}[,:]))\b
            [*_]{{0,3}}[,:：]?
        | (?:so|thus|therefore),?\ (?:the|my|our)\ conclusion\ is\b:? )
    | ,\ (?:(?:my|our)\ )?conclusion[:：]
    | [*_]{{0,3}} (?-i:(?:Final\ |FINAL\ )?(?:Conclusion|CONCLUSION)|Final\ [Aa]nswer|Answer)
        [*_]{{0,3}}\ ?[:：]
    | <(?:conclusion|answer)>
    ) (?:[*_]{{1,3}}(?=\s|$))? (?!\s{{0,4}}let(?:'s|’s|\ us|\ me)\ )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# Every heading has one of these, within this many characters of its start.
_HEADING_WORD = re.compile("conclu|answer|verdict|final|结论|答案", re.IGNORECASE)
_HEADING_REACH = 120
_CLOSING_TAG = re.compile(r"</(?:conclusion|answer)>", re.IGNORECASE)
_ABSTRACT_SECTION = re.compile(r"\b(?:methods?|results)[*_]{0,2}:", re.IGNORECASE)
_REASONING_HEADING = re.compile(
    r"(?:^|(?<=[.!)] ))[ #*_]{0,12}(?:step ?\d|(?:step[- ]by[- ]step )?"
    r"(?:reasoning|explanation|rationale|analysis|justification)[*_]{0,3}(?:[:：]|$))",
    re.IGNORECASE | re.MULTILINE,
)
_EXPLANATION = re.compile(r"\A\W{0,12}(?:explanation|rationale|justification)\b", re.IGNORECASE)
_NUMBERED_STEP = re.compile(r"^[ #*]{0,8}\d{1,3}[.)] ", re.MULTILINE)
_FIRST_STATEMENT = re.compile(r"\s*+[^\n]*?(?:(?<!\b[A-Z])[.!](?= [A-Z])|(?<![:\s]) *+$)", re.M)


class SplitChain(TypedDict):
    reasoning: str | None
    conclusion: str | None


@udf
def split_conclusion(chain: str | None) -> SplitChain:
    """The chain's reasoning, and everything in it that concludes or declares the answer."""
    text = split_thinking(chain or "")[1].replace("\r\n", "\n")
    headings = _headings(text)
    ends = [*(heading.start() for heading in headings), len(text)]
    body, conclusions = split_declarations(text[: ends[0]])
    reasoning = [body]
    reasoning_size = len(body.strip())
    for heading, end in zip(headings, ends[1:], strict=True):
        section = _CLOSING_TAG.sub("", text[heading.end() : end])
        cut = _reasoning_resumes(section, reasoning_size, is_last=end == len(text))
        if conclusion := _trimmed(section[:cut]):
            # Among several conclusions, a heading shows `parse_answer` where each one starts.
            conclusions.append(f"Conclusion: {conclusion}" if conclusions else conclusion)
        body, declarations = split_declarations(section[cut:])
        reasoning.append(body)
        reasoning_size += len(body.strip())
        conclusions += declarations
    return {"reasoning": _joined(reasoning), "conclusion": _joined(conclusions)}


def _headings(text: str) -> list[re.Match[str]]:
    """Headings, except those of a quoted text when the chain has one of its own."""
    word = _HEADING_WORD.search(text)
    found = list(_HEADING.finditer(text, word.start() - _HEADING_REACH)) if word else []
    own = []
    starts = [*(heading.start() for heading in found), len(text)]
    for heading, next_start in zip(found, starts[1:], strict=True):
        before = text[max(heading.start() - 1500, 0) : heading.start()]
        line = before.rpartition("\n")[2]
        rest = text[heading.end() : heading.end() + 1500].partition("\n")[0]
        is_open = line.count('"') % 2 == 1 or line.count("“") > line.count("”")
        is_quoted = is_open and ('"' in rest or "”" in rest)
        paragraph = before.rpartition("\n\n")[2]
        is_block_quote = (line + heading[0]).startswith(">")
        is_abstract = is_block_quote or _ABSTRACT_SECTION.search(paragraph)
        # An abstract's conclusion has reasoning after it; the chain's own has an answer at most.
        following = text[heading.end() : next_start].partition("\n")[2]
        is_followed = next_start < len(text) and any(map(str.isalpha, following))
        if not (is_quoted or (is_abstract and is_followed and not _EXPLANATION.search(following))):
            own.append(heading)
    return own


def _reasoning_resumes(section: str, reasoning_size: int, is_last: bool) -> int:
    """Where the conclusion at the start of a section ends."""
    first = _FIRST_STATEMENT.match(section[:2000])
    first_end = first.end() if first else len(section)
    resumes = _REASONING_HEADING.search(section)
    if not resumes and not _NUMBERED_STEP.match(section.lstrip()):
        resumes = _NUMBERED_STEP.search(section)
    if not reasoning_size:
        return resumes.start() if resumes else first_end
    # What follows the last conclusion defends it, unless only a preamble came before.
    if resumes:
        is_defence = is_last or _EXPLANATION.search(section[resumes.start() :])
        if not is_defence or (is_last and reasoning_size < min(len(section) - resumes.start(), 80)):
            return resumes.start()
    return len(section)


def _trimmed(text: str) -> str:
    """Without the rules and emphasis marks that a cut leaves behind."""
    text = text.strip()
    if text.startswith(("===", "---")):
        text = text.lstrip("=-\n")
    if text.endswith(("---", "#", "__")):
        text = text.rstrip("-#_\n ")
    if text.count("**") % 2:
        text = text.removesuffix("**") if text.endswith("**") else text.replace("**", "", 1)
    return text.strip() if any(map(str.isalnum, text)) else ""


def _joined(parts: list[str]) -> str | None:
    return "\n".join(filter(None, map(_trimmed, parts))) or None
