"""Checking every model that will run against empty tables, before anything is spent."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from pipeline import sql
from pipeline.compile.manifest import Manifest
from pipeline.compile.model import Model
from pipeline.errors import PipelineError, suggestion
from pipeline.profile import DEFAULTED_ROLES, FILE_NAME
from pipeline.run.checks import described_columns
from pipeline.run.distinct_keys import keyed_work
from pipeline.run.session import Session

_ONE_REPLY = "with `per`, select llm(...) whole, as reply, and no other column of that name."


def preflight(
    manifest: Manifest, session: Session, models: list[Model], built: Collection[str]
) -> None:
    """Temporary tables hide the real ones of the same name while this runs."""
    available = {*built}
    session.is_dry = True
    for model in models:
        if missing := sorted(model.parents - available):
            raise PipelineError(
                f"{model.name} reads {missing[0]}, which is not built. "
                f"Select +{model.name} to build what it needs."
            )
        _check_role(manifest, model)
        with session.blaming(model.where), session.configured(model.config.settings):
            _check_shape(manifest, session, model)
            session.provide(model.query)
            if model.query.keyed_by:
                keyed_work(session, model, {}, None)
            table = sql.identifier(model.name)
            session.connection.execute(
                f"create temp table {table} as from {sql.subquery(model.query.sql)} limit 0"
            )
            _check_keys(session, model)
        available.add(model.name)
        described_columns(session, model)
        for test in (test for test in model.tests if test.query.refs <= available):
            with session.blaming(f"{test.where}, test {test.name}"):
                session.provide(test.query)
                session.connection.sql(f"from {sql.subquery(test.query.sql)}")
    session.is_dry = False
    for model in models:
        session.connection.execute(f"drop table temp.{sql.identifier(model.name)}")


def _check_keys(session: Session, model: Model) -> None:
    """Rows that a later build keeps are found again by these columns."""
    names = model.query.keyed_by[1] if model.query.keyed_by else []
    if model.config.per:
        names = [model.config.per]
    if not names:
        return
    # DuckDB numbers a repeated name in a table, but not in a query's own result.
    columns = [name.lower() for name in session.connection.sql(model.query.sql).columns]
    for name in (name for name in names if name.lower() not in columns):
        raise PipelineError(f"{model.where}: it needs a column '{name}'.")
    if model.config.per and model.role and columns.count("reply") != 1:
        raise PipelineError(f"{model.where}: {_ONE_REPLY}")


def _check_role(manifest: Manifest, model: Model) -> None:
    target = manifest.project.target
    if model.role and model.role not in (known := {*DEFAULTED_ROLES, *target.roles}):
        raise PipelineError(
            f"{model.where}: the role '{model.role}' is not defined. Set roles.{model.role} in "
            f"{FILE_NAME}, or use another.{suggestion(model.role, known)}"
        )
    if model.role and model.config.needs_llm and not target.llms_for(model.role):
        hint = suggestion("", target.llms) if target.llms else " Add one under `llms`."
        raise PipelineError(
            f"{FILE_NAME}: {model.name} needs an LLM. "
            f"Set roles.default or roles.{model.role}.{hint}"
        )


def _check_shape(manifest: Manifest, session: Session, model: Model) -> None:
    if len(session.connection.extract_statements(model.query.sql)) != 1:
        raise PipelineError(f"{model.where}: a model is one SELECT statement.")
    serialize = f"select json_serialize_sql({sql.literal(model.query.sql)})"
    [(text,)] = session.connection.execute(serialize).fetchall()
    tree = json.loads(text)
    if tree["error"]:
        raise PipelineError(f"{model.where}: a model is one SELECT statement.")
    nodes = list(_nodes(tree))
    steps = {
        step["key"].lower() for node in nodes for step in node.get("cte_map", {}).get("map", [])
    }
    for node in (node for node in nodes if node.get("type") == "BASE_TABLE"):
        name = node["table_name"].lower()
        if name in manifest.models and name not in model.query.refs | steps:
            raise PipelineError(f"{model.where}: read {name} as {{{{ ref('{name}') }}}}.")
    if model.role:
        outermost = tree["statements"][0]["node"]
        selected = _nodes(outermost.get("select_list"))
        call = next((node for node in selected if node.get("function_name") == "llm"), None)
        is_limited = any("LIMIT" in modifier["type"] for modifier in outermost["modifiers"])
        if is_limited or not call:
            raise PipelineError(
                f"{model.where}: llm() belongs among the columns of the outermost SELECT, with "
                "any LIMIT in a CTE beneath it. Otherwise rows that are thrown away are paid for."
            )
        is_whole = call in outermost["select_list"] and call["alias"].lower() == "reply"
        if model.config.per and not is_whole:
            raise PipelineError(f"{model.where}: {_ONE_REPLY}")
        picks_one = any(argument.get("name") == "model" for argument in call["arguments"])
        if len(manifest.project.target.llms_for(model.role)) > 1 and not picks_one:
            raise PipelineError(
                f"{FILE_NAME}: {model.name} takes one LLM, and the role '{model.role}' has several."
            )


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending += node.values()
        elif isinstance(node, list):
            pending += node
