"""Choices that a reply sets apart with a line or a heading, and layouts that only look like one."""

from itertools import product

import pytest

from tests.test_answers import cases
from udfs.answers import parse_answer

VITAMINS = ["Folate", "Thiamine", "Niacin", "Biotin"]
LABELLED = list(zip("ABCD", VITAMINS, strict=True))

BEFORE = [
    "",
    "He drinks, and his eyes do not move together.\n\n",
    "".join(
        f"- **({label}) {text}**: this lack has its own picture.\n" for label, text in LABELLED
    ),
    "".join(f"{label}) {text}\n   - Its lack is well known.\n\n" for label, text in LABELLED),
    "".join(f"### Option {label}: {text}\nIt is a vitamin.\n" for label, text in LABELLED),
    "".join(f"1. **{text} ({label})**: a vitamin.\n" for label, text in LABELLED),
]
CHOICES = [
    "**({label}) {text}**",
    "{label}. {text}",
    "{label}) {text}.",
    "- **{label}. {text}**",
    "**Option {label}: {text}**",
    "**{text} ({label})**",
    "**{text}**",
    "({label})",
    "({label}) {text} (a vitamin)",
]
AFTER = [
    "",
    "\nIt should be given before any glucose.",
    "\n\n### Rationale:\n- The eye signs fit.\n- He drinks.",
    "\n\nThe other options are less likely:\n{others}",
    "\n\nThe signs fit.\n\n**Why not the others?**\n{others}\nTreat early.",
]
ANNOUNCEMENTS = [
    "So the vitamin that this man lacks is:\n",
    "The vitamin that he lacks is:\n\n",
    "The vitamin that he lacks is\n",
    "The vitamin that he lacks is: ",
    "So the next best step is:\n",
    "Given that he had no rash, the most appropriate treatment would be:\n",
    "Having ruled out the others, the cause is:\n",
    "The best test to rule out a lack is:\n",
    "Among the options, the one that fits is:\n",
    "Therefore, the vitamin that is NOT stored is:\n",
    "Based on this, he should receive:\n",
    "The picture is most consistent with a lack of:\n",
    "This leaves:\n",
    "He should be given:\n",
    "The signs point to:\n",
    "The cause of his confusion, ataxia, and other signs is:\n",
    "**Most Likely Deficiency**: ",
    "**Most likely cause:**\n",
    "### Best Next Step\n",
    "### Conclusion\n",
    "**Diagnosis:** ",
    "4. **Treatment of choice**: ",
]
DISMISSALS = [
    "The options to rule out are:\n",
    "The option to rule out is:\n",
    "So we can eliminate:\n",
    "Therefore, the one that can be excluded is:\n",
    "The most tempting distractor is:\n",
    "The most common mistake is:\n",
    "The less likely cause is:\n",
    "The main differential is:\n",
    "Another possibility is:\n",
    "The second most likely cause is:\n",
    "The next best option is:\n",
    "So it is not:\n",
    "So the cause cannot be:\n",
    "If he had a rash, the cause would be:\n",
    "My first guess is:\n",
    "**Incorrect options:**\n",
    "**Ruled out:** ",
    "The one we can rule out immediately is:\n",
    "So the worst choice is:\n",
    "Options that do not fit:\n",
    "**Least Likely Deficiency**: ",
    "We can rule out the following:\n",
    "**Most likely distractor**: ",
]


def letter(reply, options=VITAMINS):
    return parse_answer(reply, options)["letter"]


def replies(lead_in, befores=BEFORE, choices=CHOICES, afters=AFTER):
    """Each way to lay out each option after a lead-in, with that option's letter."""
    for before, choice, after, (label, text) in product(befores, choices, afters, LABELLED):
        others = "\n".join(f"{a}. {b} lack looks different." for a, b in LABELLED if a != label)
        yield (
            (before + lead_in + choice + after).format(label=label, text=text, others=others),
            label,
        )


@pytest.mark.parametrize("lead_in", ANNOUNCEMENTS)
def test_reads_the_choice_after_a_lead_in(lead_in):
    assert [reply for reply, label in replies(lead_in) if letter(reply) != label] == []


