"""`source('reviews', 'votes')`: the target's blind votes, with the texts that were shown."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Any

from pipeline.browse.review.votes import Votes, votes_path
from pipeline.inputs import Input

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from pipeline.project import Project

_TEXTS = (
    "pair_id first_set second_set question_id source specialty question answer first_text "
    "second_text reviewer choice comment"
)
_COLUMNS = {
    **dict.fromkeys(_TEXTS.split(), "string"),
    **dict.fromkeys(["vote_id", "is_first_on_left", "left_has_error", "right_has_error"], "int64"),
    **dict.fromkeys(["shown_at", "voted_at"], "float64"),
}


def votes_input(project: Project) -> Input:
    path = votes_path(project.journal_path)

    def read(columns: str) -> list[Any]:
        if not path.exists():
            return []
        with closing(Votes(path)) as votes:
            return votes.read(
                f"select {columns} from votes join showings using (showing_id) "
                "join pairs using (pair_id) where target = ? order by vote_id",
                project.target_name,
            )

    def load(connection: DuckDBPyConnection, relation: str) -> None:
        import pyarrow as pa

        rows = [dict(zip(_COLUMNS, row, strict=True)) for row in read(", ".join(_COLUMNS))]
        connection.register("some_votes", pa.Table.from_pylist(rows, pa.schema(_COLUMNS.items())))
        connection.execute(f"create temp table {relation} as from some_votes")
        connection.unregister("some_votes")

    return Input(lambda: read("showing_id, choice"), load)
