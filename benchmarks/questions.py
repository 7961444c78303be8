"""Questions and entities for benchmarks, made from the data folder."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from tests.fake_teacher import FILLER, FakeTeacher

Row = dict[str, Any]
CHAIN_CHARACTERS = 2400
_CLINICAL_TYPES = ["anatomy", "disease", "drug", "effect/phenotype"]


def medqa(data: Path) -> list[Row]:
    lines = (data / "questions" / "medqa_4options_test.jsonl").read_bytes().splitlines()
    fields = ("question", "options", "answer_idx", "answer")
    return [{name: row[name] for name in fields} for row in map(json.loads, lines)]


def clinical_names(data: Path) -> dict[str, str]:
    """Node names that are unlikely to be ordinary words, with their types."""
    nodes = pl.read_parquet(data / "graph" / "nodes.parquet").sort("node_index")
    wanted = pl.col("node_type").is_in(_CLINICAL_TYPES) & (pl.col("node_name").str.len_chars() > 4)
    return dict(nodes.filter(wanted)["node_name", "node_type"].rows())


class BenchmarkTeacher(FakeTeacher):
    """Also lists whatever stands in «», so that some mentions are no node's name."""

    def __init__(self, data: Path) -> None:
        super().__init__(clinical_names(data), CHAIN_CHARACTERS)

    def trace(self, prompt: str) -> str:
        return f"{FILLER * (CHAIN_CHARACTERS // len(FILLER))}{super().trace(prompt)}"

    def find(self, text: str) -> list[str]:
        marked = [f"{mention} | effect/phenotype" for mention in re.findall("«(.*?)»", text)]
        return marked + super().find(re.sub("«.*?»", "", text))


def made_up_questions(data: Path, count: int) -> Iterator[Row]:
    """As long as MedQA's: half stock sentences, which they all share, and half random words."""
    texts = [row["question"] for row in medqa(data)]
    sentences = Counter(sentence for text in texts for sentence in text.split(". "))
    stock = [sentence for sentence, _ in sentences.most_common(200)]
    words, chance = " ".join(texts).split(), random.Random(0)
    for _ in range(count):
        parts = [*chance.sample(stock, 6), " ".join(chance.choices(words, k=60))]
        options = [f"{' '.join(chance.choices(words, k=3))} {n}" for n in range(4)]
        yield {
            "question": ". ".join(parts),
            "options": options,
            "answer_idx": chance.choice("ABCD"),
        }


def questions_with_entities(data: Path, count: int) -> Iterator[Row]:
    """Made-up questions that each name four random nodes, and one mention that is no node."""
    names = {name: kind for name, kind in clinical_names(data).items() if len(name.split()) < 5}
    findings = [name for name, kind in names.items() if kind != "anatomy"]
    answers = [name for name, kind in names.items() if kind in ("disease", "drug")]
    answers = list({name.lower(): name for name in answers}.values())
    chance = random.Random(1)
    for row in made_up_questions(data, count):
        vague = f"{chance.choice(['mild', 'early', 'chronic'])} {chance.choice(findings)} pattern"
        history = f"There is «{vague}», with {', '.join(chance.sample(findings, 4))}."
        yield row | {
            "question": f"{history} {row['question']}",
            "options": chance.sample(answers, 4),
        }
