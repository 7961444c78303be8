"""Random questions in random layouts: a row may be rejected, but no gold answer is wrong."""

import csv
import io
import json
import random

SEED, FILES, ROWS = 7, 40, 24
TEXTS = [
    *("Naloxone", "Atropine", "vitamin K", "Hepatitis B", "E. coli", "B. cereus", "C. difficile"),
    *("A", "B", "O", "AB", "1", "2", "3", "4", "0.5", "10 mg", "1:2", "II", "NO", "None", "β"),
    *(
        "Both (A) and (C)",
        "Vitamin B. Then rest",
        'Say "ah", twice',
        "IgA; IgM",
        "Ménière",
        "阿托品",
    ),
]
STEMS = ["Which is it?", "E. coli grows.\nWhat next?", "Given vitamin A. Why?", "Choose one:"]
ALPHABETS = [
    "ABCDE",
    "abcde",
    "АБВГД",
    "12345",
    "①②③④⑤",
    "甲乙丙丁戊",
    ["I", "II", "III", "IV", "V"],
]
MARKS = ["{}. ", "({}) ", "{}) ", "{}: ", "({})"]
ANSWERS = ["{label}", "({label})", "Option {label}", "{text}", "{label}) {text}", "{zero}", "{one}"]
ENDINGS = ["", "", "\nAnswer with one letter.", "\nAnswer:", "\nThat is all."]
PLACES = ["columns", "object", "pairs", "list", "labelled", "cell", "lines", "inline", "wrong"]


def layout(chance, place):
    """A function from a stem, its options and the gold position to a row."""
    labels, mark = chance.choice(ALPHABETS), chance.choice(MARKS)
    answer_form, is_shuffled = chance.choice(ANSWERS), chance.random() < 0.5
    if place == "list":
        labels = "ABCDE"
    if labels[0] in "1①" and answer_form == "{zero}":
        answer_form = "{one}"
    header, ending = chance.choice(["{}", "Option {}", "Choice ({})"]), chance.choice(ENDINGS)
    answer_column = chance.choice(["answer", "Correct Answer", "label", "Answer Key"])

    def row(stem, options, gold):
        pairs = list(zip(labels, options, strict=False))
        if is_shuffled:
            chance.shuffle(pairs)
        marked = [mark.format(label) + text for label, text in pairs]
        answer = answer_form.format(label=labels[gold], text=options[gold], zero=gold, one=gold + 1)
        wrong = options[:gold] + options[gold + 1 :]
        cells = {
            "columns": {header.format(label): text for label, text in pairs},
            "object": {"options": dict(pairs)},
            "pairs": {"choices": [{"label": label, "text": text} for label, text in pairs]},
            "list": {"options": options},
            "labelled": {"options": marked},
            "cell": {"options": "\n".join(marked)},
            "lines": {"question": "\n".join([stem, *marked]) + ending},
            "inline": {"question": " ".join([stem, "Answer Choices:", *marked]) + ending},
            "wrong": {answer_column: options[gold]}
            | {f"Distractor {n}": text for n, text in enumerate(wrong, 1)},
        }
        return {"question": stem, answer_column: answer} | cells[place]

    return row, {"{zero}": 0, "{one}": 1}.get(answer_form, 1 if labels[0] in "1①" else None)


def saved(chance, rows):
    if chance.random() < 0.5:
        return "jsonl", "".join(json.dumps(row) + "\n" for row in rows)
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, delimiter=chance.choice(",;\t"))
    writer.writeheader()
    writer.writerows(rows)
    return "csv", text.getvalue()


def test_no_layout_gives_a_wrong_gold_answer(project):
    chance, truths, paths = random.Random(SEED), {}, {}
    for number in range(FILES):
        row, base = layout(chance, PLACES[number % len(PLACES)])
        rows = []
        for _ in range(ROWS):
            options = chance.sample(TEXTS, chance.randint(3, 5))
            gold, name = chance.randrange(len(options)), f"q{len(truths)}"
            rows.append({"id": name} | row(chance.choice(STEMS), options, gold))
            truths[name] = (sorted(options), options[gold])
        ending, content = saved(chance, rows)
        paths.setdefault(base, []).append(str(project.write(f"{number}.{ending}", content)))
    source = {"format": "table", "split": "train"}
    project.configure(
        sources={
            f"from_{base}": source | {"path": files, "answer_base": base}
            for base, files in paths.items()
        }
    )
    project.build("--select", "+stg_questions")
    rows = project.query("select id_in_dataset, options, answer from stg_questions")
    found = {row["id_in_dataset"]: (sorted(row["options"]), row["answer"]) for row in rows}
    assert {
        name: (each, truths[name]) for name, each in found.items() if each != truths[name]
    } == {}
    assert len(found) > 0.75 * len(truths)
