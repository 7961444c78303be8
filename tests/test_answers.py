import random
from string import ascii_uppercase

import pytest

from udfs.answers import parse_answer

DRUGS = ["Insulin", "Metformin", "Glipizide", "Acarbose"]
YES_NO = ["yes", "no", "maybe"]
CELLS = ["B cells", "T cells", "Mast cells", "A and B"]
GERMS = ["Clostridioides difficile", "E. coli", "Salmonella", "Shigella", "Giardia"]
NAMES = ["Vitamin B12", "Vitamin B", "Hepatitis A", "Hepatitis B"]
NESTED = ["Aspirin", "Aspirin and clopidogrel", "Hodgkin lymphoma", "Non-Hodgkin lymphoma"]
CAUSES = ["Iron deficiency", "Thalassemia", "A bleeding peptic ulcer", "Lead poisoning (chronic)"]
TEN = [f"Gene {name}" for name in "pqrstuvwxy"]


def letter(reply, options=DRUGS):
    return parse_answer(reply, options)["letter"]


def cases(text):
    """One reply a line; a bar stands for a line break."""
    return [line.strip().replace("|", "\n") for line in text.strip().splitlines()]


CHOOSES_B = r"""
    Answer: (B)
    answer: b
    Answer:B
    ANSWER - B
    **Answer:** B
    **Final Answer**: **B. Metformin**
    Answer: __B__
    ### Final answer||B
    Answer：（B）
    The answer is $\boxed{\text{B}}$.
    \[ \boxed{\textbf{(B)}\ \text{Metformin}} \]
    \boxed{Metformin}
    <answer>B</answer>
    {"answer": "B", "why": "first line"}
    Answer: [B]
    Answer: Option B
    Answer: B) Metformin
    Answer: B - Metformin, the first-line drug
    Answer: B Metformin
    Answer: Metformin
    Answer: Metformin (B)
    Answer: Metformin (option B)
    Answer: (B) a biguanide
    Answer: We would start metformin.
    The correct option is B because insulin causes weight gain.
    The answer that fits these findings best is (B).
    The answer, therefore, is B.
    The answer is most likely B.
    The answer is (B). Insulin, however, acts faster.
    The answer is B, not C.
    The answer is B, and C is wrong.
    The answer is not A but B.
    The answer is B. The answer is not C.
    I would choose B.
    I'll go with option B.
    So B is the correct answer.
    I think that B is the best answer.
    Option B is correct.
    The answer (B) is correct.
    A is incorrect. B is correct. C is incorrect.
    Metformin is the correct answer. Insulin is injected.
    Answer: B|A. Insulin is injected.|C. Glipizide causes hypoglycemia.
    Answer: B|If she were pregnant, the answer would be A.
    Answer: B|A tempting answer is C.
    Answer: B|This answer is based on how insulin works.
    Answer: B|Why the other answers are wrong:|A. Insulin is injected.
    Answer: B|Incorrect answers:|A. Insulin
    Answer: B|I was told to end on Answer: (X)
    The answer is (B).|Final answer:
    The answer is A. Wait, she refuses needles. The answer is B.
    Answer: A|Actually, it's B.
    Answer: A|Correction: B
    The answer is A... no, B.
    The answer is (A). However, on reflection, (B) fits better.
    Answer: A|But she is obese, so I'd say B.
    Ans: B
    Answer: B|Option C is the best answer only in renal failure.
    Answer: B|A man has chest pain. What next? (A) ECG (B) CT (C) MRI|The answer is C.
    Answer: A. On second thought, B is better.
    Answer: A. Wait, that's wrong. Answer: B
    The answer is B.||Question: Which nerve?|A. Ulnar|B. Radial|C. Median|The answer is C.
    The answer is B. Q: Which nerve is hurt? The answer is C.
    Answer: B|Which nerve is hurt?|A. Ulnar|B. Radial|C. Median|Answer: C
    Answer: B|The nerve hurt is the|A. Ulnar|B. Radial|C. Median|Answer: C
    B||Question 2: Which nerve is hurt?|Answer: C
    Let me restate.|Question: Which drug?|A. Insulin|B. Metformin|Answer: B
    Question: Which drug?|Answer: B
    The answer is B. The answer is B. The answer is B. The answer is
    <think>The answer is A.</think>Answer: B
    The answer is A.|</think>|B
    B
    (b)
    B.
    **B**
    (B) Metformin
    She is obese.||B
    She is obese. So, B.
    A. Insulin: injected|B. Metformin: oral|C. Glipizide: risky||B
    B. Metformin||It spares her the weight gain of insulin.
    (B) Metformin, since insulin is injected.
    Metformin
    Metformin. It is safer than the rest.
    Metformin, rather than insulin
    Metformin, not insulin or glipizide.
    Not insulin, glipizide or acarbose, but metformin.
    Unlike insulin, metformin is taken by mouth.
    Metformin, because insulin causes weight gain.
    Insulin and glipizide are less appropriate, so she needs metformin.
    Insulin is injected. She should receive metformin.
    Metformin is the best choice. Insulin would cause hypoglycemia.
    The most appropriate drug is metformin. It lowers hepatic output.
    The drug that does not cause weight gain is metformin.
    The only remaining option is (B).
    This corresponds to option B.
"""

