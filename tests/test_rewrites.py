"""Training questions that say a held-out one in other words. The rewrites are model-written."""

import pytest

from kg import encoder
from tests.harness import ProjectFolder
from tests.wrappings import FRAMES, choice_row, open_row, write_sources

BUILD = ("--select", "+int_training_questions")
NERVES = ["Axillary nerve", "Radial nerve", "Ulnar nerve", "Median nerve"]
CASE = (
    "A 58-year-old welder comes to the clinic because of a painful, swollen big toe that woke him "
    "last night. He takes hydrochlorothiazide and drinks beer daily. Joint fluid shows "
    "needle-shaped crystals with negative birefringence. Which drug should be given first?"
)
OPEN_CASE = (
    "Which drug is first given to a 58-year-old welder on hydrochlorothiazide with a swollen, "
    "painful big toe, whose joint fluid has negatively birefringent needle-shaped crystals?"
)
HELD_OUT = [
    choice_row("nerve", "A fracture of the surgical neck of the humerus injures the:", NERVES, 0),
    choice_row("gout", CASE, ["Naproxen", "Allopurinol", "Probenecid"], 0),
    choice_row("thai", "ยาใดใช้รักษาโรคเกาต์", ["นาพรอกเซน", "อินซูลิน"], 0),
]
REWRITES = [
    choice_row(
        "reworded",
        "Which structure is at risk when the humerus breaks at its surgical neck?",
        ["The median nerve", "The nerve of the axilla", "The ulnar nerve", "The radial nerve"],
        1,
    ),
    open_row("opened", OPEN_CASE, "An anti-inflammatory drug such as naproxen."),
    open_row("wrapped", FRAMES["a long prompt"].format(OPEN_CASE), "Naproxen."),
]
OTHERS = [
    choice_row("same options", "What passes through the carpal tunnel?", NERVES, 3),
    open_row("same topic", "How does hydrochlorothiazide raise urate?", "It is reabsorbed more."),
    choice_row("other thai", "ยาใดใช้รักษาเบาหวานชนิดที่หนึ่ง", ["นาพรอกเซน", "อินซูลิน"], 1),
    *(
        open_row(organ, FRAMES["a long prompt"].format(f"What does the {organ} do?"), f"{organ}s")
        for organ in "liver spleen heart lung skin retina thymus colon pons".split()  # noqa: SIM905
    ),
]


def details(project, *arguments, training=REWRITES + OTHERS, held_out=HELD_OUT):
    write_sources(project, train=training, test=held_out)
    project.build(*BUILD, *arguments)
    rows = project.query("select id_in_dataset, detail from int_training_questions")
    return {row["id_in_dataset"]: row["detail"] for row in rows if row["detail"]}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return details(ProjectFolder(tmp_path_factory.mktemp("rewrites")))


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The texts that reach the model, with an empty cache."""
    texts_seen, encode = [], encoder.encode

    def spy(model_name, identity, texts, is_exact):
        texts_seen.extend(texts)
        return encode(model_name, identity, texts, is_exact)

    monkeypatch.setenv("PIPELINE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(encoder, "encode", spy)
    return texts_seen


def test_rewrites_are_dropped_with_their_partner_and_score(found):
    assert found.keys() == {row["id"] for row in REWRITES}
    for detail in found.values():
        assert detail.startswith("matches test-") and "(a rewrite, with a score of 0." in detail


def test_the_processor_and_row_order_change_nothing(project, found, encoded, monkeypatch):
    monkeypatch.setattr(encoder, "_models", {})
    monkeypatch.setattr(
        encoder, "_has_bfloat16", lambda kind, has=encoder._has_bfloat16: not has(kind)
    )
    assert details(project, training=(REWRITES + OTHERS)[::-1], held_out=HELD_OUT[::-1]) == found


def test_only_new_questions_within_the_limits_are_embedded(project, encoded):
    write_sources(project, train=REWRITES[:2], test=HELD_OUT)
    sources = project.target["sources"]
    project.configure(sources=sources | {"open_train": sources["open_train"] | {"limit": 0}})
    project.build(*BUILD)
    assert encoded and not any("negatively" in text for text in encoded)
    encoded.clear()
    assert len(details(project, training=REWRITES[:2])) == 2
    assert encoded and all("welder" in text for text in encoded)


@pytest.mark.parametrize("lacking", ["training", "held_out"])
def test_no_model_is_loaded_with_nothing_to_compare(project, encoded, lacking):
    assert details(project, **{lacking: []}) == {}
    assert encoded == []


def test_a_model_that_cannot_load_stops_the_build(project):
    project.write("broken/config.json", "")
    write_sources(project, train=REWRITES, test=HELD_OUT)
    message = project.error("build", *BUILD, "--vars", "{rewrite_model: broken}")
    assert "rewrite_model: Cannot load the embedding model" in message
