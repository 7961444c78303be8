"""The votes file: the texts that each reviewer was shown, in which order, and what they chose."""

import secrets
import time
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pipeline.hashing import digest
from pipeline.sqlite_file import SqliteFile

# One step per format version. A released step never changes: append another.
MIGRATIONS: list[str] = [
    """
    create table pairs (
        pair_id text primary key,
        target text not null,
        first_set text not null,
        second_set text not null,
        question_id text not null,
        source text not null,
        question text not null,
        answer text not null,
        first_text text not null,
        second_text text not null
    );
    create table showings (
        showing_id text primary key,
        pair_id text not null references pairs,
        reviewer text not null,
        specialty text not null,
        is_first_on_left integer not null,
        shown_at real not null,
        unique (reviewer, pair_id)
    );
    create table votes (
        vote_id integer primary key,
        showing_id text not null unique references showings,
        choice text not null check (choice in ('left', 'right', 'neither')),
        left_has_error integer not null,
        right_has_error integer not null,
        comment text,
        voted_at real not null
    );
    """
]

Choice = Literal["left", "right", "neither"]


def votes_path(journal_path: Path) -> Path:
    return journal_path.with_name("votes.sqlite")


@dataclass(frozen=True)
class Pair:
    """A question with an explanation from each of two sets, exactly as shown."""

    target: str
    first_set: str
    second_set: str
    question_id: str
    source: str
    specialty: str
    question: str
    answer: str
    first_text: str
    second_text: str

    @cached_property
    def pair_id(self) -> str:
        """Another text is another pair; another way of grouping the questions is not."""
        sets = self.target, self.first_set, self.second_set
        texts = self.question, self.answer, self.first_text, self.second_text
        return digest(sets, self.question_id, texts)


@dataclass(frozen=True)
class Showing:
    """All that a browser is told about a pair."""

    showing_id: str  # Random, so that it says nothing.
    question: str
    answer: str
    left: str
    right: str


class Votes(SqliteFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "votes file", MIGRATIONS)

    def show(self, pair: Pair, reviewer: str) -> Showing:
        """The sides are drawn once for each reviewer, so reloading the page does not swap them."""
        values = asdict(pair) | {
            "pair_id": pair.pair_id,
            "showing_id": secrets.token_hex(16),
            "reviewer": reviewer,
            "is_first_on_left": secrets.randbelow(2),
            "shown_at": time.time(),
        }
        with self.writing() as db:
            db.execute(
                "insert or ignore into pairs values (:pair_id, :target, :first_set, :second_set, "
                ":question_id, :source, :question, :answer, :first_text, :second_text)",
                values,
            )
            db.execute(
                "insert or ignore into showings values "
                "(:showing_id, :pair_id, :reviewer, :specialty, :is_first_on_left, :shown_at)",
                values,
            )
        [(showing_id, is_first_on_left)] = self.read(
            "select showing_id, is_first_on_left from showings where reviewer = ? and pair_id = ?",
            reviewer,
            pair.pair_id,
        )
        left, right = pair.first_text, pair.second_text
        if not is_first_on_left:
            left, right = right, left
        return Showing(showing_id, pair.question, pair.answer, left, right)

    def reviewer_of(self, showing_id: str) -> str | None:
        found = self.read("select reviewer from showings where showing_id = ?", showing_id)
        return next((str(reviewer) for (reviewer,) in found), None)

    def cast(
        self,
        showing_id: str,
        choice: Choice,
        left_has_error: bool = False,
        right_has_error: bool = False,
        comment: str = "",
    ) -> bool:
        """False if the showing already has a vote, which stands."""
        with self.writing() as db:
            added = db.execute(
                "insert into votes values (null, ?, ?, ?, ?, ?, ?) on conflict do nothing",
                (showing_id, choice, left_has_error, right_has_error, comment or None, time.time()),
            )
        return added.rowcount == 1

    def voted_pairs(self, reviewer: str) -> set[str]:
        query = "select pair_id from showings join votes using (showing_id) where reviewer = ?"
        return {pair_id for (pair_id,) in self.read(query, reviewer)}
