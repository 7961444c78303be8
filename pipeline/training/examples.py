"""The examples of a table, read into memory so that the warehouse is free during training."""

from dataclasses import dataclass
from typing import Any

from pipeline.errors import PipelineError
from pipeline.hashing import digest
from pipeline.project import Project
from pipeline.publish.ordering import sorted_parts
from pipeline.publish.provenance import Provenance, provenance
from pipeline.publish.shapes import left_out_sentence, training_examples
from pipeline.reporter import Reporter
from pipeline.run.records import fetch
from pipeline.run.session import Session
from pipeline.training.settings import Settings


@dataclass(frozen=True)
class Examples:
    rows: list[dict[str, Any]]  # question_id, prompt, completion.
    left_out: dict[str, int]  # Rows by reason.
    origin: Provenance

    @property
    def fingerprint(self) -> str:
        return digest([digest(row["prompt"], row["completion"]) for row in self.rows])


def read_examples(project: Project, settings: Settings, reporter: Reporter) -> Examples:
    with Session(project, reporter) as session:
        shaped = training_examples(session, settings.data, settings.style)
        origin = provenance(session, settings.data)
        parts = sorted_parts(session, shaped.query)
        rows = [row for part in parts for row in fetch(session.connection, part)]
    for warning in origin.warnings:
        reporter.say(f"Warning: {warning}")
    left_out = left_out_sentence(shaped.left_out)
    if not rows:
        raise PipelineError(f"{settings.data} holds no example to train on. {left_out}")
    reporter.say(f"Examples in {settings.data}: {len(rows):,}. {left_out}")
    return Examples(rows, shaped.left_out, origin)