CHOOSES_NOTHING = r"""
    Answer:
    Answer: (X)
    Answer: (F)
    Answer: A or B
    Answer: (A), (C)
    Answer: A, B, and D
    Answer: A/B
    Answer: A B
    Answer: AB
    Answer: (A-C)
    Answer: (A) to (C)
    Answer: (A) Insulin and (B) Metformin
    Answer: Insulin or metformin
    Answer: either A or B
    The answer is B and C are both right.
    \boxed{A} or \boxed{B}
    The correct options are:|A. Insulin|B. Metformin
    Both A and B are correct.
    A is correct. B is also correct.
    Answer: A|Answer: C|Answer: D|Answer: B
    Answer: (A) Metformin
    Answer: A. Metformin
    Answer: Metformin (C)
    Answer: A|Conclusion: she needs metformin.
    The answer is not B.
    The answer isn't B.
    The answer cannot be B.
    I don't think the answer is B.
    B is not the correct answer.
    The answer is B. No, the answer is not B.
    The answer is B. Wait, that's wrong.
    The answer is B. Actually, B is incorrect.
    The answer is B. Final answer: none of the above.
    If the answer is B, then she has diabetes.
    Maybe the answer is B? Let me check the
    Answer: A 45-year-old woman needs a drug.
    Answer: A biguanide
    The answer is a drug.
    The answer is a
    Answer: I am not sure.
    Answer: B cells
    Answer: B-cell depletion
    Answer: C. difficile
    Answer: D-dimer
    The answer is vitamin B.
    She lacks vitamin B
    Vitamin B is the correct answer.
    It pairs with cytosine (C).
    A. Insulin|B. Metformin|C. Glipizide|D. Acarbose
    A. Insulin|B. Metformin|C.
    Answer choices:|A. Insulin|B. Metformin
    Let us look at each. Insulin is given by
    Metformin is oral. Insulin is injected. Glipizide causes hypoglycemia.
    It acts on insulin. It acts on insulin. It acts on insulin. It acts on insulin
    Insulin or metformin would do.
    It is not metformin.
    Metformin is contraindicated.
    Should she take metformin?
    Unclear.|Question: Which nerve?|Options:|A. Ulnar|B. Radial|The answer is B.
    <think>The answer is B.
    <think>The answer is B.</think>I cannot say.
"""


@pytest.mark.parametrize("reply", cases(CHOOSES_B))
def test_finds_the_choice(reply):
    assert letter(reply) == "B"


