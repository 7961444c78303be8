"""Tell what the words before a colon, or a heading, say about the option that follows."""

import re
from enum import Enum, auto

# These patterns read lower-case text.
_OPENING_PHRASE = re.compile(r"\A.*, (?=(?:the|we|i|it|this|he|she)\b)")
_NAMES_ONE = re.compile(
    r"(?:\b(?:the|my|his|her|it|this)\b|'s\b).*\b(?:is|be)(?: (?:most )?likely| therefore)?\Z"
)
_HEADING = re.compile(
    r"(?:the |my )?(?:(?:most|best|likely|final|correct|recommended|preferred|next best)"
    r"(?: [\w'-]+){1,7}|\w+ of choice|diagnosis|conclusion|recommendation|verdict|next step)"
)
_INFERS = re.compile(
    r"(?:so|therefore|thus|hence|overall|based on|given|in (?:summary|conclusion)"
    r"|(?:this|that) leaves|i (?:would )?recommend)\b|.*\b(?:most \w+|best|should)\b"
    r"|.*(?<!would) (?:points? to|consistent with|due to|suggests?|needs|requires|lacks)\Z"
)
_DISMISSES = re.compile(
    # With an object, as in "the test to rule out embolism", these verbs dismiss no option.
    r"\b(?:(?:rul\w+ out|(?:exclud|eliminat)(?:e|ing)|discard|dismiss|reject)"
    r"(?=\Z| (?:is|are|would|include"
    r"|first|here|at once|right|\w+ly|the following|th[ei]se?|options?)\b)"
    r"|ruled out|(?:exclud|eliminat|discard|dismiss|reject)ed(?! by| in)"
    r"|(?:incorrect|wrong)(?! statement)"
    r"|distractors?|tempting|traps?|mistakes?|pitfalls?|confused|unlikely|less \w+|also"
    r"|(?<!than the )(?<!over the )(?<!and )(?<!from )(?<!with )others?"
    r"|worst|another|alternatives?|differentials?|runner-up"
    r"|second[ -](?:best|most|choice|option)|next (?:most|best (?:option|choice|answer))"
    r"|(?:first|initial) (?:guess|thought|impression)|at first|why not|otherwise)\b"
    r"|(?:\bnot|n't|cannot)(?: be)?\Z"
)
_SUPPOSES = re.compile(r"\A(?:if(?! we| i )|unless|had|were)\b|\b(?:if|unless)\b.*\bwould\b")
_LEAVES_OPEN = re.compile(
    r"\b(?:let|consider|look|check|(?:could|might|may) (?:be|think)|possib\w+|candidates?"
    r"|(?:first|second|third|next|last)(?: one| option| choice)? is)\b"
    r"|\b(?:options|choices)(?: are| were)?\Z"
)
_NEGATES = re.compile(r"n't\b|\b(?:not|never|cannot|least|avoid\w*|contraindicated)\b")
_CONCLUDES = re.compile(r"(?:so|therefore|thus|hence|based on|given)\b")


class LeadIn(Enum):
    NAMES_ONE = auto()  # "The drug that she needs is"
    HEADING = auto()  # "Most likely cause"
    INFERS = auto()  # "So she should take"
    NEUTRAL = auto()  # "Drug given"
    UNSURE = auto()  # "The cause could be"
    DISMISSES = auto()  # "The options to rule out are"


def kind_of_lead_in(words: str) -> LeadIn:
    sentence = words.lower().lstrip("#>•-. 0123456789").rstrip()
    # "Having ruled out the rest, the cause is" dismisses nothing.
    clause = _OPENING_PHRASE.sub("", sentence)
    if _DISMISSES.search(clause) or _SUPPOSES.search(sentence):
        return LeadIn.DISMISSES
    if _LEAVES_OPEN.search(clause):
        return LeadIn.UNSURE
    names_one = _NAMES_ONE.search(clause)
    # "So the drug to avoid is" restates a question. Without "so", it may be an aside.
    concludes = _CONCLUDES.match(sentence)
    if _NEGATES.search(clause) and not (names_one and concludes):
        return LeadIn.UNSURE if names_one or concludes else LeadIn.DISMISSES
    if names_one:
        return LeadIn.NAMES_ONE
    if _HEADING.fullmatch(sentence):
        return LeadIn.HEADING
    return LeadIn.INFERS if _INFERS.match(sentence) else LeadIn.NEUTRAL
