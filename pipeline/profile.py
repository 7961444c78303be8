"""profiles.yml: the settings of one target."""

import os
import re
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from pipeline.errors import PipelineError, suggestion
from pipeline.inputs.graph_settings import Graph
from pipeline.inputs.question_settings import Source
from pipeline.llm.settings import Llm, OneOrMany
from pipeline.yaml_files import Settings, check, parse_mapping, read_text

FILE_NAME = "profiles.yml"
# These use `default` when they are not set. Any other role must be set.
DEFAULTED_ROLES = ("default", "extract", "link", "prune", "generate", "verify", "judge", "trace")


class Embedding(Settings):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"


class Target(Settings):
    path: str
    max_cost: float | None = Field(None, ge=0)
    memory_limit: str = Field("2GB", pattern=r"^\d+(\.\d+)? ?[KMGT]i?B$")
    threads: int | None = Field(None, ge=1)
    slice_size: int = Field(10_000, ge=1)
    lock_timeout: float = Field(300, ge=0)
    graph: Graph | None = None
    embedding: Embedding = Field(default_factory=Embedding)
    llms: dict[str, Llm] = {}
    roles: dict[str, OneOrMany] = {}
    prompts: str | None = None
    sources: dict[str, Source] = {}
    vars: dict[str, Any] = {}

    @model_validator(mode="after")
    def _names_its_llms(self) -> Self:
        for role, names in self.roles.items():
            for name in names:
                if name not in self.llms:
                    hint = suggestion(name, self.llms).removesuffix(".")
                    raise ValueError(f"roles.{role}: '{name}' is not in llms.{hint}".rstrip("."))
            if len(set(names)) < len(names):
                raise ValueError(f"roles.{role}: an LLM is listed twice")
        for (first, one), (second, other) in combinations(self.llms.items(), 2):
            if one.result_settings() == other.result_settings():
                raise ValueError(shared_replies(first, second))
        return self

    @property
    def thread_count(self) -> int:
        """Each of DuckDB's threads needs about a gigabyte for large joins."""
        amount, unit = re.findall(r"[\d.]+|[KMGT]", self.memory_limit)
        gigabytes = float(amount) * 1000 ** ("KMGT".index(unit) - 2)
        return self.threads or max(1, min(os.cpu_count() or 1, int(gigabytes)))

    def llms_for(self, role: str) -> list[str]:
        fallback = self.roles.get("default", []) if role in DEFAULTED_ROLES else []
        return self.roles.get(role) or fallback

    def llms_of(self, roles: Iterable[str | None]) -> list[str]:
        return sorted({name for role in roles if role for name in self.llms_for(role)})


class _Profile(Settings):
    target: str | None = None
    outputs: dict[str, Any] = Field(min_length=1)


def shared_replies(first: str, second: str) -> str:
    return (
        f"llms '{first}' and '{second}' have the same model and parameters, so they would share "
        "replies. If their weights differ, give each its own `revision`; if not, keep one entry"
    )


class UnsetVariable(PipelineError):
    pass


def env_var(name: str, default: object = None) -> str:
    if name not in os.environ and default is None:
        raise UnsetVariable(f"the environment variable {name} is not set")
    return os.environ.get(name, str(default))


def load_target(root: Path, name: str | None) -> tuple[str, Target, dict[str, str], list[str]]:
    """The target's name and settings, why any of its LLMs lacks its key, and all targets' names."""
    path = root / FILE_NAME
    if not path.is_file():
        raise PipelineError(
            f"There is no {FILE_NAME} in {root}. Run `pipeline init`, or pass --project-dir."
        )
    document = parse_mapping(read_text(path, FILE_NAME), FILE_NAME)
    if "medreason" not in document:
        raise PipelineError(f"{FILE_NAME}: the top-level key `medreason` is missing.")
    profile = check(_Profile, document["medreason"], f"{FILE_NAME}, medreason")
    unset: dict[str, str] = {}
    name = name or _render(profile.target, ("target",), unset)
    if name is None and len(profile.outputs) == 1:
        (name,) = profile.outputs
    if name not in profile.outputs:
        cause = f"there is no target '{name}'" if name else "set `target`, or pass --target"
        raise PipelineError(f"{FILE_NAME}: {cause}.{suggestion(name or '', profile.outputs)}")
    values = _render(profile.outputs[name], (), unset)
    return name, check(Target, values, f"{FILE_NAME}, target '{name}'"), unset, [*profile.outputs]


def _render(value: Any, place: tuple[str, ...], unset_keys: dict[str, str]) -> Any:
    """Fill in `env_var` value by value, so that what it returns is never read as YAML."""
    if isinstance(value, dict):
        return {key: _render(each, (*place, str(key)), unset_keys) for key, each in value.items()}
    if isinstance(value, list):
        return [_render(each, place, unset_keys) for each in value]
    if not (isinstance(value, str) and re.search(r"\{\{.*env_var", value)):
        return value

    import jinja2

    where = f"{FILE_NAME}: {'.'.join(place)}"
    try:
        return jinja2.Template(value, undefined=jinja2.StrictUndefined).render(env_var=env_var)
    except UnsetVariable as error:
        if place[0] != "llms" or place[2:3] not in (("api_key",), ("headers",)):
            raise PipelineError(f"{where}: {error}.") from None
        unset_keys[place[1]] = f"{where}: {error}."  # Only a build that calls needs the key.
        return None
    except (jinja2.TemplateError, TypeError) as error:
        raise PipelineError(f"{where}: {error}.") from None
