"""Reading the list of entities that the extract prompt asks for."""

import re
from typing import TypedDict

from pipeline.udf import udf

LONGEST_MENTION = 120  # A longer line is a sentence, not a name.

_HEADING = re.compile(
    r"(?:medical\s+)?(?:entities\s+(?:in|of|from)\s+(?:the\s+)?)?(question|answer)"
    r"(?:[\s_]+(?:entities|terms))?\s*(?::(.*))?",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^(?:[-+•#>]+|\d+[.)])\s+")
_NOTHING = re.compile(r"\W*(?:none|n/?a|nothing|no (?:medical )?entities)\W*", re.IGNORECASE)
_TYPE_IN_BRACKETS = re.compile(r"\s*[(\[]([\w/ ]+)[)\]]$")
_DENIED_MARK = re.compile(r"\W*(?:denied|absent|negated|negative|ruled out)\W*", re.IGNORECASE)


class Entity(TypedDict):
    side: str
    mention: str
    mention_type: str | None
    is_denied: bool


@udf
def parse_entities(reply: str) -> list[Entity] | None:
    """The entities in order, each once. NULL unless the reply has a readable list for each side."""
    entities: dict[tuple[str, str], Entity] = {}
    side, headings, answered = None, set(), set()
    for raw in reply.splitlines():
        line = _BULLET.sub("", re.sub(r"[*`]", "", raw).strip())
        if heading := _HEADING.fullmatch(line):
            side, line = heading[1].lower(), (heading[2] or "").strip()
            if side in headings:  # The model ran on into a question of its own.
                break
            headings.add(side)
        if not side:
            continue
        if _NOTHING.fullmatch(line.partition("|")[0]):
            answered.add(side)
        for item in line.split(";") if line.count("|") > 1 else [line]:
            if entity := _entity(side, item):
                entities.setdefault((side, entity["mention"].lower()), entity)
                answered.add(side)
    return list(entities.values()) if len(answered) == 2 else None


def _entity(side: str, line: str) -> Entity | None:
    if len(line) > 3 * LONGEST_MENTION:
        return None
    if "|" not in line:
        line = _TYPE_IN_BRACKETS.sub(r"|\1", line)
    mention, *rest = (" ".join(part.split()).strip('"') for part in line.strip("| ").split("|"))
    is_name = re.search(r"[^\W_]", mention) and len(mention) <= LONGEST_MENTION
    is_header = mention.lower() in ("name", "entity")
    if not rest or not is_name or is_header or _NOTHING.fullmatch(mention):
        return None
    kinds = [part.lower() for part in rest if part and not _DENIED_MARK.fullmatch(part)]
    is_denied = any(map(_DENIED_MARK.fullmatch, rest))
    kind = kinds[0] if kinds else None
    return Entity(side=side, mention=mention, mention_type=kind, is_denied=is_denied)
