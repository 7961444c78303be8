"""Scripted replies to the built-in prompts, for tests and benchmarks."""

import re
import zlib

_STAGES = {
    "List the medical entities": "extract",
    "Each term comes from": "link",
    "Each numbered path": "prune",
    "You are a physician": "generate",
    "You compare two answers": "judge",
    "You are an experienced clinician": "trace",
}
FILLER = "This finding narrows the differential diagnosis and points to a single mechanism. "


def stage_of(body):
    first = body["messages"][0]["content"]
    for opening, stage in _STAGES.items():
        if first.startswith(opening):
            return stage
    return "verify" if "\nReasoning:\n" in first else "closed_book"


class FakeTeacher:
    """Finds entities by name, and writes chains that lead to the answer that it is told.

    `names` maps a node's name to its type. Set `overrides[stage]` to a function of the prompt to
    change a stage; where that returns None, the usual reply is given.
    """

    def __init__(self, names, chain_characters=0):
        self.types = {" ".join(_words(name)): (name, kind) for name, kind in names.items()}
        self.chain_characters = chain_characters
        self.overrides = {}

    def __call__(self, body):
        stage, prompt = stage_of(body), body["messages"][-1]["content"]
        reply = self.overrides[stage](prompt) if stage in self.overrides else None
        return getattr(self, stage)(prompt) if reply is None else reply

    def extract(self, prompt):
        question, _, answer = prompt.removeprefix("Question: ").rpartition("\nAnswer: ")
        lists = ["\n".join(self.find(text)) or "none" for text in (question, answer)]
        return "Question entities:\n{}\nAnswer entities:\n{}".format(*lists)

    def find(self, text):
        words, found, start = _words(text), [], 0
        while start < len(words):
            for length in range(min(5, len(words) - start), 0, -1):
                if entity := self.types.get(" ".join(words[start : start + length])):
                    found.append(" | ".join(entity))
                    break
            start += length
        return found

    def link(self, prompt):
        return "\n".join(f"Term {n}: 1" for n in re.findall(r"^Term (\d+) is", prompt, re.M))

    def prune(self, prompt):
        offered = re.findall(r"^(\d+)\. ", prompt.rpartition("\n\n1. ")[2], re.M)
        return "Keep: " + ", ".join(["1", *offered[:5]])

    def generate(self, prompt):
        facts = re.findall(r"^- (.*)", prompt.rpartition("Facts:\n")[2], re.M)
        told = re.search(r"^Answer to reach: (?:\((\w)\) )?(.*)", prompt, re.M)
        letter, answer = told.groups() if told else ("A", "")
        steps = f"1. {facts[0]}.\n2. The picture fits <{letter or answer}>.\n3. "
        steps += (FILLER * 40)[: max(len(FILLER), self.chain_characters - len(steps))]
        return f"{steps}\nConclusion: {f'({letter})' if letter else answer}"

    def verify(self, prompt):
        lead = re.search(r"The picture fits <(.*)>", prompt)
        answer = lead[1] if lead else "A"
        return f"Answer: ({answer})" if len(answer) == 1 else f"Answer: {answer}"

    def closed_book(self, prompt):
        return "Answer: (A)"

    def judge(self, prompt):
        reference, candidate = re.search(
            r"Reference: (.*)\n\nCandidate: (.*)", prompt, re.S
        ).groups()
        return f"Same: {'yes' if set(_words(candidate)) <= set(_words(reference)) else 'no'}"

    def trace(self, prompt):
        return f"{FILLER}\nAnswer: ({'ABCD'[zlib.crc32(prompt.encode()) % 4]})"


def _words(text):
    return re.findall(r"\w+", text.lower())
