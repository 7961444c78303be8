"""The guard against paying again: a build abandons paid replies, and buys others in their place.

Nothing here needs a question, an LLM or a model to keep its name. A stage holds the replies that
it paid for or last asked for, and the journal's `holders` has the exceptions to the first.
"""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.llm import replies
from pipeline.llm.backlog import Backlog
from pipeline.llm.budget import costed_calls
from pipeline.llm.journal import Journal
from pipeline.llm.requests import PROBE, Request
from pipeline.reporter import counted, dollars

# What one build may pay for again without --yes.
MOST_CALLS = 1000
MOST_DOLLARS = 10


class _Hold(Enum):
    OWN = auto()
    RENAMED = auto()  # Its target or its model is gone, and may be this one under another name.
    OTHER_TARGET = auto()  # This stage's, in another target.
    NONE = auto()  # It was replaced, or is another stage's.


class _Paid(NamedTuple):
    key: str
    about: tuple[str | None, str]  # Its subject and variant.
    dollars: float


@dataclass
class Exchange:
    """What one stage's run changes in what it holds."""

    stage: str
    replaced: list[_Paid] = field(default_factory=list)
    taken_over: list[str] = field(default_factory=list)
    example: Request | None = None  # What replaces the first of `replaced`.


class Guard:
    def __init__(self, manifest: Manifest, journal: Journal) -> None:
        self._manifest = manifest
        self._project = manifest.project
        self._journal = journal
        self._replaced: list[_Paid] = []  # In the whole build.

    def exchange(self, model: Model, backlog: Backlog) -> Exchange:
        result = Exchange(model.name)
        batched = set().union(*self._journal.batches_holding(backlog.llm_of_key).values())
        due = [
            (key, about)
            for spool in backlog.spools.values()
            for key, about in zip(spool.offsets, spool.abouts, strict=True)
            if key not in batched
        ]
        key_about = {about: key for key, about in due if about[0]}
        abandoned = self._abandoned(model, backlog, key_about, result.taken_over)
        # One that is asked about anew is the likeliest to be replaced, and then the latest.
        abandoned.sort(key=lambda paid: paid.about in key_about)
        result.replaced = abandoned[::-1][: len(due)]
        if result.replaced:
            result.example = backlog.request(key_about.get(result.replaced[0].about, due[0][0]))
        return result

    def objection(self, exchange: Exchange) -> str | None:
        """Why the build needs --yes, if this stage takes it past a limit."""
        self._replaced += exchange.replaced
        count, cost = len(self._replaced), sum(paid.dollars for paid in self._replaced)
        if not exchange.example or (count <= MOST_CALLS and cost <= MOST_DOLLARS):
            return None
        [(old, revision, sample)] = self._journal.read(
            "select body, revision, sample from requests where request_key = ?",
            exchange.replaced[0].key,
        )
        new = exchange.example
        difference = _difference(
            json.loads(old) | {"revision": revision or None, "sample": sample},
            json.loads(new.body) | {"revision": new.revision or None, "sample": new.sample},
        )
        questions = len({paid.about[0] for paid in self._replaced} - {None})
        about = f" about {counted(questions, 'question')}" * bool(questions)
        return (
            f"With {exchange.stage}, this build abandons {counted(count, 'paid request')}"
            f"{about}{f' ({dollars(cost)})' * bool(cost)}, and pays again for as many. "
            f"For example, {difference}."
        )

    def settle(self, exchange: Exchange, answered: int) -> None:
        """So many of the replacements have arrived: what they replace is held no longer."""
        holders = [(key, exchange.stage) for key in exchange.taken_over]
        if changes := [*holders, *((paid.key, None) for paid in exchange.replaced[:answered])]:
            with self._journal.writing() as db:
                rows = ((self._project.target_name, *change) for change in changes)
                db.executemany("replace into holders values (?, ?, ?)", rows)

    def _abandoned(
        self, model: Model, backlog: Backlog, due: Container[object], taken_over: list[str]
    ) -> list[_Paid]:
        abandoned: dict[str, _Paid] = {}
        renewed: dict[object, int] = {}  # How many were abandoned before the latest such reply.
        used = {self._project.target.llms[name].model for name in backlog.spools}
        for paid, hold, llm_model in self._paid_for(model):
            if paid.key in backlog.kept_keys:
                renewed[paid.about] = len(abandoned)
                taken_over += [paid.key] * (hold is not _Hold.OWN)
            elif hold is _Hold.OTHER_TARGET and not (paid.about in due and llm_model in used):
                continue
            elif hold is not _Hold.NONE and paid.key not in backlog.llm_of_key:
                abandoned[paid.key] = paid
        return [
            paid
            for number, paid in enumerate(abandoned.values())
            if paid.about in due or not paid.about[0] or renewed.get(paid.about, 0) <= number
        ]

    def _paid_for(self, model: Model) -> Iterator[tuple[_Paid, _Hold, str]]:
        """The replies that are this stage's, or may be, each with the LLM's model."""
        project, models = self._project, self._manifest.models
        others = {*models, *self._manifest.disabled} - {model.name}
        other_roles = {each.role for each in models.values()} - {model.role}
        query = "select request_key, stage from holders where target = ?"
        holders = dict(self._journal.read(query, project.target_name))
        for key, target, stage, role, llm_model, subject, variant, *_, cost in costed_calls(
            project,
            self._journal,
            "request_key, target, stage, role, model, subject, variant",
            f"(status in {replies.ANSWERED} or (status = 'sent' and batch is not null)) "
            "and variant != ? and stage not in (select value from json_each(?))",
            *(PROBE, json.dumps([*others])),
        ):
            holder = holders.get(key, stage)
            if not holder or holder in others or (holder != model.name and role in other_roles):
                hold = _Hold.NONE
            elif key in holders or target == project.target_name:
                hold = _Hold.OWN if holder == model.name else _Hold.RENAMED
            else:
                hold = _Hold.OTHER_TARGET if target in project.target_names else _Hold.RENAMED
            yield _Paid(key, (subject, variant), cost or 0), hold, llm_model


def _difference(old: dict[str, object], new: dict[str, object]) -> str:
    for name in sorted(old.keys() | new.keys(), key=lambda each: each == "messages"):
        if old.get(name) == new.get(name):
            continue
        if name != "messages":
            return f"{name} changed from {old.get(name)} to {new.get(name)}"
        before, now = (json.dumps(each[name], ensure_ascii=False) + "\0" for each in (old, new))
        start = next(n for n, (a, b) in enumerate(zip(before, now, strict=False)) if a != b)
        shown = slice(max(0, start - 30), start + 50)
        return f'the prompt changed from "...{before[:-1][shown]}..." to "...{now[:-1][shown]}..."'
    return "the same request is sent again"