@pytest.mark.parametrize("lead_in", DISMISSALS)
def test_an_option_that_is_set_aside_is_not_chosen(lead_in):
    assert [reply for reply, _ in replies(lead_in) if letter(reply)] == []


@pytest.mark.parametrize("lead_in", ["**Deficient vitamin**: ", "The levels that fall are:\n"])
def test_a_neutral_lead_in_counts_only_after_a_walk_through_all_options(lead_in):
    choices, afters = CHOICES[:3], AFTER[1:3]
    walked = replies(lead_in, BEFORE[2:5], choices, afters)
    assert [reply for reply, label in walked if letter(reply) != label] == []
    assert [
        reply for reply, _ in replies(lead_in, BEFORE[:2], choices, afters) if letter(reply)
    ] == []


def test_an_opening_a_is_told_from_a_walk_by_what_is_said_of_the_others():
    reply = "A. Folate\nThe cells are large.\nOption B is incorrect.\nOption C is {}."
    assert letter(reply.format("unlikely")) == "A"
    assert letter(reply.format("a good fit")) is None


def test_reads_an_opening_choice_whatever_follows():
    openings = replies("", befores=[""], choices=[*CHOICES[:5], *CHOICES[7:]])
    assert [reply for reply, label in openings if letter(reply) != label] == []


CHOOSES_B = """
    B. Thiamine|A. Folate lack gives anaemia.|C. Niacin lack gives a rash.
    B. Thiamine deficiency|The signs fit.|The rest:|A. Folate is stored.|C. Niacin
    Thiamine|The signs fit.|Other options:|A. Folate is stored.|C. Niacin is rare.
    B|The signs fit.|Other options:|A. Folate is stored.|C. Niacin is rare.
    The cause is:|(B) Thiamine|Note: folate should also be replaced.
    Answer: B and C. However, the most likely one is (B) Thiamine.
    Answer: B and C|If only one option is to be chosen, (B) Thiamine is the most specific.
    B. Thiamine|Incorrect options:|- Folate|- Niacin
    B. Thiamine|The option to rule out is:|C. Niacin
    The cause is:|(B) Thiamine|The main differential is:|(C) Niacin
    The cause is:|(B) Thiamine deficiency
    The cause is:|B) Thiamine - the eye signs give it away
    The cause is:|(B) Vitamin B1|It is cheap.
    The cause is:|B|It is cheap.
    The cause is:|(B) Thiamine|(B) Thiamine is cheap and safe.
    The cause is:|(B) Thiamine|Folate, by contrast, gives anaemia. Treat early.
    A. Folate is the best drug for anaemia.|B. Thiamine helps the eyes.|So the drug is:|B. Thiamine
    The most likely cause is the thiamine (B). Folate is stored for months.
    The next best step is thiamine. It is cheap.
    The options to rule out are:|A. Folate|C. Niacin|So he needs thiamine.
    Final Answer: (B) and (C). As only one is allowed, the most specific one is (B) Thiamine.
    Answer: B or C. If I had to pick one, it would be (B).
    Answer: B and C|Since the question asks for a single answer, the one to give is:|B. Thiamine
    Answer: A, B and C. Only one option can be chosen. Thiamine is the best fit.
    The answer is B or C. Of the two, (B) is more likely.
    The answer is B or C, but the single best one is thiamine.
    Answer: B and C. If forced to choose, thiamine.
"""

