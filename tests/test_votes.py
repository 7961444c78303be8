"""The votes file, and the marts that count it."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from scipy.stats import binomtest

from pipeline.browse.review import votes as votes_module
from pipeline.browse.review.votes import MIGRATIONS, Pair, Votes
from pipeline.errors import PipelineError

PAIR = Pair(
    *("test", "medreason", "traces:small", "own-1", "own", "Endocrinology"),
    *("Which drug?", "(A) Levothyroxine", "Ours.", "Theirs."),
)


@pytest.fixture
def path(project):
    (project.root / "journal").mkdir()
    return project.root / "journal" / "votes.sqlite"


@pytest.fixture
def format_1(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript((Path(__file__).parent / "fixtures" / "votes_format_1.sql").read_text())
    return path


def count(project):
    project.build("--select", "review_votes+")
    return {row["specialty"]: row for row in project.query("from review_preferences")}


def test_format_1_is_read_and_continued(project, format_1):
    count(project)
    [vote] = project.query("from review_votes")
    expected = {
        "reviewer": "r1",
        "preferred": "first",
        "shown_on_left": "second",
        "first_has_error": False,
        "second_has_error": True,
        "first_text": "Ours.",
        "comment": "Wrong dose.",
        "voted_at": "2027-01-01 00:01:00",
    }
    assert expected.items() <= vote.items()
    with closing(Votes(format_1)) as votes:
        assert votes.voted_pairs("r1") == {PAIR.pair_id}
        showing = votes.show(PAIR, "r2")
        assert (showing.showing_id, showing.left) == ("b" * 32, "Ours.")
        assert votes.cast(showing.showing_id, "neither")
    assert count(project)["all"]["votes"] == 2


def test_migrations_run_in_order_or_not_at_all(format_1, monkeypatch):
    steps = ["alter table votes add a text", "alter table votes rename a to b"]
    before = format_1.read_bytes()
    monkeypatch.setattr(votes_module, "MIGRATIONS", [*MIGRATIONS, *steps, "not sql"])
    with pytest.raises(PipelineError, match="Cannot use the votes file"):
        Votes(format_1)
    assert format_1.read_bytes() == before

    monkeypatch.setattr(votes_module, "MIGRATIONS", [*MIGRATIONS, *steps])
    for _ in range(2):
        with closing(Votes(format_1)) as votes:
            assert votes.read("select choice, b from votes") == [("right", None)]


def test_a_newer_or_damaged_file_is_left_alone(project, format_1):
    with closing(sqlite3.connect(format_1)) as db:
        db.execute("pragma user_version = 99")
    for content, message in ((format_1.read_bytes(), "version 99"), (b"x" * 200, "Cannot use")):
        format_1.write_bytes(content)
        assert message in project.error("build", "--select", "review_votes")
        assert format_1.read_bytes() == content


def test_no_votes_make_empty_tables_and_no_file(project, path):
    assert count(project) == {} and not path.exists()


def test_sides_are_drawn_for_each_reviewer_and_then_stay(path):
    with closing(Votes(path)) as votes:
        showings = [votes.show(PAIR, f"r{n}") for n in range(40)]
        assert {showing.left for showing in showings} == {"Ours.", "Theirs."}
        assert showings == [votes.show(PAIR, f"r{n}") for n in range(40)]


def test_preferences(project, path):
    def vote(number, specialty, wanted, reviewer="r1", **changes):
        pair = replace(PAIR, question_id=f"own-{number}", specialty=specialty, **changes)
        showing = votes.show(pair, reviewer)
        choice = {showing.left: "left", showing.right: "right"}.get(wanted, "neither")
        votes.cast(
            showing.showing_id, choice, showing.left == "Theirs.", showing.right == "Theirs."
        )

    with closing(Votes(path)) as votes:
        for number, wanted in enumerate(["Ours."] * 7 + ["Theirs."] * 3 + [None]):
            vote(number, "Cardiology", wanted)
        vote(20, "all", None)
        for reviewer in ("r1", "r2", "r3"):
            vote(30, "Surgery", "Ours.", reviewer)
        vote(40, "Surgery", "Theirs.", target="another")
    rows = count(project)

    def interval(name):
        return pytest.approx(
            (rows[name]["preference_low"], rows[name]["preference_high"]), abs=1e-4
        )

    assert list(rows) == ["all", "Cardiology", "Surgery", "all (a specialty)"]
    columns = ["votes", "first_preferred", "second_preferred", "neither"]
    columns += ["first_errors", "second_errors"]
    assert [rows["all"][column] for column in columns] == [15, 10, 3, 2, 0, 15]
    assert rows["Cardiology"]["preference_rate"] == 0.7
    assert tuple(binomtest(7, 10).proportion_ci(method="wilson")) == interval("Cardiology")
    # Three votes on one question are one trial.
    assert tuple(binomtest(1, 1).proportion_ci(method="wilson")) == interval("Surgery")
    undecided = rows["all (a specialty)"]
    assert [undecided[f"preference_{end}"] for end in ("rate", "low", "high")] == [None] * 3

    project.delete_warehouse()
    assert count(project) == rows
