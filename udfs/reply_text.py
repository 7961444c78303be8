"""A reply as plain sentences: markup removed, so that the rules see one spelling of a thing."""

import re

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN_CHARACTERS = (
    _FULL_WIDTH
    | str.maketrans("‘’“”‐‑−。【】\u00a0\u202f\u2009\u3000", "''\"\"---.[]    ")
    | str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
    | dict.fromkeys(map(ord, "\u200b\ufeff\ufe0f✅✔✓👉"))
)
_TEX_STYLE = re.compile(r"\\(?:text|math)(?:bf|rm|it|sf|tt)?\s?\{([^{}]{0,400})\}")
_BOX = re.compile(r"\\(?:boxed|fbox)\s?\{((?:[^{}]|\{[^{}]{0,80}\}){0,400}+)\}")
_ANSWER_TAG = re.compile(
    r"<(?:answer|\|begin_of_box\|)>\s*+((?:[^<]|<[ =.\d]){0,800}+)<(?:/answer|\|end_of_box\|)>",
    re.IGNORECASE,
)
_BOLD_LETTER = re.compile(r"\*\*([A-Z])\*\*(?![\w-])")
_MARKUP = re.compile(
    r"[*`$]+|__+|\\[()\[\],;!]|\\(?=[ %])|</?(?:b|i|u|p|em|strong)>|</s>|<\|\w+\|>"
)
_ITALIC = re.compile(r"_(?:(?<!\w_)|(?!\w))")
_DASH_AS_MINUS = re.compile(r"–(?<![\w)%]–)(?<!\d –)(?=\.?\d)")
_SPACES = re.compile(r"[ \t]{2,}|\t")
_BLANK_LINES = re.compile(r"\n\s+")
# The period of "B. Metformin" or "E. coli" ends no sentence.
_SENTENCE_END = re.compile(
    r"\n|[.!?](?<!\bvs\.)(?<!e\.g\.)(?<!i\.e\.)(?<!^[A-Z]\.)(?<![.:,] [A-Z]\.)[\"')]? (?![a-z])",
    re.MULTILINE,
)
_LABELLED_LINE = re.compile(
    r"^[ #•-]{0,6}(?:(?:Option|Choice) \(?([A-Z])\b\)?|\(([A-Z])\)|([A-Z])[.):](?!\w))",
    re.MULTILINE,
)


def plain(text: str) -> str:
    """Drop Markdown, TeX, indents and blank lines. A boxed answer becomes ⟦answer⟧."""
    if not text.isascii():
        text = _DASH_AS_MINUS.sub("-", text.translate(_PLAIN_CHARACTERS))
    if "\\" in text:
        text = _BOX.sub(r"⟦\1⟧", _TEX_STYLE.sub(r"\1", text))
    if any(mark in text for mark in "*<_\\`$"):
        text = _BOLD_LETTER.sub(r"(\1)", _ANSWER_TAG.sub(_boxed, text))
        text = _ITALIC.sub("", _MARKUP.sub("", text))
    text = text.replace("\r", "\n")
    if "  " in text or "\t" in text:
        text = _SPACES.sub(" ", text)
    return _BLANK_LINES.sub("\n", text).replace(" \n", "\n").strip()


def _boxed(tag: re.Match[str]) -> str:
    return f"⟦{tag[1].rstrip()}⟧"


def sentences(text: str) -> list[str]:
    found = []
    start = 0
    for end in _SENTENCE_END.finditer(text):
        found.append(text[start : end.end()].strip())
        start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def rest_of_sentence(text: str, start: int, most: int) -> str:
    end = _SENTENCE_END.search(text, start, start + most)
    return text[start : end.end() if end else start + most].strip()


def sentence_so_far(text: str, end: int, most: int = 160) -> str:
    start = max(end - most, 0)
    for boundary in _SENTENCE_END.finditer(text, start, end + 1):
        start = min(boundary.end(), end)
    return text[start:end]


def label_at(text: str, line_start: int = 0) -> str | None:
    """The letter of a line such as "B. Metformin"."""
    label = _LABELLED_LINE.match(text, line_start)
    return label[label.lastindex or 0] if label else None


def labels(text: str) -> list[str]:
    """The letter of each labelled line."""
    return [label[label.lastindex or 0] for label in _LABELLED_LINE.finditer(text)]
