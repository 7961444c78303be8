"""`graph` in profiles.yml."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pipeline.inputs.question_settings import Encoding
from pipeline.yaml_files import Settings


class Graph(Settings):
    name: Literal["primekg"] | None = None
    path: str | None = None
    nodes: str | None = None
    edges: str | None = None
    url: str | None = None
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    columns: dict[str, str] = {}
    encoding: Encoding | None = None
    synonyms: str | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        origins = [self.name or self.url, self.path, self.nodes or self.edges]
        if sum(map(bool, origins)) != 1 or bool(self.nodes) != bool(self.edges):
            raise ValueError("give one of: name, url, path, or nodes with edges")
        if self.url and not (self.name or self.sha256):
            raise ValueError("url needs sha256")
        return self
