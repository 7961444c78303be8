"""Every model of a project, compiled and in dependency order."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from pipeline import sql
from pipeline.compile.data_tests import DataTest, declared_tests, file_tests
from pipeline.compile.model import Config, Model
from pipeline.compile.properties import load_properties
from pipeline.compile.templates import Templates, attempt_name
from pipeline.compile.variables import Variables
from pipeline.errors import PipelineError, suggestion
from pipeline.profile import FILE_NAME
from pipeline.project import BUILTIN_LABEL, Project
from pipeline.udf_catalog import UdfCatalog
from pipeline.yaml_files import check, read_text

_MOST_ATTEMPTS = 10


class Manifest:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.udfs = UdfCatalog(project)
        paths, layers = _find_models(project)
        self.properties = load_properties(project, layers)
        self.variables = Variables(project, self.properties)
        attempts = {name: self._attempts(name) for name in paths}
        self.templates = Templates(project, self.variables, attempts)
        self.models: dict[str, Model] = {}
        tests: list[tuple[str | None, DataTest]] = []
        for name, path in paths.items():
            for attempt in range(1, attempts[name] + 1):
                self.templates.begin_attempt(attempt)
                model = self._compile(attempt_name(name, attempt), path)
                self.models[model.name] = model
                tests += [(model.name, test) for test in self._describe(model, name)]
        self.templates.begin_attempt(1)
        tests += [(None, test) for test in file_tests(project, self.templates)]
        self._refuse_unused_roles()
        self._sort()
        self.variables.refuse_unused()
        self.disabled = self._remove_disabled()
        for declared_on, test in tests:
            self._attach(test, declared_on)
        self._sort()

    def ancestors(self, name: str) -> set[str]:
        found: set[str] = set()
        pending = [name]
        while pending:
            new = self.models[pending.pop()].parents - found
            found |= new
            pending += new
        return found

    def _attempts(self, name: str) -> int:
        variable = self.properties.repeated.get(name)
        attempts = self.variables(variable) if variable else 1
        if attempts > _MOST_ATTEMPTS:
            raise PipelineError(f"{variable} can be at most {_MOST_ATTEMPTS}, not {attempts}.")
        return int(attempts)

    def _compile(self, name: str, path: Path) -> Model:
        where = self.project.label(path)
        query = self.templates.render(read_text(path, where), where)
        config = check(Config, query.config, f"{where}, config")
        calls = list(sql.calls(query.sql))
        roles = [role for function, role in calls if function == "llm"]
        if len(roles) > 1:
            raise PipelineError(
                f"{where}: a model makes one llm() call. Move the other to its own."
            )
        if None in roles:
            raise PipelineError(
                f"{where}: llm() starts with a role in quotes: llm('default', ...)."
            )
        udfs = self.udfs.named(function for function, _ in calls)
        if config.materialized == "view" and (udfs or roles or query.sources or query.keyed_by):
            raise PipelineError(
                f"{where}: a view cannot hold a UDF or a source(), because other DuckDB clients "
                "could not read it. Make it a table."
            )
        if config.per and (config.materialized == "view" or query.keyed_by):
            raise PipelineError(f"{where}: `per` does not go with a view or distinct_keys().")
        folder = where.partition("models/")[2].rpartition("/")[0]
        role = roles[0] if roles else None
        model = Model(name, where, folder, query, config, udfs, role)
        model.parents = query.refs | model.udf_reads
        if query.keyed_by:
            model.parents.add(query.keyed_by[0])
        return model

    def _refuse_unused_roles(self) -> None:
        used = {"default"} | {model.role for model in self.models.values() if model.role}
        for role in self.project.target.roles:
            if role not in used:
                raise PipelineError(
                    f"{FILE_NAME}: roles: no model uses the role '{role}'.{suggestion(role, used)}"
                )

    def _describe(self, model: Model, name: str) -> list[DataTest]:
        """Give the model what its YAML says, and return the tests there."""
        tests: list[DataTest] = []
        for where, entry in self.properties.models.get(name, []):
            model.description = entry.description.strip() or model.description
            for column in entry.columns:
                known = model.columns.get(column.name, "")
                model.columns[column.name] = column.description.strip() or known
            tests += declared_tests(self.templates, where, entry)
        return tests

    def _remove_disabled(self) -> dict[str, str]:
        """A model that reads a disabled one is disabled too. Returns the reason for each."""
        reasons: dict[str, str] = {}
        for model in self.models.values():
            if not model.config.enabled:
                reasons[model.name] = f"{model.where} is disabled for this target"
            elif missing := sorted(model.parents & reasons.keys()):
                reasons[model.name] = reasons[missing[0]]
        self.models = {name: model for name, model in self.models.items() if name not in reasons}
        callers = {model.name for model in self.models.values() if model.role}
        for model in self.models.values():
            if model.reads_journal:
                model.after |= {name for name in callers if model.name not in self.ancestors(name)}
        return reasons

    def _attach(self, test: DataTest, declared_on: str | None) -> None:
        """A test runs with the last of the models that it reads."""
        involved = test.query.refs | ({declared_on} if declared_on else set())
        if not involved <= self.models.keys():
            return
        last = involved - {earlier for name in involved for earlier in self._all_before(name)}
        owner = self.models[declared_on if declared_on in last else max(last)]
        owner.tests.append(test)
        owner.after |= involved - {owner.name}

    def _all_before(self, name: str) -> set[str]:
        ancestors = self.ancestors(name)
        return ancestors.union(*(self.models[each].after for each in {name, *ancestors}))

    def _sort(self) -> None:
        """Dependency order: what is free before what is paid for, and one branch at a time."""
        for model in self.models.values():
            if unknown := sorted(model.parents - self.models.keys()):
                raise PipelineError(f"{model.where}: a UDF reads '{unknown[0]}': no such model.")
        sorter = TopologicalSorter({name: m.parents | m.after for name, m in self.models.items()})
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1]
            own = min((self.models[name].where for name in cycle), key=_is_builtin)
            raise PipelineError(f"{own}: the models form a cycle: {' -> '.join(cycle)}.") from None
        ready: list[str] = []
        ordered: dict[str, Model] = {}
        while sorter.is_active():
            ready[:0] = sorted(sorter.get_ready())
            name = min(ready, key=lambda each: self.models[each].role is not None)
            ready.remove(name)
            sorter.done(name)
            ordered[name] = self.models[name]
        self.models = ordered

    def in_order(self, names: Iterable[str]) -> list[Model]:
        wanted = set(names)
        return [model for name, model in self.models.items() if name in wanted]


def _is_builtin(where: str) -> bool:
    return where.startswith(BUILTIN_LABEL)


def _find_models(project: Project) -> tuple[dict[str, Path], dict[str, int]]:
    paths: dict[str, Path] = {}
    layers: dict[str, int] = {}
    for layer, files in enumerate(project.layers("models", "*.sql")):
        for path in files:
            name = path.stem.lower()
            if layers.get(name) == layer:
                raise PipelineError(
                    f"{project.label(path)}: {project.label(paths[name])} has the same name."
                )
            paths[name], layers[name] = path, layer
    return paths, layers