@pytest.mark.parametrize("reply", cases(CHOOSES_NOTHING))
def test_gives_no_letter_rather_than_guess(reply):
    assert letter(reply) is None


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        (YES_NO, "Answer: yes", "A"),
        (YES_NO, "Answer: No, the trial found nothing.", "B"),
        (YES_NO, "The answer is **maybe**.", "C"),
        (YES_NO, "The answer is no because the groups matched.", "B"),
        (YES_NO, "Yes, there was no difference. Both arms did well.", "A"),
        (YES_NO, "Conclusion: No. The drug failed.", "B"),
        (YES_NO, "There was no difference.", None),
        (YES_NO, "Answer: no clear effect was seen", None),
        (YES_NO, "Answer: yes and no", None),
        (YES_NO, "Answer: yes/no/maybe", None),
        (YES_NO, "Answer: (A) no", None),
        (CELLS, "Answer: B cells", "A"),
        (CELLS, "Answer: B", "B"),
        (CELLS, "Answer: B. T cells", "B"),
        (CELLS, "Answer: B. Cells of the thymus do this.", "B"),
        (CELLS, "Answer: A and B", "D"),
        (CELLS, "Answer: D. A and B", "D"),
        (CELLS, "Answer: A and C", None),
        (GERMS, "Answer: C. difficile", "A"),
        (GERMS, "Answer: C. difficile colitis", "A"),
        (GERMS, "Answer: E. coli", "B"),
        (GERMS, "Answer: E. Coli", "B"),
        (GERMS, "Answer: E. coli infection", "B"),
        (GERMS, "Answer: B. E. coli", "B"),
        (GERMS, "Answer: C. salmonella", "C"),
        (GERMS, "Answer: C. jejuni", None),
        (GERMS, "The cause is C. difficile.", "A"),
        (NAMES, "Answer: Vitamin B12", "A"),
        (NAMES, "Answer: vitamin B-12", "A"),
        (NAMES, "Answer: vitamin B₁₂", "A"),
        (NAMES, "Answer: Vitamin B6", None),
        (NAMES, "The answer is hepatitis A.", "C"),
        (NAMES, "Hepatitis B is the correct answer.", "D"),
        (NAMES, "She has hepatitis, a liver disease.", None),
        (NESTED, "Give aspirin and clopidogrel.", "B"),
        (NESTED, "Answer: Aspirin", "A"),
        (NESTED, "Answer: Aspirin and warfarin", None),
        (NESTED, "Answer: (A) Aspirin and clopidogrel", None),
        (NESTED, "This is non-Hodgkin lymphoma.", "D"),
        (CAUSES, "The most likely cause is iron deficiency.", "A"),
        (CAUSES, "Iron deficiency anemia, as thalassemia spares the ferritin.", "A"),
        (CAUSES, "Answer: A bleeding peptic ulcer", "C"),
        (CAUSES, "She has a bleeding peptic ulcer.", "C"),
        (CAUSES, "This is lead poisoning.", "D"),
        (TEN, "Answer: I", "I"),
        (TEN, "The answer is I because it fits.", "I"),
        (TEN, "Answer: I think it is hard.", None),
        (TEN, "The answer is B, I think.", "B"),
        (TEN, "Answer: I, II and III", None),
        (["O", "A", "B", "AB"], "Answer: (B)", "B"),
        (["O", "A", "B", "AB"], "Answer: O", "A"),
        (["O", "A", "B", "AB"], "Answer: B", None),
        (["AA", "Aa", "aa"], "Answer: Aa", "B"),
        (["Rh+", "Rh-"], "Answer: Rh-", "B"),
        (["5", "-5", "0.5", "50"], "Answer: -5", "B"),
        (["5", "-5", "0.5", "50"], "Answer: 5.5", None),
        (["1", "2"], "She has type 2 diabetes.", None),
        (["Rest", "Rest", "Ice"], "Answer: Rest", None),
        (["Rest", "Rest", "Ice"], "Answer: (B) Rest", "B"),
        (["Rest", "None of the above"], "Answer: None of the above", "B"),
        (["Rest", "Ice", "Both A and B"], "Answer: Both A and B", "C"),
        (["Rest", "Ice", "Both rest and ice"], "Answer: Both rest and ice", "C"),
        (["Stop. Give ice.", "Give ice"], "Stop. Give ice.", "A"),
        (["Stop. Give ice.", "Give ice"], "We should stop. Give ice.", "A"),
        (["I.V. saline", "Ice"], "Answer: I.V. saline", "A"),
        ([None, "", "Ice"], "Answer: Ice", "C"),
    ],
)
def test_option_texts_that_look_like_something_else(options, reply, expected):
    assert letter(reply, options) == expected