CHOOSES_NOTHING = """
    The most likely causes are:|A. Folate|B. Thiamine
    The most likely causes are:|A. Folate|- It is common.|B. Thiamine|- It is too.
    The most likely cause is:|B. Thiamine|C. Niacin
    The most likely cause is:|C. Niacin|B. Thiamine
    The cause is:|(B) Thiamine|or|(C) Niacin
    The cause is:|(B) Thiamine or (C) Niacin|Treat early.
    The cause is:|(B) Thiamine if he drinks, and (C) Niacin if he has a rash|Treat early.
    The cause is:|(A) Thiamine|Treat early.
    The cause is:|(F) Zinc|Treat early.
    The cause is:|(B) Thiamine?|Let me check the
    The cause is:|B cells|Treat early.
    The cause is:|A lack of some vitamin|Treat early.
    The cause is:|Folate is stored for months.|Treat early.
    The cause is:|(B) Thiamine|Wait, that's wrong.
    The cause is:|(B) Thiamine|Actually, B is incorrect.
    The cause is:|(B) Thiamine|No, the answer is not B.
    The cause is:|(B) Thiamine|But given the rash, the most likely cause is niacin. Treat early.
    The cause is:|(B) Thiamine|However, I favour niacin.
    The cause of a rash is:|(C) Niacin|He has none, so he lacks thiamine.
    The cause of anaemia is:|(A) Folate|The cause of a rash is:|(C) Niacin|Both are common.
    The cause is:|(B) Thiamine|A related vitamin:|Niacin
    He drinks. The most likely cause is a b
    A. Folate lack gives anaemia.|Other options:|B. Thiamine helps the eyes.|C. Niacin is rare.
    A rash would point to:|(C) Niacin|He has none.
    Likely causes:|- Folate|- Alcohol|Treat early.
    Most likely causes:|Folate|Niacin|Treat early.
    So let's look at:|(A) Folate|It is stored for months.
    The first option is:|(A) Folate|It is stored for months.
    The one that does not fit is:|(A) Folate|It gives anaemia.
    The cause could be:|(A) Folate|It gives anaemia.
    Therefore:|(A) Folate lack gives anaemia, which he does not have.|We go on.
    (A) Folate: most likely|(B) Thiamine|It is rare.
    (C) Niacin|Best choice|(D) Biotin|It is rare.
    A. Folate|Its lack gives anaemia.|B. Thiamine|Its lack harms the eyes.
    A. Folate|Explanation:|It is green.|B. Thiamine|Explanation:|It is not.
    A. Folate|Unlike the other options, it is green.|B. Thiamine|It is white.
    A. Folate|This is incorrect.|Other options:|B. Thiamine helps the eyes.
    B. Thiamine|Wait, that's wrong.
    The options to rule out are:|- Folate|- Niacin
    Answer: B and C. The most common is (B) Thiamine.
    Answer: B and C. Only one of them, (C) Niacin, causes a rash.
    Answer: B or C. For the eyes the best one is (B). For a rash the best one is (C). Treat early.
    (A) Folate is the best choice. The single most common cause of a rash is niacin. Treat early.
    Answer: B and C. Of these, (C) Niacin causes a rash.
    Answer: B and C. I cannot choose one. (B) Thiamine is the best known.
    Answer: B and C. As only one is allowed, I cannot say.
    Answer: B and C. As only one is allowed, it is not (B).
    Only one answer is allowed. Answer: B and C. The most common is (B).
"""


@pytest.mark.parametrize("reply", cases(CHOOSES_B))
def test_finds_the_choice(reply):
    assert letter(reply) == "B"


@pytest.mark.parametrize("reply", cases(CHOOSES_NOTHING))
def test_gives_no_letter_rather_than_guess(reply):
    assert letter(reply) is None


def test_what_a_remark_puts_later_is_not_the_choice():
    reply = "So the next best step is:\n(A) Thiamine\nIt should be given before glucose."
    assert parse_answer(reply, ["Thiamine", "Glucose"]) == {"letter": "A", "rule": "announced"}


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("**B. Thiamine**\n\nThe vitamin that it is given with is: Folate.\n\nGood luck!", "B"),
        ("B. Thiamine\n\n**Most common partner:** Folate\n\n**Duration:** 5 days", "B"),
        ("**Best first step:** Folate\n**Then add:** Thiamine\nGood luck!", None),
        ("What he takes is:\n**A. Folate**\nHe lacks another, namely thiamine. Treat early.", None),
        ("The obvious choice would be:\nA. Folate\nHowever, the eye signs do not fit.", None),
        ("**Thiamine (B)** is standard.\nThe one that it replaced is: Biotin.\nGood luck!", None),
    ],
)
def test_an_aside_is_not_the_choice_where_another_option_is_put_forward(reply, letter):
    assert parse_answer(reply, VITAMINS)["letter"] == letter
