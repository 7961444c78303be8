"""Files as people publish and type them: each is read rightly, or the cause is named."""

import json
from pathlib import Path

import pytest

from tests.harness import ProjectFolder

FIXTURES = Path(__file__).parent / "fixtures" / "questions"
SELECT = ("--select", "+stg_questions")
ANTIDOTES = ["Naloxone", "Atropine", "Protamine", "Glucagon"]
CASE = "A man wakes with a hot, swollen big toe."
RIGHT_AND_WRONG = ["Correct Answer", *(f"Incorrect Answer {n}" for n in (1, 2, 3))]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def chat(*turns):
    return {"conversations": [{"from": role, "value": text} for role, text in turns]}


TYPED = {
    "witnessed.csv": "question,a,b,c,answer_idx,answer\nQ?,x,y,z,1,y\n",
    "numbered.csv": 'question,answer\n"Q?\n1) x\n2) y\n3) z",2\n',
    "topic.csv": "question,a,b,answer,label\nQ?,x,y,B,Cardiology\n",
    "counts.csv": "question,answer\nChambers?,4\nChromosomes?,46\nBones?,206\nVitamin?,B\n",
    "declared.csv": "question,answer\nChambers?,4\nVitamin?,B\n",
    "capitals.csv": "question,answer\nIs it safe?,YES\nIs it cheap?,NO\nWhich gas?,NO\n",
    "lookalike.csv": "question,А,Б,В,answer\nQ?,x,y,z,B\nR?,x,y,z,в\n",
    "inner.jsonl": lines(*[{"data": {"Text": "Q?", "Opts": ["x", "y"]}, "answer": "B"}] * 2),
    "turns.jsonl": lines(
        chat(("system", "Be brief."), ("human", "Why?"), ("gpt", "So")),
        chat(("system", "Be brief."), ("human", "Why?"), ("gpt", "So"), ("human", "Sure?")),
    ),
    "listed.jsonl": lines(*({"question": "Q?", "answer": a} for a in (["Gout"], ["So", "Thus"]))),
    "exam.jsonl": lines(
        *(
            {"question": "Q?\nA. x\nB. y", "answer": "B", "answer_type": kind}
            for kind in (" MultipleChoice", "choice")
        )
    ),
    "indexed.jsonl": lines({"question": "Q?", "choices": ["x", "y"], "answer": 0}),
    "from_zero.csv": "question,option_0,option_1,answer\nQ?,x,y,0\n",
    "innocent.csv": "question,a,b,answer,grade,num correct\nQ?,x,y,B,A,3\nR?,x,y,A,B,1\n",
    "echoed.csv": "question,option1,option2,answer,answer_id\nQ?,x,y,y,B\n",
    "arc.jsonl": lines({"question": "Q?", "option": {"A": "x", "B": "y"}, "answerKey": "B"}),
    "places.jsonl": lines(
        *(
            {"question": "Q?", "answer": answer, "distractors": ["Iron", "Zinc"]}
            for answer in ("All of the above", "Both A and B", "B")
        )
    ),
    "unread.jsonl": lines(
        *(
            {"question": question, "answer": answer}
            for question, answer in [
                ("Which?\n- Iron\n- Zinc", "Zinc"),
                ("Which?<br>A. Iron<br>B. Zinc<br>C. Tin", "It is zinc."),
                ("首选（ ）A.铁B.锌C.锡", "锌"),
                ("Which?\nAnswer: Zinc", "Zinc"),
                ("Which?", "So the answer is (B)."),
                ("Which?", [["Zinc"]]),
                ("Which?", "The answer is E. coli"),
                ("Drugs:\n- Iron\n- Zinc\nWhich darkens stool?", "Iron"),
                ("Which?A. Iron B. Zinc C. Tin", "B"),
            ]
        )
    ),
    "marked.jsonl": lines(
        {"question": "Q?", "options": ["x", "y\nAnswer: A"], "answer": "A"},
        {"question": "Q?\nCorrect answer: Zinc", "options": ["Iron", "Zinc"], "answer": "B"},
        {"question": "Q?", "options": ["x", "y (correct)"], "answer": "B"},
        {"question": "Q?", "options": ["*1", "*2"], "answer": "B"},
    ),
    "leaks.jsonl": lines(
        {"question": "Q?\nA. y\nB. x", "options": ["x", "y"], "answer": "A"},
        {"question": "Q?\nAnswer: B", "options": ["x", "y"], "answer": "B"},
        {"question": "Q?\nA. x\nB. y\nAnswer: B", "answer": "A"},
        {"question": "Q?", "options": ["x", "y"], "answer": "B"},
    ),
}
# A file, its settings, and for each row the gold answer or `!` and part of the reason.
READINGS = [
    ("labels_out_of_order.csv", {}, ["Naloxone", "Protamine"]),
    ("right_and_wrong_columns.csv", {}, ["Phrenic", "Pancreas", "Femur"]),
    (
        "right_and_wrong_columns.csv",
        {"columns": {"options": RIGHT_AND_WRONG, "answer": "Correct Answer"}},
        ["Phrenic", "Pancreas", "Femur"],
    ),
    ("species_option_inline.jsonl", {}, ["E. coli", "Ascorbate"]),
    ("inline_options_refused.jsonl", {}, ["Both (A) and (C)", "B. cereus", "Ascorbate"]),
    ("case_in_context.jsonl", {}, ["Gout", "Shingles"]),
    ("case_in_context.jsonl", {"format": "medqa"}, ["Gout", "Shingles"]),
    ("chat_prompt.jsonl", {}, ["Pancreas", "Gallbladder"]),
    ("chat_messages.jsonl", {}, ["Pancreas"]),
    ("letter_in_a_list.jsonl", {}, ["Gallbladder", "Kidney"]),
    ("labelled_answer_no_options.jsonl", {}, ["!is a label", "Ascorbate"]),
    ("empty_answer_beside_label.jsonl", {}, ["Red cell", "Platelet"]),
    ("nested_by_dataset.json", {"json_path": "lung"}, ["Three"]),
    ("nested_by_dataset.json", {"json_path": "*"}, ["Four", "Three"]),
    ("option_headers_in_brackets.csv", {}, ["Naloxone", "Protamine"]),
    ("cyrillic_headers.csv", {}, ["Naloxone", "Protamine"]),
    ("one_odd_answer.csv", {}, ["Naloxone", "Glucagon", "!'1,2' names none"]),
    ("two_answer_columns.csv", {}, ["!contradicts", "Protamine"]),
    ("zero_for_unmarked.csv", {"answer_base": 1}, [*["RIGHT"] * 4, "!'0' names none"]),
    ("key_holds_text.csv", {}, ["A", "D", "Naloxone"]),
    ("text_after_options.csv", {}, ["Naloxone", "Protamine"]),
    ("placeholders.csv", {}, ["NO", "!missing", "!missing"]),
    (
        "formatted_cells.xlsx",
        {},
        [
            "10⁵ CFU/mL",
            "Steroids",
            "30:02",
            "2/3",
            "10 mg",
            "7.40",
            "!#NAME?",
            "Gout",
            "Colchicine",
        ],
    ),
    ("witnessed.csv", {}, ["y"]),
    ("numbered.csv", {}, ["y"]),
    ("topic.csv", {}, ["y"]),
    ("counts.csv", {}, ["4", "46", "206", "!is a label"]),
    ("declared.csv", {"columns": {"options": []}}, ["4", "B"]),
    ("capitals.csv", {}, ["yes", "no", "NO"]),
    ("lookalike.csv", {}, ["!names none", "z"]),
    ("inner.jsonl", {"columns": {"question": "data.Text", "options": "data.Opts"}}, ["y", "y"]),
    ("turns.jsonl", {}, ["So", "!several turns"]),
    ("listed.jsonl", {}, ["Gout", "!a list or an object"]),
    ("exam.jsonl", {"format": "hle"}, ["y", "!options are missing"]),
    ("indexed.jsonl", {}, ["x"]),
    ("from_zero.csv", {}, ["x"]),
    ("innocent.csv", {}, ["y", "x"]),
    ("innocent.csv", {"columns": {"options": ["b", "a"]}}, ["y", "x"]),
    ("echoed.csv", {}, ["y"]),
    ("arc.jsonl", {}, ["y"]),
    ("places.jsonl", {}, ["All of the above", "!cannot be read", "!cannot be read"]),
    (
        "unread.jsonl",
        {},
        [*["!options are missing"] * 5, "!a list", "The answer is E. coli", "Iron", "Zinc"],
    ),
    ("marked.jsonl", {}, ["!states its answer", "!states its answer", "!is marked", "*2"]),
    ("leaks.jsonl", {}, ["!another order", "!states its answer", "!contradicts", "y"]),
]


