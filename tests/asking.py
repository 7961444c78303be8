"""A project with one small LLM model, for tests of the client that need no whole pipeline."""

import json
import time

from tests.harness import ProjectFolder

PRICE = {"input": 2, "output": 10}
_MODEL = """
with prompts as (select * from read_json('prompts.json'))
select
    prompt,
    llm(
        'default',
        '{{ var("opening", "") }}' || prompt,
        max_tokens := 100,
        temperature := 0,
        subject := prompt
    ) as reply
from prompts
"""
SELECTED = ("--select", "answers", "--select", "+costs")


def numbered(count):
    return [f"question {number:04}" for number in range(count)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Asking(ProjectFolder):
    def __init__(self, root, server):
        super().__init__(root)
        self.server = server
        self.write("models/answers.sql", _MODEL)
        self.use()
        self.ask(["question"])

    def use(self, **settings):
        llm = self.server.llm(**{"price": PRICE, "batch_poll_seconds": 0.01} | settings)
        self.configure(llms={"teacher": llm}, roles={"default": "teacher"})

    def ask(self, prompts):
        self.write("prompts.json", json.dumps([{"prompt": prompt} for prompt in prompts]))

    def build(self, *arguments, exit_code=0):
        return super().build(*SELECTED, *arguments, exit_code=exit_code)

    def start_build(self, *arguments, **popen):
        return self.start("build", *SELECTED, *arguments, **popen)

    def replies(self):
        return {row["prompt"]: row["reply"] for row in self.query("from answers")}

    def statuses(self):
        return {prompt: reply["status"] for prompt, reply in self.replies().items()}
