"""Separate a model's thinking from its answer."""

import re
from typing import Any

_TAGS = ("think", "thinking", "thought", "thoughts", "reasoning", "scratchpad")

# How models and servers set thinking apart. To teach the pipeline another way, add a row.
MARKS = [  # In the text: what opens the thinking, and what closes it.
    *((f"<{tag}>", f"</{tag}>") for tag in _TAGS),  # With a prefix too, as in <seed:think>.
    *((f"<|{tag}|>", f"<|/{tag}|>") for tag in _TAGS),
    ("[THINK]", "[/THINK]"),  # Magistral
    ("[THINKING]", "[/THINKING]"),
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Command
    ("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    ("<unused94>thought", "<unused95>"),  # MedGemma
    ("<unused94>", "<unused95>"),
    ("<|channel>thought", "<channel|>"),  # Gemma 4
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),  # gpt-oss
    ("<|channel|>commentary<|message|>", "assistantfinal"),
    ("<|im_start|>think", "<|im_start|>answer"),  # s1, m1
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),  # Apriel
]
WORDS = [  # Patterns that could be ordinary text: they count only in a reply that opens so.
    (r"analysis(?=[^\s:;,.\-]|(?s:.*)assistantfinal)", "assistantfinal"),  # gpt-oss and Gemma,
    (r"thought\n", "<unused95>|<channel\\|>"),  # when the server drops special tokens
    (r"## Thinking\s*\n", r"## Final (?:Answer|Response)\b:?"),  # MedReason, HuatuoGPT-o1
    ("Here is my thought process:", "Here is my response:"),  # Granite
    (r'<details type="reasoning"[^>]*>(?:\s*<summary>.*</summary>)?', "</details>"),  # Open WebUI
]
FRAMES = [  # Around the thinking or the answer, and part of neither.
    *("<|start|>assistant", "<|end|>", "<|return|>", "<end_of_turn>", "<turn|>"),
    *("<|begin_of_solution|>", "<|end_of_solution|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    "[END FINAL RESPONSE]",
]
FIELDS = (  # Of a message, or the `type` of one of its parts.
    *("reasoning", "reasoning_content", "reasoning_text", "reasoning_details"),
    *("thinking", "thinking_blocks", "redacted_thinking", "thought", "think"),
)


def _any_of(marks: list[str]) -> str:
    """Bracketed marks match in any letter case."""
    patterns = (
        re.escape(mark) if mark[0].isalpha() else f"(?i:{re.escape(mark)})"
        for mark in sorted(set(marks), key=lambda mark: (-len(mark), mark))
    )
    return re.sub(rf"(</?)(?=(?:{'|'.join(_TAGS)})>)", r"\1(?:\\w{1,12}[:_])?", "|".join(patterns))


_OPENINGS, _CLOSINGS = (list(marks) for marks in zip(*MARKS, strict=True))
_HINTS = {mark if mark[0].isalpha() else mark[0] for mark in _OPENINGS + _CLOSINGS}
_TAG = re.compile(
    f"(?=[{re.escape(''.join({hint[0] for hint in _HINTS}))}])"
    f"(?:(?P<opening>{_any_of(_OPENINGS)})|{_any_of(_CLOSINGS)})"
)
_FRAME = re.compile(_any_of(FRAMES))
_WORDS = [(re.compile(rf"\s*{opening}"), re.compile(closing)) for opening, closing in WORDS]
_QUOTES = {"``", '""', "''", "“”", "‘’", "()"}
_SENTENCE_SO_FAR = re.compile(r"[\w,:] \Z")
_SENTENCE_GOES_ON = re.compile(r" [a-z]|[.,;:?]")
_SENTENCE_ENDED = re.compile(r"[.!?] ?\Z")


def split_message(message: dict[str, Any]) -> tuple[str, str]:
    """The thinking and the answer of a chat message. Thinking never stands in for an answer."""
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    inline, answer = split_thinking(_text([part for part in parts if not _is_thought(part)]))
    thoughts = [*map(message.get, FIELDS), list(filter(_is_thought, parts))]
    thinking = next(filter(None, (_text(each).strip() for each in thoughts if each)), "")
    answer = answer.strip()
    # A server's parser may miss the closing mark, or copy unfinished thinking into both fields.
    before, after = split_thinking(thinking)
    if before and not answer:
        return before, after
    if answer and answer == thinking:
        return thinking, ""
    return (before if before and not after else thinking) or inline or "", answer


def _is_thought(part: object) -> bool:
    return isinstance(part, dict) and (part.get("type") in FIELDS or part.get("thought") is True)


def _text(value: object) -> str:
    """Parts are joined exactly as they came: a space may end one or begin the next."""
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, dict):
        names = ("text", *FIELDS, "content", "summary")
        return next(filter(None, (_text(value.get(name)) for name in names)), "")
    return value if isinstance(value, str) else ""


