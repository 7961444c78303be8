"""Running the command line on a project folder, as a user does."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import yaml
from typer.testing import CliRunner

from pipeline.cli import app


class ProjectFolder:
    def __init__(self, root):
        self.root = root
        self.target = {"path": "target/test.duckdb"}
        self.configure()

    def configure(self, **settings):
        """Set top-level settings of the target; None removes one."""
        self.target = {k: v for k, v in (self.target | settings).items() if v is not None}
        profile = {"medreason": {"target": "test", "outputs": {"test": self.target}}}
        self.write("profiles.yml", yaml.safe_dump(profile, sort_keys=False))

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *arguments, exit_code=0):
        """Run a command in this process. The result has stdout and stderr."""
        result = CliRunner().invoke(app, self._arguments(arguments), catch_exceptions=False)
        assert exit_code in (None, result.exit_code), result.output
        return result

    def build(self, *arguments, exit_code=0):
        return self.run("build", *arguments, exit_code=exit_code)

    def error(self, *arguments):
        """The message of a command that must fail."""
        return self.run(*arguments, exit_code=1).stderr

    def start(self, *arguments, **popen):
        """Run a command in a process of its own."""
        command = [sys.executable, "-m", "pipeline", *self._arguments(arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(command, text=True, **pipes | popen)

    def query(self, sql):
        return json.loads(self.run("query", sql, "--format", "json").stdout)

    def column(self, sql):
        return [next(iter(row.values())) for row in self.query(sql)]

    def value(self, sql):
        [value] = self.column(sql)
        return value

    def journal(self, sql):
        with closing(sqlite3.connect(self.root / "journal" / "journal.sqlite")) as journal:
            return journal.execute(sql).fetchall()

    def delete_warehouse(self):
        for path in (self.root / "target").glob("*.duckdb*"):
            path.unlink()

    def _arguments(self, arguments):
        return [*map(str, arguments), "--project-dir", str(self.root)]