def source(name, settings):
    path = name if name in TYPED else str(FIXTURES / name)
    return {"format": "table", "path": path, "split": "train"} | settings


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The rows of each reading, with a `reason` if they are rejected."""
    project = ProjectFolder(tmp_path_factory.mktemp("readings"))
    for name, content in TYPED.items():
        project.write(name, content)
    sources = {f"s{n}": source(name, settings) for n, (name, settings, _) in enumerate(READINGS)}
    project.configure(sources=sources, vars={"max_rejected_share": 0.75})
    project.build(*SELECT)
    rows = project.query("""
        select source, reason, question, context, options, gold_position,
            coalesce(options[gold_position], answer) as gold
        from base_question_rows join base_question_checks using (source, source_row)
        order by source_row
    """)
    return [[row for row in rows if row["source"] == name] for name in sources]


def column(read, name, key):
    """For each reading of a file, one column of its rows."""
    readings = (rows for rows, each in zip(read, READINGS, strict=True) if each[0] == name)
    return [[row[key] for row in rows] for rows in readings]


@pytest.mark.parametrize("number", range(len(READINGS)), ids=[each[0] for each in READINGS])
def test_each_row_gives_its_gold_answer_or_its_fault(read, number):
    for row, expected in zip(read[number], READINGS[number][2], strict=True):
        if expected.startswith("!"):
            assert expected[1:] in row["reason"]
        else:
            assert (row["reason"], row["gold"]) == (None, expected)


def test_options_hold_neither_labels_nor_what_follows_them(read):
    for name, options in {
        "empty_answer_beside_label.jsonl": ["Platelet", "Red cell", "Neuron"],
        "text_after_options.csv": ["Atropine", "Protamine", "Naloxone"],
        "option_headers_in_brackets.csv": ANTIDOTES,
        "cyrillic_headers.csv": ANTIDOTES,
    }.items():
        assert column(read, name, "options") == [[options, options]]
    assert column(read, "text_after_options.csv", "question")[0][1] == "Antidote for heparin?"
    assert column(read, "placeholders.csv", "options")[0][0] == []


def test_the_right_column_does_not_give_the_gold_letter_away(read):
    assert column(read, "right_and_wrong_columns.csv", "gold_position") == [[3, 4, 1]] * 2
    assert column(read, "places.jsonl", "options")[0][0][-1] == "All of the above"


def test_cases_and_chat_turns_are_plain_text(read):
    contexts = [first for first, _ in column(read, "case_in_context.jsonl", "context")]
    assert contexts == [f"{CASE}\nHe drank beer the night before."] * 2
    assert column(read, "formatted_cells.xlsx", "context")[0][-2:] == [CASE, CASE]
    assert "20 x 10⁹/L" in column(read, "formatted_cells.xlsx", "question")[0][1]
    for name in ("chat_prompt.jsonl", "chat_messages.jsonl"):
        assert column(read, name, "question")[0][0] == "Which organ makes insulin?"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('question,answers,answer\nQ?,"[""x"", ""y""]",x', "answers would not be read"),
        (f'fall,question,answer\n"{CASE * 3}",Why?,So\n"{CASE * 4}",How?,So', "fall would not"),
        ("question,x,answer\nQ?,A 5-year-old boy limps.,So\nR?,A 6-day-old is ill.,So", "x would"),
        ("question,a,b,answer,neu\nQ?,x,y,A,A\nR?,x,y,B,B\nS?,x,y,A,B", "neu would not be read"),
        ("nested_by_dataset.json", "set `json_path`"),
        ("zero_for_unmarked.csv", "Set the source's `answer_base`"),
        (f"history,question,answer\n{CASE.replace(',', '')},Why?,So", "history would not be read"),
        ("question,a,b,answer,revised key\nQ?,x,y,A,B", "revised_key would not be read"),
        ("question,one,two,answer\nQ?,xx,yy,xx\nR?,xx,yy,yy", "one, two would not be read"),
    ],
)
def test_an_unproven_reading_stops_the_build(project, content, message):
    path = project.write("quiz.csv", content) if "\n" in content else FIXTURES / content
    project.configure(sources={"quiz": source(path, {})})
    assert message in project.error("build", *SELECT)


def test_numbers_beside_mmlus_option_columns_need_not_count_from_0(project):
    path = project.write("quiz.csv", "Q?,w,x,y,z,1\nR?,w,x,y,z,3\n")
    project.configure(sources={"quiz": source(path, {"format": "mmlu"})})
    assert "Set the source's `answer_base`" in project.error("build", *SELECT)


def test_a_reading_is_printed_when_it_is_new(project):
    project.write("a.csv", "Stem,A,B,Key,Year,Revised key\nQ?,x,y,B,2020,A\nR?,x,y,,2021,A\n")
    project.write("b.csv", "question,a,b,answer\nQ?,x,y,\n")
    sources = {"quiz": source(project.root / "a.csv", {"ignore_columns": ["Revised key"]})}
    project.configure(sources=sources)
    assert (
        "Source quiz: 1 choice, 0 open, 1 rejected\n"
        "  read: answer from key; options from a, b; question from stem\n"
        "  left: revised_key, year\n"
        "  gold letters: B 1\n"
        "  example: Q? | A: x, B: y | gold B\n"
        "  first rejected: row 2 of a.csv: the answer is missing\n"
    ) in project.build(*SELECT).stderr
    unanswered = source(project.root / "b.csv", {"split": "test"})
    project.configure(sources=sources | {"exam": unanswered})
    said = project.build(*SELECT).stderr
    assert "Source exam: 0 choice" in said and "Source quiz" not in said