DOSES = ["0.5 mg", "5 mg", "-5 mg", ">5 mg", "-0.5 mg", "500 mg"]
FRAMES = [
    "{}",
    "Answer: {}",
    "Answer: **{}**",
    "The answer is ${}$.",
    "\\boxed{{{}}}",
    "The change that fits is {}.",
    "The most likely change is {}. It is small.",
    "So the change is:\n{}\nIt is small.",
]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (".5 mg", "A"),
        ("5 mg", "B"),
        ("-5 mg", "C"),
        ("\N{MINUS SIGN}5 mg", "C"),
        ("\N{EN DASH}5 mg", "C"),
        (">5 mg", "D"),
        ("> 5 mg", "D"),
        ("-.5 mg", "E"),
        (".05 mg", None),
        (".500 mg", None),
        ("-500 mg", None),
        ("+500 mg", None),
        ("±5 mg", None),
        ("<5 mg", None),
        (">500 mg", None),
        (">= 5 mg", None),
        ("minus 500 mg", None),
        ("1,500 mg", None),
        ("2-5 mg", None),
        ("2\N{EN DASH}5 mg", None),
        ("1/5 mg", None),
    ],
)
def test_a_number_is_read_whole(frame, number, expected):
    assert letter(frame.format(number), DOSES) == expected


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        ([".5 mg", "5 mg"], "Answer: 0.5 mg", "A"),
        ([".5 mg", "5 mg"], "Answer: 5 mg", "B"),
        (["2 D", "3 D"], "Answer: -2 D", None),
        (["10", "5"], "Answer: 10^5", None),
        (DOSES, "Answer: (B) .5 mg", None),
        (DOSES, "Answer: (B) -5 mg", None),
        (DOSES, "Answer: B - 5 mg", "B"),
        (DOSES, "Answer: B-5 mg", None),
        (DOSES, "Answer: -> 5 mg", "B"),
        (DOSES, "The answer is...5 mg", "B"),
        (DOSES, "Answer: 5 mg. Actually, .5 mg.", "A"),
        (DOSES, "Answer: 5 mg. Actually, -5 mg.", "C"),
    ],
)
def test_signs_and_points_beside_other_marks(options, reply, expected):
    assert letter(reply, options) == expected


@pytest.mark.parametrize(
    ("boxed", "expected"),
    [
        ("B", "B"),
        (" B ", "B"),
        ("\n(B)\n", "B"),
        ("**B**", "B"),
        ("B. Metformin", "B"),
        ("metformin", "B"),
        ("\\boxed{B}", "B"),
        ("<5 units", "C"),
        ("A or B", None),
        ("A. Metformin", None),
        ("B cells", None),
        ("A<|end_of_box|> or <|begin_of_box|>B", None),
    ],
)
def test_reads_glms_box(boxed, expected):
    reply = f"Her weight leaves <|begin_of_box|>{boxed}<|end_of_box|> standing."
    assert letter(reply, ["Insulin", "Metformin", "<5 units"]) == expected


@pytest.mark.parametrize("chosen", ascii_uppercase)
def test_takes_every_letter_of_26_options(chosen):
    assert letter(f"Answer: ({chosen})", [f"Dose {number}" for number in range(26)]) == chosen


@pytest.mark.parametrize(
    ("reply", "options", "rule"),
    [
        ("Answer: B", DRUGS, "explicit"),
        ("She is obese.\nB", DRUGS, "final_letter"),
        ("The best drug is (B). It is cheap.", DRUGS, "verdict"),
        ("(B)\nIt is cheap.", DRUGS, "opening"),
        ("She needs metformin.", DRUGS, "option_text"),
        ("Answer: A or B", DRUGS, "several"),
        ("Answer: (A) Metformin", DRUGS, "conflict"),
        ("Answer: B. Wait, that is wrong.", DRUGS, "retracted"),
        ("Answer: (G)", DRUGS, "not_an_option"),
        ("It depends.", DRUGS, "no_answer"),
        (None, DRUGS, "empty"),
        ("Answer: B", None, "no_options"),
        ("Answer: B", [], "no_options"),
    ],
)
def test_names_its_rule(reply, options, rule):
    assert parse_answer(reply, options)["rule"] == rule


def test_any_text_gives_one_of_the_letters_or_none():
    generator = random.Random(0)
    pieces = [*(CHOOSES_B + CHOOSES_NOTHING).split(), "\n", "\n", "İ", "\ud800", "⟦"]
    for _ in range(1500):
        words = generator.choices(pieces, k=generator.randrange(1, 14))
        reply = generator.choice([" ", ""]).join(words).replace("|", "\n")
        options = generator.choice([DRUGS, YES_NO, CELLS, NAMES])
        assert letter(reply, options) in (None, *ascii_uppercase[: len(options)])


def test_an_option_text_is_found_wherever_it_is_listed():
    generator = random.Random(0)
    for _ in range(100):
        options = generator.sample(DRUGS + CELLS[:3] + GERMS + NAMES + NESTED, 6)
        index = generator.randrange(6)
        for reply in ("Answer: {text}", "Answer: ({label}) {text}", "The cause is {text}."):
            reply = reply.format(text=options[index], label=ascii_uppercase[index])
            assert letter(reply, options) == ascii_uppercase[index], (reply, options)
