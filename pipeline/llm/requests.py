"""A request, and the key that its reply is kept under."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.hashing import content_digest, file_stamp
from pipeline.llm.replies import load_object
from pipeline.llm.settings import Llm
from pipeline.project import Project

# Changing how a key is made orphans every paid reply: tests pin it.
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode
PROBE = "probe"  # The variant and the revision of a harmless prompt.
SCHEMA_NAME = "pipeline_reply"
_TEMPLATE_TOKENS = 64  # What a server's chat template may add.
_MODEL_FILES = (".json", ".safetensors", ".bin", ".gguf", ".jinja", ".model", ".txt")


class Request(NamedTuple):
    key: str
    llm: str
    body: bytes
    max_tokens: int
    subject: str | None  # The question that it is about.
    variant: str  # Tells apart several requests about one subject.
    revision: str = ""
    sample: int = 0

    @property
    def input_bound(self) -> int:
        """No tokenizer makes more tokens than there are bytes."""
        return len(self.body) + _TEMPLATE_TOKENS

    @property
    def input_guess(self) -> int:
        return len(self.body) // 4

    @property
    def has_system_turn(self) -> bool:
        return b'"role":"system"' in self.body

    @property
    def has_schema(self) -> bool:
        return f'"name":"{SCHEMA_NAME}"'.encode() in self.body


def request_body(
    llm: Llm,
    messages: list[dict[str, str]],
    max_tokens: int,
    temperature: float | None,
    sample: int,
    response_format: dict[str, Any] | None = None,
) -> bytes:
    body: dict[str, Any] = {"model": llm.model, "messages": messages, "max_tokens": max_tokens}
    temperature = llm.temperature if llm.fixes_temperature else temperature
    if temperature is not None:
        body["temperature"] = float(temperature)
    body |= llm.extra_body
    if response_format:
        body["response_format"] = response_format
    if isinstance(body.get("seed"), int):
        body["seed"] += sample  # Else every sample would be the same one.
    return _canonical(body).encode()


def request_key(body: bytes, revision: str, sample: int) -> str:
    return hashlib.sha256(f"{sample}\0{revision}\0".encode() + body).hexdigest()[:32]


def probe_for(request: Request) -> Request:
    """A harmless prompt with the same settings. If it is answered, they are not at fault."""
    messages = [{"role": "user", "content": "Reply with the word OK."}]
    if request.has_system_turn:
        messages.insert(0, {"role": "system", "content": "Be brief."})
    body = _canonical(json.loads(request.body) | {"messages": messages}).encode()
    key = request_key(body, PROBE, 0)
    return Request(key, request.llm, body, request.max_tokens, None, PROBE, PROBE)


def llm_identity(project: Project, name: str) -> list[object]:
    llm = project.target.llms[name]
    return [*llm.result_settings(), revision_of(project, name), llm.normal_finish_reasons]


def revision_of(project: Project, name: str) -> str:
    """The profile's `revision`, and the weights' digest if `model` is a checkpoint's folder."""
    llm = project.target.llms[name]
    files = _checkpoint_files(project.path(llm.model))
    if adapter := next((file for file in files if file.name == "adapter_config.json"), None):
        base = load_object(adapter.read_bytes()).get("base_model_name_or_path")
        files += _checkpoint_files(project.path(str(base)))
    return (llm.revision or "") + (f"@{_weights_digest(files, project.cache_dir)}" if files else "")


def _checkpoint_files(folder: Path) -> list[Path]:
    if not any(os.path.isfile(folder / each) for each in ("config.json", "adapter_config.json")):  # noqa: PTH113
        return []
    return sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES)


def _weights_digest(files: list[Path], cache_dir: Path) -> str:
    note = cache_dir / "weights" / file_stamp(files)
    if not (note.is_file() and note.stat().st_size):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(content_digest(files))
    return note.read_text()
