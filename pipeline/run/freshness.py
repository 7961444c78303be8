"""Fingerprints: whether a table is still what its model would give, and if not, why."""

import re
from collections.abc import Mapping
from functools import cache

from pipeline import sql
from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.hashing import content_digest, digest, file_stamp
from pipeline.llm.requests import llm_identity
from pipeline.project import PACKAGE
from pipeline.run.session import Session

_DATA_FILE = re.compile(r"[^\n]{1,500}\.(csv|tsv|tab|txt|jsonl?|ndjson|parquet)(\.gz|\.zst)?")
_REPLY_CODE = [f"llm/{name}.py" for name in ("replies", "thinking", "usage", "schemas")]
_READ_CALL = re.compile(r"\b(?:read_\w+|glob)\s*\(\s*\[?((?:\s*'[^']*'\s*,?)+)", re.IGNORECASE)


def _data_files(statement: str) -> set[str]:
    """The paths and globs that a query reads without `source`."""
    read = (text for call in _READ_CALL.findall(statement) for text in sql.strings(call))
    return {*read, *filter(_DATA_FILE.fullmatch, sql.strings(statement))}


@cache
def _code(*patterns: str) -> str:
    return content_digest(path for pattern in patterns for path in sorted(PACKAGE.glob(pattern)))


class Freshness:
    def __init__(self, manifest: Manifest, session: Session, retry_refused: bool = False) -> None:
        self._manifest = manifest
        self._session = session
        self.retry_refused = retry_refused
        self.records = session.warehouse.records()

    def fingerprint(self, model: Model) -> dict[str, str]:
        """Each thing that the table depends on, named for `plan`, with its digest."""
        project = self._session.project
        query, config = model.query, model.config
        parts = {"its SQL": digest(query.sql, query.keyed_by, config.materialized, config.per)}
        for group, name in sorted(model.query.sources):
            with self._session.blaming(model.where):
                stamp = self._session.input(group, name).stamp()
            parts[f"the source {group}.{name}"] = digest(stamp, _code("inputs/*.py"))
        for text in sorted(_data_files(model.query.sql)):
            parts[f"the file {text}"] = file_stamp(project.matching(text))
        for udf in model.udfs:
            settings = project.target.model_dump(include=set(udf.settings))
            code = self._manifest.udfs.code_digest(udf.path)
            parts[f"the UDF {udf.name}"] = digest(code, settings, self._folders(settings))
        if model.role:
            llms = {
                name: llm_identity(project, name) for name in project.target.llms_for(model.role)
            }
            parts["its LLM"] = digest(llms, _code(*_REPLY_CODE))
        return parts | self._versions(model.parents)

    def checks(self, model: Model) -> str:
        tests = [(test.query.sql, test.is_warning) for test in model.tests]
        others = {name for test in model.tests for name in test.query.refs} - {model.name}
        glossary = self._manifest.properties.glossary
        return digest(tests, self._versions(others), model.description, model.columns, glossary)

    def reason(self, model: Model, fingerprint: Mapping[str, str]) -> str | None:
        """Why the model must run; None if its table is fresh."""
        record = self.records.get(model.name)
        if not record:
            return "not built yet"
        for part in {**fingerprint, **record.fingerprint}:
            if record.fingerprint.get(part) != fingerprint.get(part):
                return f"{part} changed"
        if record.unanswered:
            return "it has unanswered calls"
        if record.refused and self.retry_refused:
            return "it has refused calls"
        return None

    def stale(self, models: list[Model], is_forced: bool = False) -> dict[str, str]:
        """The models that a build would run, each with its reason."""
        reasons: dict[str, str] = {}
        for model in models:
            reason = "--full-refresh" if is_forced else self.reason(model, self.fingerprint(model))
            earlier = model.parents | (model.after if model.reads_journal else set())
            if not reason and (waiting := sorted(earlier & reasons.keys())):
                reason = f"{waiting[0]} will change"
            if reason:
                reasons[model.name] = reason
        return reasons

    def _versions(self, names: set[str]) -> dict[str, str]:
        return {
            name: self.records[name].version if name in self.records else ""
            for name in sorted(names)
        }

    def _folders(self, settings: Mapping[str, object]) -> list[str]:
        """A setting that names a model's folder changes with the files in it."""
        names = [each.get("model") for each in settings.values() if isinstance(each, dict)]
        return [file_stamp(self._session.project.matching(f"{name}/**")) for name in names if name]
