"""A compiled model."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from pipeline.compile.data_tests import DataTest
from pipeline.compile.templates import Rendered
from pipeline.llm.settings import OneOrMany
from pipeline.udf_catalog import UdfEntry
from pipeline.yaml_files import Settings


class Guess(Settings):
    """What an LLM model is expected to use, until a run has measured it."""

    calls: float = Field(1, ge=0)  # Per question.
    input_tokens: float = Field(1000, ge=0)  # Per call.
    output_tokens: float = Field(500, ge=0)


class Config(Settings):
    enabled: bool = True
    materialized: Literal["table", "view"] = "table"
    per: str | None = None  # A column: the rows with one value of it depend on no others.
    tags: OneOrMany = []
    notice: str | None = None  # Printed when the table has rows.
    announce: str | None = None  # A column: a build prints the values that it newly holds.
    row_name: str | None = None  # `plan` gives the dollars for one of these.
    needs_llm: bool = True  # False: its role may be unset, as long as it makes no call.
    settings: dict[str, str] = {}  # DuckDB's, while the model's query runs.
    guess: Guess | None = None


@dataclass
class Model:
    name: str
    where: str
    folder: str  # Under models/.
    query: Rendered
    config: Config
    udfs: list[UdfEntry]
    role: str | None  # Of its `llm` call.
    description: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    tests: list[DataTest] = field(default_factory=list)
    # The models whose rows it reads, and those that must only be built first.
    parents: set[str] = field(default_factory=set)
    after: set[str] = field(default_factory=set)

    @property
    def udf_reads(self) -> set[str]:
        return {name for udf in self.udfs for name in udf.reads}

    @property
    def reads_journal(self) -> bool:
        return any(group == "journal" for group, _ in self.query.sources)
