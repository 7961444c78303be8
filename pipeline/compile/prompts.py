"""Prompts: plain text files that compile to a SQL list of chat messages.

Values are joined in by SQL, so nothing in a question or a reply is ever read as a template.
"""

import re
from pathlib import Path

from pipeline.errors import PipelineError, suggestion
from pipeline.profile import FILE_NAME
from pipeline.project import Project
from pipeline.sql import literal
from pipeline.yaml_files import read_text

_TURN = re.compile(r"^\[(system|user|assistant)\][ \t]*$", re.MULTILINE)
_JINJA_TAG = re.compile(r"\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{\{\s*(.*?)\s*\}\}")


class Prompts:
    def __init__(self, project: Project) -> None:
        self._project = project
        layers = project.layers("macros", "*.txt")
        self._paths = {path.stem: path for layer in layers for path in layer}
        if project.target.prompts:
            self._paths |= self._own_prompts(project.path(project.target.prompts))

    def _own_prompts(self, folder: Path) -> dict[str, Path]:
        """The target's own, each of which replaces the one of its name."""
        where, paths = f"{FILE_NAME}: prompts", {path.stem: path for path in folder.glob("*.txt")}
        if folder.resolve().is_relative_to(self._project.root / "macros"):
            raise PipelineError(f"{where}: every target reads macros/. Move the folder out of it.")
        if not paths:
            raise PipelineError(f"{where}: there is no .txt file in {folder}.")
        for name in sorted(paths.keys() - self._paths.keys()):
            hint = suggestion(name, self._paths)
            raise PipelineError(f"{where}: {name}.txt replaces no prompt.{hint}")
        return paths

    def __call__(self, name: str, /, **values: str) -> str:
        """`values` gives the SQL expression for each placeholder."""
        if name not in self._paths:
            raise PipelineError(f"there is no prompt '{name}'.{suggestion(name, self._paths)}")
        where = self._project.label(self._paths[name])
        text = read_text(self._paths[name], where)
        if tag := _JINJA_TAG.search(text):
            line = text.count("\n", 0, tag.start()) + 1
            raise PipelineError(
                f"{where}, line {line}: a prompt takes only {{{{ placeholders }}}}, and the model "
                f"would be sent this `{tag[0][:2]}` tag as text. Put the logic in the SQL model."
            )
        used = _PLACEHOLDER.findall(text)
        for placeholder in used:
            if placeholder not in values:
                hint = suggestion(placeholder, values)
                raise PipelineError(f"{where}: there is no placeholder '{placeholder}'.{hint}")
        unused = [each for each in values if each not in used]
        mistyped = [each for each in unused if f"{{{each}}}" in text]
        if missing := mistyped or (unused if not used else []):
            raise PipelineError(f"{where}: write the placeholder as {{{{ {missing[0]} }}}}.")

        untitled, *rest = _TURN.split(text)
        turns = list(zip(rest[::2], rest[1::2], strict=True))
        if untitled.strip():
            turns.insert(0, ("system" if turns else "user", untitled))
        if not turns or turns[-1][0] != "user":
            raise PipelineError(f"{where}: a prompt must end with a [user] turn.")
        messages = (
            f"{{'role': '{role}', 'content': {_joined(body.strip(), values)}}}"
            for role, body in turns
        )
        return f"[{', '.join(messages)}]"


def _joined(text: str, values: dict[str, str]) -> str:
    parts = _PLACEHOLDER.split(text)
    return " || ".join(
        f"({values[part]})" if index % 2 else literal(part) for index, part in enumerate(parts)
    )
