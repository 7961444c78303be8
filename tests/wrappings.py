"""Ways in which a question turns up in training data, for tests and benchmarks."""

import html
import json
import re
import textwrap
import unicodedata

LABELS = ["\n{letter}. {}", " ({letter}) {}", " {number}) {}", " {letter}.{}", "\n- {}", " | {}"]
FRAMES = {
    "an instruction": "Answer this medical question truthfully.\n{}",
    "a long prompt": (
        "You are an experienced physician who teaches residents in a busy university hospital. "
        "Read the item with care, weigh the evidence, and say how sure you are. Never invent "
        "a reference, and keep to current guidelines. Question 17: {} Think step by step."
    ),
    "mid-sentence": "Hello doctor, my tutor asked me {} and I would be glad of help",
    "chat tokens": "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant",
}
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def _every_third_word(form):
    def mark(text):
        return " ".join(form(w) if n % 3 == 1 else w for n, w in enumerate(text.split(" ")))

    return mark


def _as_pdf(text):
    text = text.replace("fi", "ﬁ").replace("fl", "ﬂ").replace("μ", "µ").replace("'", "’")
    return textwrap.fill(re.sub(r"([a-z]{5})([a-z]{5})", "\\1-\n\\2", text, count=2), 40)


def _as_typed(text):
    text = re.sub(r"(?<=\d) (?=[a-z])", "", text).upper()
    return re.sub(r"(?<=[A-Z])\d", lambda digit: digit[0].translate(_SUBSCRIPTS), text)


def _as_html(text):
    marked = _every_third_word('<span class="x">{}</span>'.format)(html.escape(text))
    return f"<p>{marked.replace('  ', ' &nbsp;')}</p>"


FORMS = {
    "HTML": _as_html,
    "escaped HTML": lambda text: html.escape(_as_html(text)),
    "Markdown": _every_third_word("**{}**".format),
    "LaTeX": _every_third_word("\\textbf{{{}}}".format),
    "JSON": lambda text: json.dumps({"prompt": text}),
    "a PDF's ligatures and line ends": _as_pdf,
    "capitals, 5mg and subscripts": _as_typed,
    "full-width letters": lambda text: text.translate(_FULL_WIDTH),
    "unseen characters": lambda text: unicodedata.normalize("NFD", text).replace("e", "e\u200b"),
}


def with_options(question, options, label):
    lines = (
        label.format(option, letter=chr(65 + place), number=place + 1)
        for place, option in enumerate(options)
    )
    return question + "".join(lines)


def choice_row(name, question, options, gold):
    """For the `medqa` format."""
    lettered = {chr(65 + place): option for place, option in enumerate(options)}
    return {"id": name, "question": question, "options": lettered, "answer_idx": chr(65 + gold)}


def open_row(name, question, answer):
    """For the `huatuo` format, which leaves the question as it is."""
    return {"id": name, "question": question, "response": answer}


def write_sources(project, **splits):
    """Each keyword is a source, and held out if its name begins with `test`."""
    sources = {}
    for name, rows in splits.items():
        for prefix, format_name, is_open in (("", "medqa", False), ("open_", "huatuo", True)):
            if some := [row for row in rows if ("response" in row) == is_open]:
                path = f"{prefix}{name}.jsonl"
                project.write(path, "".join(json.dumps(row) + "\n" for row in some))
                split = "test" if name.startswith("test") else "train"
                sources[prefix + name] = {"format": format_name, "path": path, "split": split}
    project.configure(sources=sources)
