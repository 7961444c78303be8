"""Repeats among training questions, and their overlap with held-out ones."""

import json
import random

import pytest

from tests.harness import ProjectFolder

VIGNETTE = (
    "A 61-year-old beekeeper comes to the clinic after three weeks of night sweats and a cough. "
    "She has lost four kilograms and noticed a firm lump above her left collarbone. A film of the "
    "chest shows a widened mediastinum. Which test will confirm the diagnosis?"
)
TEMPLATE = (
    "Read the following case with care and choose the single best answer from those listed. "
    "The temperature, pulse, blood pressure and respiratory rate are all within normal limits. "
)
TESTS = ["Node biopsy", "Sputum culture", "Spirometry", "Blood film"]
DRUGS = ["Heparin", "Aspirin", "Warfarin", "Alteplase"]
AGENTS = ["Heparin", "Dabigatran", "Apixaban", "Ticagrelor"]
NERVES = ["Radial", "Ulnar", "Median", "Axillary"]
BONES = ["Scaphoid", "Lunate", "Hamate", "Pisiform"]
COUNTS = ["1", "2", "3", "4"]
TRUTHS = ["True", "False"]
STATEMENTS = "Signs of shock:\na) Pallor\nb) Thirst\nc) Fever"
SELECT = ("--select", "+int_training_questions")


def row(name, question, options=TESTS, answer=None):
    return {"id": name, "question": question, "options": options, "answer": answer or options[0]}


def listing(name, question, options, line="\n{}. {}"):
    """An open question that lists its options."""
    lines = "".join(map(line.format, "ABCD", options))
    return {"id": name, "question": question + lines, "response": "The first one fits best."}


def templated(name):
    words = random.Random(name).choices([f"sign{n}" for n in range(1000)], k=12)
    return row(name, TEMPLATE + " ".join(words))


