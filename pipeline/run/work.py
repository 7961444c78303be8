"""What must be computed to bring a table up to date, and which of its rows still hold."""

import uuid
from dataclasses import dataclass, field

from pipeline import sql
from pipeline.run.warehouse import CATALOG


@dataclass
class Work:
    fingerprint: dict[str, str]
    queries: list[str]  # Together they give the new rows. Empty only if some rows are kept.
    is_kept: str | None = None  # A condition on `old`, a row of the table. None: no row is kept.
    key_count: int | None = None  # The distinct keys to compute, for showing progress.
    # As in `Built`:
    per: str | None = None
    recipe: str = ""
    version: str = field(default_factory=lambda: uuid.uuid4().hex)


def stored(name: str) -> str:
    """The warehouse's table, which a temporary one may hide."""
    return f"{CATALOG}.main.{sql.identifier(name)}"
