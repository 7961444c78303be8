"""A held-out question is found in any wrapping, by its words alone, and a generic stem is not."""

import random

import pytest

from tests.harness import ProjectFolder
from tests.wrappings import (
    FORMS,
    FRAMES,
    LABELS,
    choice_row,
    open_row,
    with_options,
    write_sources,
)
from udfs.plain_text import unmarked, words

GENERIC = ["Which of the following is true?", "What is the most likely diagnosis?", "All except:"]
STEMS = ["{} is:", "True about {}", "Which of these treats {}?", "After 5 mg of {}, CO2 < 30 & -"]
THAI = "ชายอายุหกสิบปีมาโรงพยาบาลด้วยอาการเจ็บหน้าอกมาสามวันคลื่นไฟฟ้าหัวใจผิดปกติควรตรวจอะไรต่อไป"


def term(chance, count):
    syllables = ["fi", "flo", "bra", "cé", "den", "gli", "kor", "mu", "ne", "pa", "ros", "tin"]
    return " ".join("".join(chance.choices(syllables, k=4)) for _ in range(count))


def random_question(chance):
    subject = term(chance, chance.choice([1, 2, 3, 8, 40]))
    stem = chance.choice(GENERIC if chance.random() < 0.1 else STEMS).format(subject)
    return stem, [term(chance, chance.randint(1, 3)) for _ in range(4)], chance.randrange(4)


def wrapped(chance, name, stem, options, gold):
    frame = chance.choice(["{}", *FRAMES.values()]).format
    form = chance.choice([str, *FORMS.values()])
    answer, options = options[gold], chance.sample(options, 4)
    layout = chance.choice(["choice", "inline"] + ["open"] * (stem not in GENERIC))
    if layout == "choice":
        return choice_row(name, form(frame(stem)), [*map(form, options)], options.index(answer))
    if layout == "inline":
        text = with_options(stem, options, chance.choice(LABELS))
        return open_row(name, form(frame(text)), "The one that fits.")
    return open_row(name, form(frame(stem)), f"It is {answer}.")


def failures(project, training, held_out):
    write_sources(project, train=training, test=held_out)
    project.build("--select", "+int_training_questions", "--vars", "{drop_rewrites: false}")
    rows = project.query("select id_in_dataset, failure from int_training_questions")
    assert len(rows) == len(training)
    return {row["id_in_dataset"]: row["failure"] for row in rows}


def test_random_wrappings_hide_no_question_and_drop_no_other(tmp_path):
    chance = random.Random(0)
    held_out = [random_question(chance) for _ in range(300)]
    copies = [wrapped(chance, f"copy {n}", *chance.choice(held_out)) for n in range(1500)]
    others = [wrapped(chance, f"other {n}", *random_question(chance)) for n in range(500)]
    rows = [choice_row(n, *question) for n, question in enumerate(held_out)]
    found = failures(ProjectFolder(tmp_path), copies + others, rows)
    assert [row for row in copies if found[row["id"]] != "benchmark_overlap"] == []
    assert [row for row in others if found[row["id"]]] == []


def test_wrapped_benchmarks_and_unspaced_scripts(project):
    chance = random.Random(1)
    questions = [
        (f"True about {term(chance, 1)}?", *random_question(chance)[1:]) for _ in range(12)
    ]
    held_out = [
        *(choice_row(q, FRAMES["a long prompt"].format(q), *rest) for q, *rest in questions),
        choice_row("thai", THAI, ["ECG", "MRI"], 0),
    ]
    copies = [
        open_row("rewrapped", FRAMES["chat tokens"].format(questions[0][0]), "A long story."),
        open_row("thai", THAI.replace("สาม", "ห้า"), "Troponin."),
    ]
    others = [
        open_row("same prompt", FRAMES["a long prompt"].format("True about gout?"), "It hurts."),
    ]
    expected = {
        row["id"]: "benchmark_overlap" if row in copies else None for row in copies + others
    }
    assert failures(project, copies + others, held_out) == expected


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Pr\u0435s\u0435nce of glu\u0441ose", "presence of glucose"),
        ("5 µg of H₂O₂", "5μg of H2O2"),
        (r"$\beta$ and \theta waves\nare \textit{slow}", "β and θ waves are slow"),
        ("if a <b and c> d or <5", "if a b and c d or 5"),
        ('<item text="Is it gout?"/>', "Is it gout"),
        ("[Sjögren](https://example.org/a) \\ud83d", "Sjogren"),
    ],
)
def test_forms_of_one_text_have_the_same_words(text, plain):
    assert words(unmarked(text)) == words(unmarked(plain))
