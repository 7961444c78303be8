"""One entry of `sources` in profiles.yml."""

from difflib import SequenceMatcher
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from pipeline.yaml_files import Settings


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is no encoding. Write one such as cp1252 or utf-16") from None
    return name


Text = Annotated[str, Field(min_length=1)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Source(Settings):
    format: Text
    path: Text | Annotated[list[Text], Field(min_length=1)]  # Files or globs; in `hub`, if set.
    split: Text
    hub: str | None = Field(None, pattern=r"^[\w.-]+/[\w.-]+$")
    revision: Text | None = None
    sheet: Text | None = None
    json_path: Text | None = None
    encoding: Encoding | None = None
    # From the reader's name for a column to the file's.
    columns: dict[str, Text | list[Text]] = Field(default_factory=dict)
    ignore_columns: list[Text] = []
    answer_base: Literal[0, 1] | None = None  # The number that stands for the first option.
    where: Text | None = None
    only_ids: Text | None = None
    except_ids: Text | None = None
    limit: int | None = Field(None, ge=0)
    trace: bool = True

    @field_validator("split")
    @classmethod
    def _is_not_almost_train(cls, split: str) -> str:
        name = split.strip().lower()
        is_close = "train" in name or SequenceMatcher(None, name, "train").ratio() >= 0.75
        if is_close and split != "train":
            raise ValueError(
                f"'{split}' would be held out as a benchmark. Write `train` for training data, "
                "or a name such as `test` or `validation`"
            )
        return split

    @model_validator(mode="after")
    def _has_hub_for_revision(self) -> Self:
        if self.revision and not self.hub:
            raise ValueError("revision needs hub")
        return self

    @property
    def patterns(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path

    @property
    def named_columns(self) -> list[str]:
        groups = ([given] if isinstance(given, str) else given for given in self.columns.values())
        return [name for group in groups for name in group]
