"""Datasets on the Hugging Face Hub, held at the commit that the project first saw."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.errors import PipelineError, suggestion

if TYPE_CHECKING:
    from huggingface_hub import HfApi

    from pipeline.project import Project

LOCK_FILE = "hub.lock.json"


@dataclass(frozen=True)
class Snapshot:
    repository: str
    commit: str
    files: list[str]


def pin(project: Project, repository: str, revision: str | None, patterns: list[str]) -> Snapshot:
    """The files that the patterns name. The Hub is asked only about what the lock file lacks."""
    key = f"{repository}@{revision or 'main'}"
    lock_path = project.root / LOCK_FILE
    lock = _read_lock(lock_path)
    entry = lock.get(key, {"commit": revision, "files": {}})
    if new_patterns := [pattern for pattern in patterns if pattern not in entry["files"]]:
        with _hub(repository) as api:
            info = api.dataset_info(repository, revision=entry["commit"], timeout=30)
        names = sorted(sibling.rfilename for sibling in info.siblings or [])
        for pattern in new_patterns:
            entry["files"][pattern] = [name for name in names if fnmatchcase(name, pattern)]
            if not entry["files"][pattern]:
                raise PipelineError(f"{key} has no file {pattern}.{suggestion(pattern, names)}")
        lock[key] = entry = entry | {"commit": info.sha}
        draft = lock_path.with_suffix(f".{os.getpid()}.tmp")
        draft.write_text(json.dumps(lock, indent=2, sort_keys=True) + "\n", encoding="utf-8")
        draft.replace(lock_path)
    files = dict.fromkeys(name for pattern in patterns for name in entry["files"][pattern])
    return Snapshot(repository, entry["commit"], list(files))


def download(project: Project, snapshot: Snapshot, name: str) -> Path:
    """A file in the cache. Asked for by commit, a cached file costs no request."""
    with _hub(snapshot.repository) as api:
        return Path(
            api.hf_hub_download(
                snapshot.repository,
                name,
                repo_type="dataset",
                revision=snapshot.commit,
                cache_dir=project.cache_dir / "hub",
            )
        )


def _read_lock(path: Path) -> dict[str, Any]:
    try:
        lock: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
        if all(entry["commit"] and isinstance(entry["files"], dict) for entry in lock.values()):
            return lock
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise PipelineError(f"{LOCK_FILE} is damaged. Restore it, or delete it to pin anew.")


@contextmanager
def _hub(repository: str) -> Iterator[HfApi]:
    from httpx2 import HTTPError
    from huggingface_hub import HfApi, errors

    from pipeline import network

    if endpoint := os.environ.get("HF_ENDPOINT"):
        network.exempt_from_proxy(endpoint)
    try:
        yield HfApi(endpoint=endpoint)
    except errors.GatedRepoError:
        raise PipelineError(
            f"{repository} is gated. Accept its terms on the Hub, then run `hf auth login` "
            "or set HF_TOKEN."
        ) from None
    except errors.RepositoryNotFoundError:
        raise PipelineError(
            f"the Hub has no dataset {repository}. If it is private, run `hf auth login`."
        ) from None
    except errors.RevisionNotFoundError:
        raise PipelineError(
            f"{repository} has no such revision. Check `revision` and {LOCK_FILE}."
        ) from None
    except (HTTPError, OSError, ValueError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise PipelineError(
            f"could not get {repository} from the Hub: {cause}. Try again, or remove `hub` and "
            "set `path` to a local copy."
        ) from None