HELD_OUT = [
    row("vignette", VIGNETTE),
    row("generic", "Which of the following is true?"),
    row("antidote", "Which drug does protamine reverse when given slowly?", AGENTS),
    row("faulty", "Which drug inhibits vitamin K epoxide reductase?", DRUGS, "Digoxin"),
    row("chinese", "患者男性六十岁因反复胸痛三天入院心电图显示前壁导联抬高首选哪项检查", DRUGS),
    *(templated(f"held out {n}") for n in range(12)),
    *(
        row(drug, f"Is {drug} safe in the first trimester?", [], "yes")
        for drug in [*DRUGS, *"PQRST"]
    ),
    row("case", "What is the diagnosis?", [], "Gout") | {"context": "A hot, red toe."},
    row("nerve", "Nerve in wrist drop?", NERVES),
    row("unanswered", "Carpal bone most often broken?", BONES) | {"answer": None},
    row("count", "Number of lobes in the left lung?", COUNTS, "B"),
    row("unanswered count", "Number of cusps in the mitral valve?", COUNTS) | {"answer": None},
    row("truth", "The spleen stores platelets.", TRUTHS),
    row("statements", STATEMENTS, ["a and b", "b and c"]),
    listing("open", "Fastest anticoagulant?", DRUGS),
    row("fragment", "Dry socket:", ["Follows extraction", "Is painless"]),
]
LONG_ANSWERS = [
    row("says rest", "Gout is treated how?", [], "An NSAID and some days of rest."),
    row("says surgery", "Gout is treated how?", [], "The toe is taken off at once."),
]
CASES = [
    ("benchmark_overlap", row("exact", VIGNETTE)),
    ("benchmark_overlap", row("edited", VIGNETTE.replace("beekeeper", "farmer"), DRUGS)),
    ("benchmark_overlap", row("opened", "Case 4. " + VIGNETTE[:-40], [], "Take a biopsy")),
    ("benchmark_overlap", row("shuffled", "WHICH of the following is true", TESTS[::-1])),
    ("benchmark_overlap", row("reworded", "Which drug can protamine reverse when given?", AGENTS)),
    ("benchmark_overlap", row("widened", HELD_OUT[2]["question"], [*AGENTS[:2], "Zinc", "Iron"])),
    ("benchmark_overlap", row("of a rejected row", HELD_OUT[3]["question"], DRUGS, "Warfarin")),
    ("benchmark_overlap", row("unspaced", HELD_OUT[4]["question"].replace("三", "五"), TESTS)),
    (
        "benchmark_overlap",
        templated("held out 3") | {"id": "templated copy", "options": DRUGS, "answer": "A"},
    ),
    (None, row("other options", "Which of the following is true?", DRUGS)),
    (None, row("other stem", "Which drug does idarucizumab reverse?", AGENTS, "Dabigatran")),
    (None, templated("same template")),
    (None, row("other drug", "Is insulin safe in the first trimester?", [], "yes")),
    (None, row("other case", "What is the diagnosis?", [], "Acne") | {"context": "Spots."}),
    ("benchmark_overlap", row("same drug", "Is heparin safe in the first trimester?", [], "no")),
    (None, row("positive", "Which is safe if Rh+?", DRUGS)),
    (None, row("negative", "Which is safe if Rh-?", DRUGS, "Aspirin")),
    ("conflicting_answers", row("says heparin", "First choice in stroke?", DRUGS)),
    ("conflicting_answers", row("says alteplase", "First choice in stroke", DRUGS[::-1])),
    ("conflicting_answers", row("says Aa", "Genotype of a carrier?", ["Aa", "AA", "aa"])),
    ("conflicting_answers", row("says AA", "Genotype of a carrier?", ["Aa", "AA", "aa"], "AA")),
    ("benchmark_overlap", listing("listed", "Nerve in wrist drop?", NERVES)),
    ("benchmark_overlap", listing("in a line", "Q: Nerve in wrist drop?", NERVES, " ({}) {}")),
    ("benchmark_overlap", listing("both unanswered", "Carpal bone often broken", BONES)),
    ("benchmark_overlap", listing("lists statements", STATEMENTS, [])),
    ("benchmark_overlap", row("tagged", "Nerve in wrist drop - Board exam May 2015", NERVES)),
    ("benchmark_overlap", row("of unanswered", "Carpal bone most often broken - May 2015", BONES)),
    ("benchmark_overlap", row("one new", "Carpal bone often broken?", [*BONES[:3], "Capitate"])),
    ("benchmark_overlap", row("labelled", "Question 3: Nerve in wrist drop?", [], "Radial nerve")),
    ("benchmark_overlap", row("numbered", "12. Nerve in wrist drop [Finals]", [], "The radial")),
    ("benchmark_overlap", row("instructed", "Nerve in wrist drop? Be brief.", [], "It is radial")),
    ("benchmark_overlap", row("tagged truth", "The spleen stores platelets. (May 2015)", TRUTHS)),
    ("benchmark_overlap", row("of a listing", "Fastest anticoagulant?", DRUGS[::-1], "Heparin")),
    (None, listing("lists others", "Which of the following is true?", NERVES)),
    (None, row("tagged, other options", "Which of the following is true? (Finals)", BONES)),
    (None, row("other bone", "Which lies in the flexor carpi ulnaris tendon?", BONES, "Pisiform")),
    ("benchmark_overlap", row("wrapped edit", f"{TEMPLATE} A drop at the wrist: nerve?", NERVES)),
    (None, row("below zero", "Base excess is -8. Next step?", DRUGS)),
    (None, row("above zero", "Base excess is 8. Next step?", DRUGS, "Aspirin")),
    (None, row("surface", "Stage if HBsAg+ HBeAg-?", DRUGS)),
    (None, row("envelope", "Stage if HBsAg- HBeAg+?", DRUGS)),
    (
        "benchmark_overlap",
        listing("case", "Case: A hot, red toe. Task: What is the diagnosis?", []),
    ),
    (None, row("case in stem", "A swollen joint. What is the diagnosis?", [], "Gout")),
    (None, row("a half", "Dose 1/2 of it?", DRUGS)),
    (None, row("a fifth more", "Dose 1.2 of it?", DRUGS)),
    ("conflicting_answers", row("says -8", "Expected base excess?", [], "-8 mmol/L")),
    ("conflicting_answers", row("says 8", "Expected base excess?", [], "8 mmol/L")),
    *(("conflicting_answers", each) for each in LONG_ANSWERS),
    (None, row("part of a question", "What relieves the pain of dry socket?", [], "Eugenol")),
    (None, row("other count", "Number of fissures in the right lung?", COUNTS, "B")),
    (None, row("other valve", "Number of cusps in the aortic valve?", COUNTS, "C")),
    (None, row("other truth", "The spleen stores platelets longer than marrow does.", TRUTHS)),
]
REPEATS = [
    row("repeat 1", "Which drug dissolves a clot?", DRUGS, "Alteplase"),
    row("repeat 2", "Which drug dissolves a clot?", DRUGS, "Alteplase"),
    row("repeat 3", "which drug  dissolves a clot", DRUGS[::-1]),
]
TRAINING = [each for _, each in CASES] + REPEATS


