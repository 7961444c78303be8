"""What a table was built from, as the warehouse recorded it then. It is fit to publish."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pipeline.reporter import counted
from pipeline.run.records import fetch, outdated, with_ancestors
from pipeline.run.session import Session
from pipeline.run.warehouse import Built

_HIDDEN = "(hidden)"
_SECRET_NAME = re.compile(r"(^|_)(api_?key|key|token|secret|password|credentials?)$", re.I)
_LOCAL_PATH = re.compile(r"(\.{0,2}|~\w*|[A-Za-z]:)[/\\]+\w|\.{1,2}/|file:")
_ADDRESS = re.compile(r"\w+://")


@dataclass(frozen=True)
class LlmUse:
    role: str
    name: str  # In profiles.yml.
    model: str


@dataclass(frozen=True)
class SourceUse:
    name: str
    format: str | None
    split: str
    questions: int
    readable: int | None  # Before any limit. None if the sources were read again since.
    hub: str | None  # Needs source_statistics.

    @property
    def is_limited(self) -> bool:
        return (self.readable or 0) > self.questions


@dataclass(frozen=True)
class Provenance:
    """`dataclasses.asdict` makes it ready for JSON."""

    tables: list[str]
    variables: dict[str, Any]
    llms: list[LlmUse]
    sources: list[SourceUse]
    embedding_model: str | None
    limit: int | None  # --limit.
    unanswered: int  # Calls that failed or were not sent, here and upstream.
    outdated: list[str]  # Tables, here and upstream, that did not follow a change further up.
    upstream: list[str]  # Every recorded table that went into it, itself included.

    @property
    def is_unfinished(self) -> bool:
        return self.unanswered > 0

    @property
    def is_stale(self) -> bool:
        return bool(self.outdated)

    @property
    def llm_rows(self) -> list[tuple[str, str, str]]:
        """Each LLM's name and model, and its roles."""
        roles: dict[tuple[str, str], list[str]] = {}
        for use in self.llms:
            roles.setdefault((use.name, use.model), []).append(use.role)
        rows = [(*llm, ", ".join(names)) for llm, names in roles.items()]
        embedding = [("", self.embedding_model, "embedding")] if self.embedding_model else []
        return [*rows, *embedding]

    @property
    def variable_rows(self) -> list[tuple[str, str]]:
        return [
            (name, value if isinstance(value, str) else json.dumps(value))
            for name, value in self.variables.items()
        ]

    @property
    def warnings(self) -> list[str]:
        """A sentence for each way in which this is not a whole, finished build."""
        found = []
        if self.limit is not None:
            found.append(
                f"Limited build: at most {counted(self.limit, 'question')} of each source "
                f"(--limit {self.limit})."
            )
        if by_own_limit := [
            f"{source.questions:,} of {source.readable:,} in {source.name}"
            for source in self.sources
            if source.is_limited and source.questions != self.limit
        ]:
            found.append(f"Limited build: not every question was taken ({some_of(by_own_limit)}).")
        if self.is_unfinished:
            found.append(f"Unfinished build: {counted(self.unanswered, 'call')} got no reply yet.")
        if self.is_stale:
            found.append(
                f"Unfinished build: {some_of(self.outdated)} did not follow a change upstream. "
                "Rows may come from an earlier build, with other sources, variables or a limit."
            )
        return found


def provenance(session: Session, table: str, *more_tables: str) -> Provenance:
    """A table that the runner did not build has no record, and so nothing upstream."""
    tables = [table, *more_tables]
    everything = session.warehouse.records()
    records = with_ancestors(everything, map(str.lower, tables))
    questions = records.get("stg_questions")
    variables = {name: value for each in records.values() for name, value in each.vars.items()}
    llms = (
        LlmUse(record.role or "", name, _public_model_name(session, model))
        for record in records.values()
        if record.rows
        for name, model in record.llms.items()
    )
    return Provenance(
        tables=tables,
        variables={name: _public(session, name, variables[name]) for name in sorted(variables)},
        llms=list(dict.fromkeys(llms)),
        sources=_sources(session, everything) if questions else [],
        embedding_model=_embedding_model(session) if "stg_kg_embeddings" in records else None,
        limit=questions.limit if questions else None,
        unanswered=sum(record.unanswered for record in records.values()),
        outdated=outdated(records),
        upstream=list(records),
    )


def source_formats(session: Session) -> dict[str, str]:
    if "base_question_rows" not in session.warehouse.records():
        return {}
    query = "select distinct source, format from base_question_rows"
    return dict(session.connection.execute(query).fetchall())


def some_of(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _public_model_name(session: Session, model: str) -> str:
    """A model in a local folder goes by the folder's name."""
    is_local = _LOCAL_PATH.match(model) or session.project.model_location(model) != model
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] if is_local else model


def _embedding_model(session: Session) -> str | None:
    [(model,)] = session.connection.execute("select min(model) from stg_kg_embeddings").fetchall()
    return _public_model_name(session, model) if model else None


def _sources(session: Session, records: Mapping[str, Built]) -> list[SourceUse]:
    formats, hubs, readable = source_formats(session), {}, {}
    statistics = with_ancestors(records, ["source_statistics"])
    if statistics and not outdated(statistics):
        rows = fetch(session.connection, "from source_statistics")
        hubs = {row["source"]: row.get("hub") for row in rows}
    questions = with_ancestors(records, ["stg_questions"])
    if "base_questions" in questions and not outdated(questions):
        readable = _question_counts(session, "base_questions")
    taken = dict.fromkeys(readable, 0) | _question_counts(session, "stg_questions")
    return [
        SourceUse(name, formats.get(name), split, n, readable.get((name, split)), hubs.get(name))
        for (name, split), n in taken.items()
    ]


def _question_counts(session: Session, table: str) -> dict[tuple[str, str], int]:
    query = f"select source, split, count(*) from {table} group by all order by all"
    return {(name, split): n for name, split, n in session.connection.execute(query).fetchall()}


def _public(session: Session, name: str, value: Any) -> Any:
    """A user's own variable may hold a key, a path or an address."""
    if isinstance(value, dict):
        return {key: _public(session, str(key), each) for key, each in value.items()}
    if isinstance(value, list):
        return [_public(session, name, each) for each in value]
    if not isinstance(value, str):
        return value
    llms = session.project.target.llms.values()
    is_key = any(value in llm.secrets for llm in llms)
    is_place = _LOCAL_PATH.match(value) or _ADDRESS.search(value)
    return _HIDDEN if is_key or is_place or _SECRET_NAME.search(name) else value
