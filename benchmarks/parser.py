"""Accuracy and speed of `parse_answer`. Usage: python -m benchmarks.parser DATA_DIR"""

import argparse
import time
from collections import Counter
from pathlib import Path

import polars as pl

from udfs.answers import parse_answer

REPEATED_TEXTS = {
    "prose": "The ferritin is low and the red cells are small. ",
    "empty statements": "the answer is ",
    "denials": "The answer is not B. ",
    "verdicts": "B is correct ",
    "lead-ins": "So the drug is:\nB. Metformin\n",
    "lead-ins on a line": "the drug is: B, ",
    "narrowings": "Answer: A or B. If I had to pick one, ",
    "letters": "(A), ",
    "open boxes": "\\boxed{",
    "think tags": "<think> `</think>` ",
    "questions": "\nQuestion: why?\nA. Insulin\nB. Metformin",
    "blanks": " \n",
}


def parsed(replies: pl.DataFrame) -> pl.DataFrame:
    rows = replies.select("response", "options").rows()
    start = time.perf_counter()
    results = [parse_answer(*row) for row in rows]
    print(f"{len(rows):,} replies, {len(rows) / (time.perf_counter() - start):,.0f} a second")
    print("  rules:", dict(Counter(result["rule"] for result in results).most_common()))
    return replies.hstack(pl.DataFrame(results, schema={"letter": pl.String, "rule": pl.String}))


def compare(replies: pl.DataFrame, column: str, reference: str) -> None:
    letters, references = replies[column], replies[reference]
    agrees = letters.eq_missing(references)
    print(
        f"  {column} against {reference}: agrees {agrees.sum() / len(replies):.1%}, "
        f"another letter {(~agrees & letters.is_not_null()).sum() / len(replies):.1%}, "
        f"no letter {letters.null_count() / len(replies):.1%}"
    )


def print_scaling() -> None:
    print("Milliseconds for one text repeated to 10,000, 100,000 and 1,000,000 characters")
    for name, text in REPEATED_TEXTS.items():
        times = []
        for size in (10_000, 100_000, 1_000_000):
            reply = f"So {text * (size // len(text))} it ends."
            start = time.perf_counter()
            parse_answer(reply, ["Insulin", "Metformin", "Glipizide", "Acarbose"])
            times.append(f"{(time.perf_counter() - start) * 1000:9.1f}")
        print(f"  {name:18}", *times)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data_dir", type=Path, help="the folder that holds replies/")
    folder = arguments.parse_args().data_dir / "replies"

    replies = parsed(pl.read_parquet(folder / "mmlu_pro_replies.parquet"))
    compare(replies, "letter", "mmlu_pro_letter")
    compare(replies, "letter", "gold")
    compare(replies, "mmlu_pro_letter", "gold")

    hard = replies.join(pl.read_csv(folder / "hard_labels.csv"), on=["model", "question_id"])
    print(f"{len(hard)} hard replies, model-labelled")
    compare(hard, "letter", "label")
    compare(hard, "mmlu_pro_letter", "label")

    print("With think tags: ", end="")
    compare(parsed(pl.read_parquet(folder / "think_tag_replies.parquet")), "letter", "peer_pred")
    print_scaling()


if __name__ == "__main__":
    main()
