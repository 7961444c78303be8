"""One entry of `llms` in profiles.yml."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from pipeline.yaml_files import Settings

OneOrMany = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
_SET_BY_THE_PIPELINE = (
    "model",
    "messages",
    "n",
    "stream",
    "max_tokens",
    "max_completion_tokens",
    "temperature",
)


class Price(Settings):
    """Dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)
    batch_factor: float = Field(0.5, ge=0)

    def dollars(
        self, input_tokens: float, output_tokens: float, cached: float = 0, is_batch: bool = False
    ) -> float:
        saving = 0 if self.cached_input is None else cached * (self.input - self.cached_input)
        full = (input_tokens * self.input + output_tokens * self.output - saving) / 1e6
        return full * self.batch_factor if is_batch else full


class Llm(Settings):
    model: str = Field(min_length=1)
    revision: str | None = None
    engine: Literal["openai", "transformers"] = "openai"
    temperature: float | None = Field(None, ge=0)
    extra_body: dict[str, Any] = {}
    # The rest cannot change a reply.
    base_url: OneOrMany = []
    api_key: SecretStr | None = None
    api_version: str | None = None
    headers: dict[str, SecretStr | None] = {}  # None: its variable is not set.
    address_varies: bool = False
    normal_finish_reasons: list[str | None] = []
    concurrency: int = Field(16, ge=1, le=4096)
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)
    timeout: float = Field(600, gt=0)
    max_attempts: int = Field(6, ge=1)
    batch: bool = False
    batch_poll_seconds: float = Field(30, gt=0)
    price: Price | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.engine == "transformers":
            if self.base_url or self.batch:
                raise ValueError("`engine: transformers` takes neither base_url nor batch")
            self.price = self.price or Price(input=0, output=0)
        elif not self.base_url:
            raise ValueError("set base_url, or `engine: transformers` to run the model in-process")
        for url in map(urlsplit, self.base_url):
            if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
                raise ValueError("base_url must look like http://HOST:PORT/v1")
            if "@" in url.netloc or url.query:
                raise ValueError(
                    "base_url takes no user name, password or query: use api_key or api_version"
                )
        if self.batch and len(self.base_url) > 1:
            raise ValueError("`batch: true` takes one base_url")
        if self.api_key:
            self.api_key = _sendable("api_key", self.api_key)
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                raise ValueError("headers: a name takes only letters, digits and hyphens")
            self.headers[name] = value and _sendable(f"headers.{name}", value)
        for name in _SET_BY_THE_PIPELINE:
            if name in self.extra_body:
                raise ValueError(f"extra_body cannot set '{name}': it has a setting or a variable")
        return self

    @property
    def fixes_temperature(self) -> bool:
        """Whether the profile overrides the stages' temperature; null means never send one."""
        return "temperature" in self.model_fields_set

    @property
    def key(self) -> str:
        """Never empty: the SDK would send $OPENAI_API_KEY to whatever server this is."""
        return (self.api_key and self.api_key.get_secret_value()) or "none"

    @property
    def all_headers(self) -> dict[str, str]:
        headers = {"authorization": f"Bearer {self.key}"}
        if self.api_version:
            headers["api-key"] = self.key
        own = {name.lower(): each.get_secret_value() for name, each in self.headers.items() if each}
        return {name.title(): value for name, value in (headers | own).items()}

    @cached_property
    def secrets(self) -> list[str]:
        """The key, and each header's value without a scheme such as `Bearer`."""
        values = (
            each.get_secret_value() for each in (self.api_key, *self.headers.values()) if each
        )
        return [re.sub(r"(?i)^(bearer|basic|token) +", "", value) for value in values]

    def result_settings(self) -> list[object]:
        """The settings that can change a reply."""
        temperature = [self.temperature] if self.fixes_temperature else []
        return [self.model, self.revision, temperature, self.extra_body]


def root_of(base_url: str) -> str:
    return base_url.rstrip("/").removesuffix("/chat/completions")


def _sendable(name: str, secret: SecretStr) -> SecretStr:
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError(f"{name} holds a character that cannot be sent in a header")
    return SecretStr(value)
