"""Check the readers' gold answers against plain Python."""

import argparse
import csv
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet

from benchmarks.harness import run
from tests.harness import ProjectFolder

Row = dict[str, Any]
Gold = tuple[str, list[str], int | str]  # Question, options, and a position or an open answer.
DECISIONS = ["yes", "no", "maybe"]


def rows_of(path: Path) -> list[Row]:
    if path.suffix == ".parquet":
        return list(pyarrow.parquet.read_table(path).to_pylist())
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return list(csv.DictReader(file, [*"qabcdk"] if "mmlu" in path.name else None))
        if path.suffix == ".jsonl" or path.name == "medmcqa_dev.json":
            return [json.loads(line) for line in file]
        document = json.load(file)
        return document if isinstance(document, list) else list(document.values())


def place(letter: str) -> int:
    return "ABCDEFGHIJ".index(letter.upper())


def columns(row: Row, prefix: str = "op") -> list[str]:
    return [row[prefix + letter] for letter in "abcd"]


READINGS: list[tuple[str, str, Callable[[Row], Gold]]] = [
    (
        "medqa_4options_test.jsonl",
        "medqa",
        lambda r: (r["question"], list(r["options"].values()), place(r["answer_idx"])),
    ),
    (
        "medqa_bigbio_form.jsonl",
        "medqa",
        lambda r: (r["question"], [o["value"] for o in r["options"]], place(r["answer_idx"])),
    ),
    ("medmcqa_dev.json", "medmcqa", lambda r: (r["question"], columns(r), r["cop"] - 1)),
    ("medmcqa_hub_form.jsonl", "medmcqa", lambda r: (r["question"], columns(r), r["cop"])),
    (
        "pubmedqa_ori_pqal.json",
        "pubmedqa",
        lambda r: (r["QUESTION"], DECISIONS, DECISIONS.index(r["final_decision"])),
    ),
    (
        "pubmedqa_hub_form.jsonl",
        "pubmedqa",
        lambda r: (r["question"], DECISIONS, DECISIONS.index(r["final_decision"])),
    ),
    ("mmlu_*_test.csv", "mmlu", lambda r: (r["q"], columns(r, ""), place(r["k"]))),
    (
        "mmlu_aistairc_form.jsonl",
        "mmlu",
        lambda r: (r["problem_text"], r["choices"], place(*r["answer"])),
    ),
    (
        "mmlu_pro_health_biology.parquet",
        "mmlu_pro",
        lambda r: (r["question"], r["options"], r["answer_index"]),
    ),
    ("huatuo_o1_demo.json", "huatuo", lambda r: (r["Question"], [], r["Response"])),
    (
        "medxpertqa_sample.jsonl",
        "medxpertqa",
        lambda r: (
            r["question"].rpartition("Answer Choices:")[0],
            [o["content"] for o in r["options"]],
            place(*r["label"]),
        ),
    ),
    (
        "medbullets_op4.csv",
        "medbullets",
        lambda r: (r["question"], columns(r), place(r["answer_idx"])),
    ),
]


def build(folder: Path, sources: Row, *selectors: str) -> duckdb.DuckDBPyConnection:
    """Build in a new project, print the time, and open its warehouse."""
    project = ProjectFolder(Path(tempfile.mkdtemp(dir=folder)))
    project.configure(sources=sources)
    for selector in selectors:
        print(f"  {selector}: {run(project, 'build', '--select', selector).seconds:.1f} s")
    return duckdb.connect(project.root / project.target["path"], read_only=True)


def source(path: Path, format_name: str, split: str, **settings: object) -> Row:
    return {"format": format_name, "path": str(path), "split": split, **settings}


def comparable(question: str, options: list[str], gold: int | str) -> tuple[object, ...]:
    texts = [question, *options, gold if isinstance(gold, str) else options[gold]]
    letter = None if isinstance(gold, str) else chr(ord("A") + gold)
    return (letter, *(" ".join(text.split()) for text in texts))


def check_gold_answers(data: Path, folder: Path) -> int:
    print("Gold answers")
    sources = {name: source(data / name, format_name, "test") for name, format_name, _ in READINGS}
    test_ids = data / "pubmedqa_test_ground_truth.json"
    sources["official"] = sources["pubmedqa_ori_pqal.json"] | {"only_ids": str(test_ids)}
    warehouse = build(folder, sources, "+stg_questions", "+rejected_rows")

    def select(what: str, name: str) -> list[Any]:
        return warehouse.execute(f"select {what} where source = ?", [name]).fetchall()

    faults = 0
    for name, _, reading in READINGS:
        golds = [reading(row) for path in data.glob(name) for row in rows_of(path)]
        expected = Counter(
            comparable(question, options, gold)
            for question, options, gold in golds
            if isinstance(gold, str) or options.count(options[gold]) == 1
        )
        rejected = select("reason from rejected_rows", name)
        rows = select("answer_letter, question, options, answer from stg_questions", name)
        found = Counter(
            (letter, *(" ".join(text.split()) for text in [question, *options, answer]))
            for letter, question, options, answer in rows
        )
        different = max((expected - found).total(), (found - expected).total())
        print(f"  {name}: {len(rows)} read, {len(rejected)} rejected, {different} differ")
        faults += different
    official = dict(select("id_in_dataset, answer from stg_questions", "official"))
    different = len(official.items() ^ json.loads(test_ids.read_text()).items())
    print(f"  {test_ids.name}: {len(official)} read, {different} differ")
    return faults + different


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds questions/")
    arguments = parser.parse_args()
    data = arguments.data.resolve() / "questions"
    with tempfile.TemporaryDirectory() as name:
        faults = check_gold_answers(data, Path(name))
    if faults:
        sys.exit(f"{faults} gold answers differ.")


if __name__ == "__main__":
    main()
