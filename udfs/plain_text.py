"""Text in which markup, Unicode form, case, accents, spacing and punctuation do not count."""

import html
import json
import re
import unicodedata

_LATEX = re.compile(r"\\+(?:(?:begin|end)\{\w+\}|[a-z]{2,}(?=\{)|item\b|(?=nu\b|rho|tau|theta))")
_ESCAPE = re.compile(r"\\+[nrt](?!imes\b)|(?P<codes>(?:\\u[0-9a-fA-F]{4})+)")
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻]+")
_UNSEEN = re.compile(  # Accents, vowel points, soft hyphens and marks without width.
    "[\xad\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200b-\u200f\u202a-\u202e\u2060-\u2069"
    "\ufe00-\ufe0f\ufeff]"
)
# A text whose only Cyrillic letters look like Latin ones was meant to be Latin.
_LIKE_LATIN = str.maketrans("авекмнорстухѕіј", "abekmhopctyxsij")
_UNLIKE_LATIN = re.compile("[бгджзилпфцчшщъыьэюя]")
_LONE_GREEK = re.compile("(?<![α-ω])[α-ω](?![α-ω])")
# Strict, so that "if <5 or >9" and "a <b and c> d" keep their words.
_TAG = re.compile(
    r"""</?[a-z][\w:-]*(?:\s+[\w:-]+=(?:"[^"]*"|'[^']*'|[^\s<>"']+))*\s*/?>"""
    r"|\[/?(?:b|i|u|sub|sup)\]|\]\(https?://[^\s)]*\)"
)
_QUOTED_WORDS = re.compile(r"""=["']([^"]+ [^"]+)["']""")

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer.
_SYLLABLE = (
    "[\u0e40-\u0e44\u0ec0-\u0ec4]?[\u0e01-\u0e2e\u0e81-\u0eae\u1000-\u1021\u1780-\u17a2]+"
    "[\u0e2f-\u0e3a\u0e47-\u0e4e\u0eaf-\u0ebd\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3]*"
)
_INDIC = "\u0900-\u0963\u0980-\u0dff"  # Their vowel signs are not letters to `\w`.
_WORD = re.compile(
    rf"[a-z]+|\d+|[{_IDEOGRAPHS}]|{_SYLLABLE}|[{_INDIC}]+|[^\W\d_a-z{_IDEOGRAPHS}{_UNSPACED}]+"
)
_SENTENCE_END = re.compile(r"""[\n?!:;。()\[\]{}"“”«»|*_`#—]|[.,-](?<!\w-)(?<!\w,)(?!\d)""")
_NUMBER = r"(?:(?<![\w)])-?\.?)?\d+(?:[.,/:^-]+\d+)*"
_EXACT_WORD = re.compile(rf"[a-z]+|{_NUMBER}|[+<=>%±×←-⋿♀♂]|{_WORD.pattern}")
_DASHES = re.compile("[‐-–−]")


def unmarked(text: str) -> str:
    """In lower case and one Unicode form, with a line end in place of each tag."""
    if "\\" in text:
        text = _ESCAPE.sub(_unescaped, _LATEX.sub(" ", text))
    text = html.unescape(html.unescape(text))
    if not text.isascii():
        text = unicodedata.normalize("NFKD", _RAISED.sub(r"^\g<0>", text)).casefold()
        text = _LONE_GREEK.sub(_letter_name, _DASHES.sub("-", _UNSEEN.sub("", text)))
        if not _UNLIKE_LATIN.search(text):
            text = text.translate(_LIKE_LATIN)
    text = text.lower()
    # A tag may hold the question, as in <item text="...">.
    quoted = [value for tag in _TAG.findall(text) for value in _QUOTED_WORDS.findall(tag)]
    return "\n".join([_TAG.sub("\n", text), *quoted])


def words(text: str) -> str:
    """The words of an unmarked text, between spaces. In a script without spaces, its syllables."""
    return " ".join(_WORD.findall(text))


def sentences(text: str) -> list[str]:
    """As `words`, in parts that end at a stop, a bracket, a quote or a line end."""
    return [*filter(None, map(words, _SENTENCE_END.split(text)))]


def exact_words(text: str) -> str:
    """As `words`, with symbols, and with numbers whole: -8 is not 8, nor 1/2 1.2."""
    return " ".join(_EXACT_WORD.findall(text))


def _unescaped(escape: re.Match[str]) -> str:
    text: str = json.loads(f'"{escape["codes"]}"') if escape["codes"] else "\n"
    return text.encode(errors="ignore").decode()


def _letter_name(letter: re.Match[str]) -> str:
    return f" {unicodedata.name(letter[0]).split()[-1]} "
