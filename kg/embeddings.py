"""Embeddings of texts. Those of a graph's names and of questions are computed once and kept."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from kg import encoder
from kg.encoder import EmbeddingError, Vectors

__all__ = ["Embedder", "EmbeddingError", "Vectors", "digest"]

NAMES_PER_PART = 2048

OnProgress = Callable[[int, int], None]


def digest(*values: object) -> str:
    """A short, stable hash of JSON values."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


class Embedder:
    """A sentence-transformers model, named by its Hub name or its folder."""

    def __init__(self, model: str, cache_dir: Path) -> None:
        self.model = model
        self._folder = Path(cache_dir) / "embeddings"

    @cached_property
    def identity(self) -> str:
        """The Hub name, or a hash of a local model's files that survives moving them."""
        model_folder = Path(self.model)
        if not model_folder.is_dir():
            return self.model
        entries = sorted(entry.relative_to(model_folder) for entry in model_folder.rglob("*"))
        files = {
            entry.as_posix(): model_folder / entry
            for entry in entries
            if (model_folder / entry).is_file() and not any(part[0] == "." for part in entry.parts)
        }
        # Weights take seconds to hash, so the hash is kept until a file's size or time changes.
        stats = [(str(file.resolve()), file.stat()) for file in files.values()]
        stamp = digest(list(files), [(path, s.st_size, s.st_ctime_ns) for path, s in stats])
        note = self._folder / f"{stamp}.identity"
        if not note.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(note.with_suffix(".lock")), _atomically(note) as draft:
                draft.write_text(digest({name: _file_hash(file) for name, file in files.items()}))
        return f"local:{note.read_text()}"

    def encode(self, texts: Sequence[str], is_exact: bool = False) -> Vectors:
        """One float32 unit vector per text. Repeated texts are encoded once."""
        if not len(texts):
            return np.empty((0, 0), np.float32)
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        # The tokenizer rejects lone surrogates, which an LLM's JSON can hold.
        valid = [text.encode(errors="replace").decode() for text in rows]
        vectors = encoder.encode(self.model, self.identity, valid, is_exact)
        return vectors[[rows[text] for text in texts]]

    def text_vectors(self, texts: Sequence[str], is_exact: bool = False) -> Vectors:
        """As `encode`, but each text's vector is kept, so only new texts need the model."""
        keys = {text: digest(text) for text in sorted(set(texts))}
        kind = np.float32 if is_exact else np.float16
        self._folder.mkdir(parents=True, exist_ok=True)
        file = self._folder / f"{digest(self.identity, is_exact)}.sqlite"
        with closing(sqlite3.connect(file, timeout=60)) as kept, kept:
            kept.execute("create table if not exists vectors (key text primary key, vector blob)")
            lookup = "select key, vector from vectors where key in (select value from json_each(?))"
            found = dict(kept.execute(lookup, [json.dumps([*keys.values()])]))
            new = [text for text, key in keys.items() if key not in found]
            vectors = self.encode(new, is_exact).astype(kind)
            rows = {keys[text]: each.tobytes() for text, each in zip(new, vectors, strict=True)}
            kept.executemany("insert or ignore into vectors values (?, ?)", rows.items())
        found |= rows
        return np.array([np.frombuffer(found[keys[text]], kind) for text in texts], np.float32)

    def node_vectors(self, names: Sequence[str]) -> Vectors:
        """One vector per name, from the cache if it is there, whatever the order of the names."""
        distinct, stored = self.store_names(names)
        rows = {name: row for row, name in enumerate(distinct)}
        return stored[[rows[name] for name in names]].astype(np.float32)

    def store_names(
        self, names: Sequence[str], on_progress: OnProgress | None = None
    ) -> tuple[list[str], np.ndarray]:
        """The distinct names, and their vectors as the cache holds them.

        `on_progress(done, total)` counts distinct names, and is not called on a cache hit.
        """
        if not len(names):
            return [], self.encode([])
        distinct = sorted(sorted(set(names)), key=len)
        file = self._folder / f"{digest(self.identity, distinct)}.npy"
        stored = _read(file, len(distinct))
        if stored is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(file.with_suffix(".lock")):
                stored = _read(file, len(distinct))  # Another process may have just written it.
                if stored is None:
                    stored = self._encode_in_parts(distinct, file, on_progress)
        return distinct, stored

    def _encode_in_parts(
        self, names: list[str], file: Path, on_progress: OnProgress | None
    ) -> np.ndarray:
        """Write `file`. Each part is saved as it is done, so a killed run loses one at most."""
        parts_folder = file.with_suffix(".parts")
        parts_folder.mkdir(exist_ok=True)
        report = on_progress or (lambda done, total: None)
        report(0, len(names))
        parts = []
        for start in range(0, len(names), NAMES_PER_PART):
            part_names = names[start : start + NAMES_PER_PART]
            part_file = parts_folder / f"{start}.npy"
            part = _read(part_file, len(part_names))
            if part is None:
                part = self.encode(part_names).astype(np.float16)
                _write(part_file, part)
            parts.append(np.array(part))
            report(start + len(part_names), len(names))
        vectors = np.concatenate(parts)
        _write(file, vectors)
        shutil.rmtree(parts_folder, ignore_errors=True)
        return vectors


def _file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read(file: Path, row_count: int) -> np.ndarray | None:
    """The saved vectors, or None when the file is missing or damaged."""
    try:
        vectors: np.ndarray = np.load(file, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return None
    return vectors if len(vectors) == row_count else None


def _write(file: Path, vectors: np.ndarray) -> None:
    with _atomically(file) as draft, draft.open("wb") as stream:
        np.save(stream, vectors)


@contextmanager
def _atomically(file: Path) -> Iterator[Path]:
    """A draft that becomes `file` once it is whole. The caller holds the file's lock."""
    draft = file.with_suffix(".draft")
    yield draft
    draft.replace(file)