def split_thinking(text: str) -> tuple[str | None, str]:
    """Return (thinking, answer). Text without think tags comes back whole, as the answer.

    The opening tag may be missing (the chat template wrote it), and so may the closing one (the
    reply was cut off, and the answer is empty). A tag that is only quoted is ordinary text.
    """
    for opening, closing in _WORDS:
        if opened := opening.match(text):
            text = "<think>" + closing.sub("\n</think>\n", text[opened.end() :], count=1)
    if not any(hint in text for hint in _HINTS):
        return None, text
    thoughts: list[str] = []
    answers: list[str] = []
    is_thinking = False
    position = 0
    scanned = fences = 0
    for tag in _TAG.finditer(text):
        fences += text.count("```", scanned, tag.start())
        scanned = tag.end()
        # Thinking may leave a code fence open, so fences hide tags only outside it.
        is_fenced = fences % 2 == 1 and not is_thinking and text.startswith("\n```", tag.end())
        if is_fenced or _is_quoted(text, tag):
            continue
        if tag["opening"]:
            start = tag.start()
            is_apart = _starts_line(text, start) or _SENTENCE_ENDED.search(text, start - 2, start)
            if not (start == position or is_apart) or (fences % 2 == 1 and not is_thinking):
                continue
            (thoughts if is_thinking else answers).append(text[position : tag.start()])
            is_thinking = True
        elif is_thinking or position == 0 or _starts_line(text, tag.start()):
            is_repeat = position > 0 and not is_thinking and not _has_more(text, tag.end())
            (answers if is_repeat else thoughts).append(text[position : tag.start()])
            is_thinking = False
        else:
            continue
        position = tag.end()
        fences = 0
    if position == 0:
        return None, text
    (thoughts if is_thinking else answers).append(text[position:])
    return _join(thoughts) or None, _join(answers)


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    """Whether the tag stands between quotes, or in the middle of a sentence."""
    start, end = tag.span()
    before = text[max(start - 2, 0) : start]
    after = text[end : end + 2]
    opens_code = before[-1:] == "`" and before != "``"
    closes_code = after[:1] == "`" and after != "``" and "`" in text[max(start - 80, 0) : start]
    if opens_code or closes_code or before[-1:] + after[:1] in _QUOTES:
        return True
    return bool(_SENTENCE_SO_FAR.search(before) and _SENTENCE_GOES_ON.match(text, end))


def _starts_line(text: str, index: int) -> bool:
    while index and text[index - 1] in " \t\ufeff":
        index -= 1
    return index == 0 or text[index - 1] in "\r\n"


def _has_more(text: str, index: int) -> bool:
    while index < len(text) and text[index].isspace():
        index += 1
    return index < len(text)


def _join(parts: list[str]) -> str:
    bare = (_FRAME.sub("", part).lstrip("\ufeff").strip() for part in parts)
    return "\n\n".join(filter(None, bare))