def outcomes(project, *arguments, training=TRAINING, held_out=HELD_OUT, **settings):
    sources = {}
    for split, rows in (("train", training), ("test", held_out)):
        # The `table` reader would split listed options off; `huatuo` leaves them in the question.
        for name, format, is_open in ((split, "table", False), (f"open_{split}", "huatuo", True)):
            if some := [each for each in rows if ("response" in each) == is_open]:
                project.write(f"{name}.json", json.dumps(some))
                sources[name] = {"format": format, "path": f"{name}.json", "split": split}
                sources[name] |= settings
    project.configure(sources=sources)
    project.build(*SELECT, *arguments)
    rows = project.query(
        "select id_in_dataset, question_id, failure, detail from int_training_questions"
    )
    return {each["id_in_dataset"]: each for each in rows}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return outcomes(ProjectFolder(tmp_path_factory.mktemp("overlap")))


@pytest.mark.parametrize(("name", "failure"), [(each["id"], failure) for failure, each in CASES])
def test_outcome(found, name, failure):
    assert found[name]["failure"] == failure


def test_one_of_several_repeats_stays_and_the_others_name_it(found):
    repeats = [found[each["id"]] for each in REPEATS]
    [kept] = [each for each in repeats if each["failure"] is None]
    repeats.remove(kept)
    assert {each["failure"] for each in repeats} == {"duplicate"}
    assert all(kept["question_id"] in each["detail"] for each in repeats)


def test_answers_longer_than_a_variable_are_not_compared(project):
    found = outcomes(project, "--vars", "{short_answer_words: 3}", training=LONG_ANSWERS)
    assert {each["failure"] for each in found.values()} == {None, "duplicate"}


def test_the_detail_names_the_match_and_the_overlap(found):
    assert found["exact"]["detail"].startswith("matches test-")
    assert " of test (100% of word" in found["exact"]["detail"]


def test_limits_and_row_order_change_nothing(project, found):
    reverse = {"training": TRAINING[::-1], "held_out": HELD_OUT[::-1]}
    again = outcomes(project, "--limit", 1, limit=1, **reverse)
    assert again.keys() < found.keys()
    for name, each in again.items():
        assert each["failure"] == found[name]["failure"]
        assert each == found[name] or "rejected row" in each["detail"]  # It names a row number.


@pytest.mark.parametrize(
    ("switch", "failures"),
    [
        ("drop_duplicates", {None, "benchmark_overlap"}),
        ("drop_benchmark_overlap", {None, "duplicate", "conflicting_answers"}),
    ],
)
def test_each_check_has_a_switch(project, switch, failures):
    rows = outcomes(project, "--vars", f"{{{switch}: false}}").values()
    assert {each["failure"] for each in rows} == failures


def test_a_question_that_leaked_many_times_is_not_taken_for_boilerplate(project):
    copies = [row(f"copy {n}", f"Case {n}. {VIGNETTE}", DRUGS) for n in range(150)]
    assert {each["failure"] for each in outcomes(project, training=copies).values()} == {
        "benchmark_overlap"
    }


def test_a_question_in_two_benchmarks_counts_for_both(project):
    rows = [row("long", VIGNETTE), row("short", "Nerve in wrist drop?", NERVES)]
    project.write("same.jsonl", "".join(json.dumps(each) + "\n" for each in rows))
    source = {"format": "table", "path": "same.jsonl"}
    splits = {"own": "train", "first": "test", "second": "test"}
    project.configure(sources={name: source | {"split": split} for name, split in splits.items()})
    project.build("--select", "+overlap_statistics")
    counts = project.column("select [matched, training_questions] from overlap_statistics")
    assert counts == [[2, 2], [2, 2]]
