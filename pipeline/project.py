"""A user's folder with one of its targets, laid over the built-in project."""

import glob
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pipeline.profile import Target, load_target

PACKAGE = Path(__file__).resolve().parent
# A wheel carries models and macros inside the package; a checkout has them beside it.
BUILTIN = PACKAGE / "builtin" if (PACKAGE / "builtin").is_dir() else PACKAGE.parent
BUILTIN_LABEL = "built-in "


@dataclass
class Project:
    root: Path
    target_name: str
    target: Target
    unset_keys: dict[str, str] = field(default_factory=dict)
    target_names: list[str] = field(default_factory=list)
    vars: dict[str, Any] = field(default_factory=dict)  # From the command line.
    limit: int | None = None

    @classmethod
    def load(
        cls,
        root: Path,
        target: str | None = None,
        vars: dict[str, Any] | None = None,
        limit: int | None = None,
        max_cost: float | None = None,
    ) -> Self:
        root = root.resolve()
        project = cls(root, *load_target(root, target), vars or {}, limit)
        if max_cost is not None:
            project.target.max_cost = max_cost
        return project

    def path(self, relative: str) -> Path:
        return self.root / Path(relative).expanduser()

    def matching(self, pattern: str) -> list[Path]:
        """The files that a path or a glob names, in order."""
        if self.path(pattern).is_file():
            return [self.path(pattern)]
        names = glob.glob(str(Path(pattern).expanduser()), root_dir=self.root, recursive=True)  # noqa: PTH207
        return sorted(path for name in names if (path := self.root / name).is_file())

    def source_files(self, pattern: str) -> list[Path]:
        """As `matching`, without the `~$` lock file that Excel keeps beside an open workbook."""
        return [path for path in self.matching(pattern) if not path.name.startswith("~$")]

    def model_location(self, name: str) -> str:
        """A model's folder, if the name is one; else the name, for the Hub."""
        return str(self.path(name)) if os.path.isdir(self.path(name)) else name  # noqa: PTH112

    @property
    def warehouse_path(self) -> Path:
        return self.path(self.target.path)

    @property
    def journal_path(self) -> Path:
        return self.root / "journal" / "journal.sqlite"

    @property
    def cache_dir(self) -> Path:
        """Downloads and embeddings, shared by all of a user's projects."""
        from platformdirs import user_cache_path

        return Path(os.environ.get("PIPELINE_CACHE_DIR") or user_cache_path("medreason-pipeline"))

    def layers(self, folder: str, *patterns: str) -> list[list[Path]]:
        """The built-in files of a folder, then the user's, which take precedence."""
        builtin = (PACKAGE.parent if folder == "udfs" else BUILTIN) / folder
        return [
            sorted(
                path
                for pattern in patterns
                for path in base.rglob(pattern)
                if not any(part.startswith(".") for part in path.relative_to(base).parts)
            )
            for base in dict.fromkeys([builtin, self.root / folder])
        ]

    def label(self, path: Path) -> str:
        """How messages name a file."""
        bases = [base for base in (self.root, BUILTIN, PACKAGE.parent) if path.is_relative_to(base)]
        if not bases:
            return str(path)
        base = max(bases, key=lambda each: len(each.parts))
        return ("" if base == self.root else BUILTIN_LABEL) + path.relative_to(base).as_posix()
