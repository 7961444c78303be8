"""Measure the search for benchmark questions in training data.

python -m benchmarks.overlap DATA [--part wrappings|rewrites|scale] [--count 55000]
"""

import argparse
import ast
import csv
import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import run
from benchmarks.questions import made_up_questions
from tests.harness import ProjectFolder
from tests.wrappings import (
    FORMS,
    FRAMES,
    LABELS,
    choice_row,
    open_row,
    with_options,
    write_sources,
)

Row = dict[str, Any]
BUILD = ("build", "--select", "+int_training_questions")
HELD_OUT_COUNT = 12_000


class Item(NamedTuple):
    question: str
    options: list[str]
    gold: int

    @property
    def answer(self) -> str:
        return self.options[self.gold]


def lines(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def lettered(question: str, options: Iterable[str], letter: str) -> Item:
    return Item(question, list(options), ord(letter) - ord("A"))


def distinct(items: Iterable[Item]) -> list[Item]:
    """Without repeated stems, nor what a reader rejects."""
    sound = (item for item in items if item.options.count(item.answer) == 1)
    return list({item.question: item for item in sound}.values())


def medmcqa(data: Path) -> list[Item]:
    rows = lines(data / "questions/medmcqa_dev.json")
    return distinct(Item(r["question"], [r[f"op{x}"] for x in "abcd"], r["cop"] - 1) for r in rows)


def medqa(data: Path) -> list[Item]:
    rows = lines(data / "questions/medqa_4options_test.jsonl")
    return distinct(lettered(r["question"], r["options"].values(), r["answer_idx"]) for r in rows)


def medbullets(data: Path) -> list[Item]:
    with (data / "questions/medbullets_op4.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return distinct(
        lettered(r["question"], [r[f"op{x}"] for x in "abcd"], r["answer_idx"]) for r in rows
    )


def choices(items: Iterable[Item]) -> list[Row]:
    return [choice_row(number, *item) for number, item in enumerate(items)]


def opened(items: Iterable[Item]) -> list[Row]:
    return [open_row(n, item.question, f"It is {item.answer}.") for n, item in enumerate(items)]


def dropped(folder: Path, held_out: list[Row], training: dict[str, list[Row]]) -> dict[str, Row]:
    """For each training source, whether each id was dropped as benchmark overlap."""
    project = ProjectFolder(Path(tempfile.mkdtemp(dir=folder)))
    titles = {f"train_{number}": title for number, title in enumerate(training)}
    write_sources(project, test=held_out, **{name: training[titles[name]] for name in titles})
    run(project, *BUILD)
    found: dict[str, Row] = {title: {} for title in training}
    for row in project.query("select source, id_in_dataset, failure from int_training_questions"):
        title = titles[row["source"].removeprefix("open_")]
        found[title][row["id_in_dataset"]] = row["failure"] == "benchmark_overlap"
    return found


def measure_wrappings(data: Path, folder: Path) -> None:
    print("Escapes, with MedMCQA's validation split both held out and wrapped as training data")
    items = medmcqa(data)
    numbered, training = list(enumerate(items)), {}
    for label in LABELS:
        training[f"an instruction, and options as {label!r}"] = [
            open_row(n, FRAMES["an instruction"].format(with_options(q, options, label)), "So.")
            for n, (q, options, _) in numbered
        ]
    for name, frame in FRAMES.items():
        training[f"open, in {name}"] = opened(
            item._replace(question=frame.format(item.question)) for item in items
        )
    training["open, in an instruction, with an answer in other words"] = [
        open_row(n, FRAMES["an instruction"].format(item.question), "So.") for n, item in numbered
    ]
    for name, form in FORMS.items():
        training[name] = choices(Item(form(q), [*map(form, o)], gold) for q, o, gold in items)
    for title, found in dropped(folder, choices(items), training).items():
        print(f"  {title}: {len(found) - sum(found.values())} of {len(found)}")


def measure_rewrites(data: Path, folder: Path) -> None:
    print("Dropped: of the even rows, on which the threshold was chosen; and of the odd rows")
    kinds: dict[str, list[Row]] = {}
    for row in lines(data / "paraphrases/mmlu_rewrites.jsonl"):
        item = lettered(row["question"], row["options"], row["answer_letter"])
        rows = kinds.setdefault(row["kind"], [])
        rows.append(choice_row(f"{len(rows)}-{row['original']}", *item))
        if row["kind"] == "all reworded":
            listed = FRAMES["a long prompt"].format(with_options(*item[:2], LABELS[0]))
            for title, text in (("in a long prompt", listed), ("without options", item.question)):
                rows = kinds.setdefault(f"all reworded, {title}", [])
                rows.append(open_row(row["original"], text, item.answer))
    huatuo = json.loads((data / "questions/huatuo_o1_demo.json").read_bytes())
    originals = [
        lettered(row["question"], ast.literal_eval(str(row["options"])).values(), row["answer_idx"])
        for row in huatuo
    ]
    rewrites = [open_row(n, row["Question"], row["Response"]) for n, row in enumerate(huatuo)]
    cases, short, others = medqa(data), medmcqa(data), medbullets(data)
    for held_out, training in [
        (kinds.pop("original"), kinds),
        (choices(originals), {"HuatuoGPT-o1's open rewrites": rewrites}),
        (
            choices([*cases[1::2], *others]),
            {"other vignettes": choices(cases[::2]), "the same, open": opened(cases[::2])},
        ),
        (choices(short[1::2]), {"MedMCQA's other half": choices(short[::2])}),
        (choices([*cases, *short]), {"HuatuoGPT-o1 against other benchmarks": rewrites}),
    ]:
        for title, found in dropped(folder, held_out, training).items():
            halves = [[v for name, v in found.items() if int(name[-1]) % 2 == n] for n in (0, 1)]
            shares = (
                f"{sum(half)} of {len(half)} ({sum(half) / len(half):.1%})" for half in halves
            )
            print(f"  {title}: {'; '.join(shares)}")


def measure_scale(data: Path, folder: Path, count: int) -> None:
    print(
        f"{count} made-up questions of MedQA's length against {HELD_OUT_COUNT}, 100 of them copies"
    )
    os.environ["PIPELINE_CACHE_DIR"] = str(folder / "cache")
    rows = list(made_up_questions(data, count + HELD_OUT_COUNT))
    training, more, held_out = rows[:count], rows[count : count + 100], rows[count + 100 :]
    held_out += [row | {"question": f"Case: {row['question'][:-30]}"} for row in rows[:100]]
    project = ProjectFolder(folder / "scale")
    write_sources(project, train=training, test=held_out)
    print(f"  reading: {run(project, 'build', '--select', '+stg_questions')}")
    print(f"  the first check: {run(project, *BUILD)}")
    print(f"  dropped: {project.value('select count(failure) from int_training_questions')}")
    print(f"  nothing to do: {run(project, *BUILD)}")
    write_sources(project, train=training + more, test=held_out)
    print(f"  reading and checking, with 100 more: {run(project, *BUILD)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds questions/ and paraphrases/")
    parser.add_argument("--part", choices=["wrappings", "rewrites", "scale"])
    parser.add_argument("--count", type=int, default=55_000, help="training questions for `scale`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        data, folder = arguments.data.resolve(), Path(name)
        if arguments.part in (None, "wrappings"):
            measure_wrappings(data, folder)
        if arguments.part in (None, "rewrites"):
            measure_rewrites(data, folder)
        if arguments.part in (None, "scale"):
            measure_scale(data, folder, arguments.count)


if __name__ == "__main__":
    main()
