"""Find the one option that a sentence affirms, leaving out those that it denies."""

import re

from udfs.answer_choice import ADDS_MORE, CLAUSE_END, Choice, choice_among
from udfs.answer_options import Mention, Options

_MARKED_LETTER = re.compile(r"\(([A-Z])\)|\b(?:[Oo]ption|[Cc]hoice) \(?([A-Z])\b\)?")
_ORGANISM = re.compile(r"\b([A-Z])\. ?([a-z]{3,})")
_INTRODUCES = re.compile(
    r"(?:^|[,:;=≈–—-] ?|\b(?:is|are|be|so|thus|therefore|hence|likely|to|with|or|and|not|than|but"
    r"|answer|makes|making|leaves|leaving|choose|select|approximately|about) )[(\"']?\Z",
    re.IGNORECASE,
)
_EVERYDAY_TEXT = re.compile(
    r"yes|no|maybe|true|false|none|all|both|neither|normal|one|two|three|\w|[\d.]+", re.IGNORECASE
)
_LIST_GAP = re.compile(r"[ ,/():.\"'-]*+(?:(?:and|or|nor) )?(?:an? |the )?", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,;:]|\b(?:but|so|therefore|thus|hence|making|leaving)\b", re.I)
_DENIES_NEXT = re.compile(
    r"n't\b|^ ?as\b|\b(?:not|no|non|never|cannot|neither|nor|than|instead of|unlike|over|without"
    r"|against|except|despite|although|though|while|whereas|since|because(?! of)|if|whether|unless"
    r"|unlikely|less likely|exclud\w+|eliminat\w+|rul\w+ out|avoid\w*|opposed to|compared)\b"
    r"|\bbefore (?:\w+ )?\Z",
    re.IGNORECASE,
)
_IS_COMPLEMENT = re.compile(
    r"(?:\bis|\bare|\b(?:would|should|must) be)(?: most likely| likely)?(?: an?| the)? \Z"
)
_IS_SUPPOSED = re.compile(r"\b(?:if|whether|unless|unlikely|although|though|while|think)\b", re.I)
_DENIES_PREVIOUS = re.compile(
    r"\)?(?:,? (?:however|by contrast),?)?[ :–—-]++(?:[\w-]+ ){0,4}?"
    r"(?:not|\w+n't|cannot|never|unlikely|less (?:likely|\w+ate|effective)|incorrect|wrong|false"
    r"|excluded|eliminated|ruled out|contraindicated|inappropriate|avoided|a distractor)\b",
    re.IGNORECASE,
)
_TURNS = re.compile(r"\b(?:and|but|because|since|as|which|that|who|though|although)\b|^\W*not\b")


def affirmed_choice(sentence: str, options: Options) -> Choice | None:
    """The option that the sentence puts forward, by its text or by a marked letter."""
    if sentence.endswith("?"):
        return None
    affirmed: set[str] = set()
    previous_end = last_end = 0
    for group in _lists(sentence, _mentions(sentence, options)):
        before = sentence[previous_end : group[0].start]
        previous_end = group[-1].end
        if not _is_denied(before, sentence[previous_end : previous_end + 100]):
            affirmed.update(*(mention.letters for mention in group))
            last_end = previous_end
    if affirmed and ADDS_MORE.match(sentence, last_end):
        return Choice(None, "several", last_end)
    return choice_among(affirmed, last_end) if affirmed else None


def _mentions(sentence: str, options: Options) -> list[Mention]:
    def is_introduced(start: int) -> bool:
        return bool(_INTRODUCES.search(sentence, max(start - 16, 0), start))

    # "No" and "2" are options only where they stand alone, not in "no fever" or "type 2".
    found = [
        mention
        for mention in options.mentions(sentence)
        if not _EVERYDAY_TEXT.fullmatch(sentence, mention.start, mention.end)
        or (is_introduced(mention.start) and CLAUSE_END.match(sentence, mention.end))
    ]
    found += [
        Mention(organisms, *name.span())
        for name in _ORGANISM.finditer(sentence)
        if (organisms := options.abbreviated(name[1], name[2]))
    ]
    edges = {edge for mention in found for edge in (mention.start - 1, mention.end + 1)}
    inside = {index for mention in found for index in range(mention.start, mention.end)}
    for marked in _MARKED_LETTER.finditer(sentence):
        letter = marked[1] or marked[2]
        # "Guanine (G)" names no option.
        is_label = marked[2] or is_introduced(marked.start()) or not edges.isdisjoint(marked.span())
        if is_label and letter in options.texts and marked.start() not in inside:
            found.append(Mention(frozenset(letter), *marked.span()))
    return sorted(found, key=lambda mention: mention.start)


def _lists(sentence: str, mentions: list[Mention]) -> list[list[Mention]]:
    """Mentions that are listed together are denied together."""
    groups: list[list[Mention]] = []
    for mention in reversed(mentions):
        gap = sentence[mention.end : groups[-1][-1].start] if groups else ""
        # Two items and a comma are no list: "Unlike insulin, metformin...".
        if groups and _LIST_GAP.fullmatch(gap) and (gap != ", " or len(groups[-1]) > 1):
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return [group[::-1] for group in reversed(groups)]


def _is_denied(before: str, after: str) -> bool:
    denial = _DENIES_PREVIOUS.match(after)
    if denial and not _TURNS.search(denial[0]):
        return True
    clause = _CLAUSE_BREAK.split(before[-200:])[-1]
    # "The drug that does not lower glucose is aspirin" affirms aspirin.
    if _IS_COMPLEMENT.search(clause) and not _IS_SUPPOSED.search(clause):
        return False
    return bool(_DENIES_NEXT.search(clause))
