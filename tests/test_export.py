"""`pipeline export`: what `datasets` loads, the training shapes, the card, and the folder."""

import json
from pathlib import Path

import datasets
import pytest

from pipeline.project import Project
from pipeline.publish import export as export_module
from pipeline.publish import ordering
from pipeline.publish.shapes import training_examples
from pipeline.publish.splits import name_splits
from pipeline.reporter import Reporter
from pipeline.run.session import Session
from tests.publishing import HLE_TEXT, KEY, OPTIONS, TRAINING, choice, question_file
from tests.serving import copy_of
from udfs.answers import parse_answer

AS_BUILT = ("--offline", "--vars", "{max_hops: 3}")
MODELS = {
    "odd_types": """
        select
            unnest(['train', 'test']) as split,
            if(split = 'test', 'text', null) as sometimes,
            sum(1) as total, 1.5 as fixed, 'nan'::double as ratio, uuid() as "a ""name"" ",
            date '2027-01-02' as day, now() as moment, interval 1 day as span, map {1: 2} as pairs,
            [[1, 2]::int[2]] as grid, [{clock: time '10:00', share: [0.5]}] as nested,
            'x'::blob as raw, 1::hugeint << 100 as huge, [{hash: huge}] as hashes
    """,
    "bare": "select question, response from {{ ref('traces') }}",
    "renamed": """
        select * replace (
            (select question_id from {{ ref('medreason') }} where id_in_dataset = 'kept')
            as question_id
        )
        from {{ ref('traces') }}
        where split <> 'train'
    """,
    "prompts": "select question_id, question as prompt, answer from {{ ref('stg_questions') }}",
    "relabelled": "select question_id, 'sft' as split from {{ ref('stg_questions') }}",
    "all_train": "select question_id, 'train' as split from {{ ref('base_questions') }}",
    "rewritten": """
        select * replace (replace(reasoning, 'picture', 'history') as reasoning)
        from {{ ref('medreason') }}
    """,
    "with_secrets": """
        select {{ [var('notes'), var('hub_token'), var('anything'), var('tone')] | literal }} as all
    """,
}


@pytest.fixture(scope="module")
def built(published, tmp_path_factory):
    project = copy_of(published, tmp_path_factory.mktemp("export"))
    for name, query in MODELS.items():
        project.write(f"models/{name}.sql", query)
    own = {"notes": "/home/someone/notes", "hub_token": "hf_abc", "anything": KEY, "tone": "dry"}
    project.configure(vars=own)
    project.build(*AS_BUILT, *(f"--select={name}" for name in MODELS))
    return project


@pytest.fixture(scope="module")
def rechecked(published, tmp_path_factory):
    """A training question has become a benchmark's, and only the leak check was built again."""
    project = copy_of(published, tmp_path_factory.mktemp("rechecked"))
    project.write("other.jsonl", question_file([choice("new", f"Case 1. {TRAINING['kept']}")]))
    project.build(*AS_BUILT, "--select", "+int_training_questions")
    return project


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def load(out, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    return lambda: datasets.load_dataset(str(out), cache_dir=str(out.parent / "cache"))


def examples(project, table, style="think"):
    """The prompt and completion of each example, by the question's id in its source."""
    with Session(Project.load(project.root), Reporter()) as session:
        query = training_examples(session, table, style).query
        rows = session.connection.sql(
            f"select id_in_dataset, prompt[1].content, completion[1].content from ({query}) "
            "join stg_questions using (question_id)"
        ).fetchall()
    return {name: (prompt, completion) for name, prompt, completion in rows}


def card(folder):
    return (folder / "README.md").read_text(encoding="utf-8")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_a_table_loads_as_it_is(built, out, load, format):
    built.run("export", "medreason", "--output", out, "--format", format)
    assert load()["train"].to_list() == built.query("from medreason order by question_id")


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_splits_get_names_that_datasets_takes(built, out, load, format):
    built.run("export", "traces", "--output", out, "--format", format)
    loaded = load()
    assert loaded.num_rows == {"train": 10, "all_": 2, "held_out_1": 4}
    assert set(loaded["held_out_1"]["split"]) == {"held-out 1"}


def test_split_names_never_collide():
    values = ["a b", "a_b", "A-B", "ALL", None, "../x", "train"]
    names = {split.value: split.name for split in name_splits(dict.fromkeys(values, 1))}
    assert len({name.lower() for name in names.values()}) == len(values)
    assert (names["a_b"], names["../x"], names[None]) == ("a_b", "_x", "unassigned")


def test_a_table_without_splits_takes_its_questions(built, out, load):
    built.run("export", "int_trace_answers", "--output", out)
    assert load().num_rows == {"train": 10, "all_": 2, "held_out_1": 4}


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_every_type_loads(built, out, load, format):
    built.run("export", "odd_types", "--output", out, "--format", format)
    [row] = load()["test"]
    assert (row["sometimes"], row["total"], row["fixed"]) == ("text", 1, 1.5)
    assert (row["grid"], row["nested"]) == ([[1, 2]], [{"clock": "10:00:00", "share": [0.5]}])
    assert (row["huge"], row["hashes"]) == (str(2**100), [{"hash": str(2**100)}])
    if format == "jsonl":
        json.loads((out / "data" / "test.jsonl").read_text(), parse_constant=pytest.fail)


def test_datasets_does_not_load_an_earlier_export_from_its_cache(built, out, load):
    for table, rows in (("medreason", 3), ("medreason_unfiltered", 5)):
        built.run("export", table, "--output", out)
        assert load().num_rows == {"train": rows}
    first = card(out)
    built.run("export", "medreason_unfiltered", "--output", out, "--shape", "think")
    assert load().num_rows == {"train": 4} and card(out) != first


def test_an_empty_table_keeps_its_columns(built, out):
    assert "empty split" in built.run("export", "rejected_rows", "--output", out).stderr
    assert built.query(f"select reason from '{out}/data/train.parquet'") == []


def test_the_prompt_shows_the_question_as_the_trace_prompt_does(built):
    prompt, _ = examples(built, "medreason")["context"]
    asked = built.value(
        "select min(prompt[-1].content) from int_trace_replies "
        "join stg_questions using (question_id) where id_in_dataset = 'context'"
    )
    assert prompt.startswith("In a trial") and "(B) Metformin" in prompt
    assert asked == prompt


@pytest.mark.parametrize("table", ["medreason", "traces", "correct_traces"])
@pytest.mark.parametrize(
    ("style", "opening", "closing"),
    [("think", "<think>\n", "\n</think>\n\n"), ("headings", "## Thinking\n", "## Final Answer\n")],
)
def test_completions_end_with_the_answer(built, table, style, opening, closing):
    found = {name: completion for name, (_, completion) in examples(built, table, style).items()}
    assert found.pop("open").endswith("\n\nAnswer: Levothyroxine")
    assert "kept" in found and "leaked" not in found
    for completion in found.values():
        assert completion.startswith(opening) and completion.count(closing) == 1
        assert completion.endswith("\n\nAnswer: (A)") and completion.count("Answer:") == 1
        assert parse_answer(completion, OPTIONS)["letter"] == "A"


def test_an_unfiltered_chain_keeps_the_answer_that_it_reached(built, out):
    found = examples(built, "medreason_unfiltered")
    assert found["wrong"][1].endswith("</think>\n\n(B) Metformin is best.\n\nAnswer: (B)")
    assert "silent" not in found
    said = built.run("export", "medreason_unfiltered", "-o", out, "--shape", "think").stderr
    assert "Rows left out: 1 (1 reaching no answer)." in said


def test_a_rewritten_chain_is_the_one_exported(built):
    assert "The history fits" in examples(built, "rewritten")["kept"][1]


def test_training_shapes_hold_no_held_out_question(built, out, load):
    said = built.run("export", "traces", "--output", out, "--shape", "think").stderr
    assert "Rows left out: 15 (10 held out, 5 not correct)." in said
    assert load().column_names == {"train": ["question_id", "prompt", "completion"]}
    prompts = [row[0]["content"] for row in load()["train"]["prompt"]]
    assert len(prompts) == 5 and not any(TRAINING["leaked"] in prompt for prompt in prompts)


def test_a_held_out_question_cannot_borrow_an_id(built, out):
    message = built.error("export", "renamed", "--output", out, "--shape", "think")
    assert "no training example. Rows left out: 8 (8 held out)." in message
    assert not out.exists()


@pytest.mark.parametrize("table", ["medreason", "medreason_unfiltered", "correct_traces"])
def test_a_training_table_loses_rows_that_a_later_check_marks(rechecked, out, load, table):
    said = rechecked.run("export", table, "--output", out).stderr
    assert "Rows left out: 1 (1 benchmark overlap)." in said
    assert "1 benchmark overlap" in card(out)
    rest = rechecked.query(f"from {table} where not contains(question, 'pilot') order by 1")
    assert rest and load()["train"].to_list() == rest


@pytest.mark.parametrize("table", ["traces", "outcomes"])
def test_other_tables_lose_them_too(rechecked, out, load, table):
    rechecked.run("export", table, "--output", out, "--include-restricted")
    leaks = "select question_id from int_benchmark_overlaps"
    rest = rechecked.column(f"select question_id from {table} where question_id not in ({leaks})")
    exported = [each for split in load().values() for each in split["question_id"]]
    assert sorted(exported) == sorted(rest)
    assert len(rest) < rechecked.value(f"select count(*) from {table}")


@pytest.mark.parametrize(
    ("table", "left_out", "splits"),
    [
        ("prompts", "1 (1 benchmark overlap)", "train 5, test 1, all_ 1, held_out_1 2"),
        ("relabelled", "1 (1 benchmark overlap)", "sft 9"),
        ("all_train", "5 (1 benchmark overlap, 4 held out)", "train 5"),
        ("renamed", "8 (8 held out)", "train 0"),
    ],
)
def test_a_users_table_loses_its_benchmark_rows(built, out, table, left_out, splits):
    said = built.run("export", table, "--output", out, "--include-restricted").stderr
    assert f"Rows left out: {left_out}." in said
    assert set(said.rpartition("(")[2].rstrip(").\n").split(", ")) == set(splits.split(", "))


def test_questions_beyond_the_limit_were_not_checked(published, tmp_path, out):
    project = copy_of(published, tmp_path / "copy")
    project.build(*AS_BUILT, "--limit", 2, "--select", "+int_training_questions")
    said = project.run("export", "base_questions", "-o", out).stderr
    assert "not checked" in said and "(train 2," in said


def test_a_held_out_file_or_setting_that_changed_stops_exports(published, tmp_path, out):
    project = copy_of(published, tmp_path / "copy")
    sources, text = project.target["sources"], (project.root / "other.jsonl").read_text()

    def is_refused():
        results = [
            project.run("export", *what, "-o", out, exit_code=None)
            for what in (["medreason"], ["outcomes"], ["traces", "--shape", "think"])
        ]
        [answer] = {"as they are now: other changed." in each.stderr for each in results}
        assert {each.exit_code for each in results} == {int(answer)}
        return answer

    project.write("other.jsonl", text + question_file([choice("new", TRAINING["kept"])]))
    assert is_refused()
    project.write("other.jsonl", text)
    project.write("own.jsonl", "")
    project.configure(sources=sources | {"other": sources["other"] | {"trace": False}})
    assert not is_refused()
    project.configure(sources=sources | {"other": sources["other"] | {"where": "id <> 'z'"}})
    assert is_refused()


@pytest.mark.parametrize("name", ["own", "new"])
def test_a_source_held_out_since_the_build_stops_training_data(published, tmp_path, out, name):
    project = copy_of(published, tmp_path / "copy")
    export = ("export", "medreason", "-o", out)
    (project.root / "bench.jsonl").unlink()
    project.run(*export, "--shape", "think")
    sources = project.target["sources"]
    project.configure(sources=sources | {name: sources["own"] | {"split": "test"}})
    assert "not been checked" in project.error(*export, "--shape", "think")
    assert "not been checked" in project.error(*export)


@pytest.mark.parametrize("shape", ["table", "think"])
def test_rows_sorted_in_parts_give_the_same_file(built, out, monkeypatch, shape):
    def exported():
        built.run("export", "traces", "-o", out, "--format", "jsonl", "--shape", shape)
        return (out / "data/train.jsonl").read_text()

    whole = exported()
    monkeypatch.setattr(ordering, "PART_BYTES", 1)
    assert exported() == whole and whole.count("\n") > 1


def test_parts_keep_numbers_in_order_and_rows_without_a_question(project, out, monkeypatch):
    monkeypatch.setattr(ordering, "PART_BYTES", 1)
    project.write("models/mine.sql", "select unnest([10, null, 9, 100, 9]) as question_id")
    project.build("--select", "mine")
    project.run("export", "mine", "-o", out, "--format", "jsonl")
    lines = (out / "data/train.jsonl").read_text().splitlines()
    assert [json.loads(line)["question_id"] for line in lines] == [9, 9, 10, 100, None]


def test_hle_is_left_out_unless_asked_for(built, out):
    for table in (
        "traces",
        "base_question_rows",
        "int_trace_replies",
        "bare",
        "int_question_texts",
    ):
        said = built.run("export", table, "--output", out, "--format", "jsonl").stderr
        assert "from HLE" in said
        assert not any(HLE_TEXT.encode() in data for data in contents(out).values())
    built.run("export", "traces", "--output", out, "--include-restricted")
    assert (out / "data" / "test.parquet").exists() and "Do not share" in card(out)
    assert "HLE" not in built.run("export", "benchmark_scores", "--output", out).stderr


def test_medxpertqa_is_left_out_too(project, out):
    row = {"id": "Text-1", "question": "Which secret?", "options": OPTIONS, "label": "A"}
    project.write("expert.jsonl", question_file([row]))
    source = {"format": "medxpertqa", "path": "expert.jsonl", "split": "test"}
    project.write("open.jsonl", question_file([{**row, "question": "Which?", "answer_idx": "A"}]))
    other = source | {"format": "medqa", "path": "open.jsonl"}
    project.configure(sources={"expert": source, "other": other})
    project.build()
    said = project.run("export", "stg_questions", "--output", out, "--format", "jsonl").stderr
    assert "MedXpertQA" in said
    assert not any(b"Which secret" in data for data in contents(out).values())


def test_the_card_tells_how_it_was_built_not_how_the_profile_is_now(built, out):
    built.run("export", "medreason", "--output", out)
    for fact in ("| max_hops | 3 |", "| teacher | fake |", "| own | train | 6 | 3 |"):
        assert fact in card(out)
    assert "Not for clinical use" in card(out) and "model-written" in card(out)
    assert "build:" not in card(out) and "<u>" not in card(out).replace("\\<", "")


def test_the_card_holds_no_key_and_no_local_path(built, out):
    built.run("export", "traces", "--output", out)
    text = card(out)
    built.run("export", "with_secrets", "--output", out)
    text += card(out)
    assert "| tuned | tuned-7b |" in text and "| tone | dry |" in text
    for private in (KEY, "hf_abc", "someone", str(built.root), "127.0.0.1"):
        assert private not in text


def test_limited_stale_and_unfinished_builds_are_marked(published, tmp_path, out):
    project = copy_of(published, tmp_path / "copy")
    project.build(*AS_BUILT, "--limit", 2, "--select", "+stg_questions")
    assert "not been checked" in project.error("export", "traces", "-o", out, "--shape", "think")
    assert "not been checked" in project.error("export", "medreason", "-o", out)
    project.build(*AS_BUILT, "--limit", 2, "--select", "+int_training_questions")
    said = project.run("export", "medreason", "--output", out).stderr
    for mark in ("Limited build: at most 2 questions", "did not follow a change upstream"):
        assert mark in said and mark in card(out)

    project.build("--offline", "--vars", "{trace_max_tokens: 99}", "--select", "+traces")
    project.run("export", "traces", "--output", out)
    assert "20 calls got no reply" in card(out) and "Limited" not in card(out)


@pytest.mark.parametrize("limit", [0, 2, 6])
def test_a_sources_own_limit_is_marked_if_it_leaves_questions_out(published, tmp_path, out, limit):
    project = copy_of(published, tmp_path / "copy")
    sources = project.target["sources"]
    project.configure(sources=sources | {"own": sources["own"] | {"limit": limit}})
    project.build(*AS_BUILT, "--select", "+int_training_questions")
    said = project.run("export", "stg_questions", "--output", out).stderr
    mark = f"Limited build: not every question was taken ({limit} of 6 in own)."
    for text in (said, card(out), project.run("report", "--format", "markdown").stdout):
        assert (mark in text) == (limit < 6)


def test_an_export_replaces_its_own_folder_with_the_same_bytes(built, out):
    built.run("export", "medreason", "--output", out)
    first = contents(out)
    built.run("export", "traces", "--output", out, "--format", "jsonl")
    built.run("export", "MedReason", "--output", out)
    assert contents(out) == first and list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("name", ["notes.txt", "README.md", ".git/HEAD"])
@pytest.mark.parametrize("was_exported", [False, True])
def test_a_users_files_are_never_lost(built, out, name, was_exported):
    if was_exported:
        built.run("export", "costs", "--output", out)
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("Mine.")
    before = contents(out)
    message = built.error("export", "medreason", "--output", out)
    assert (name if was_exported else "did not write") in message
    assert contents(out) == before


@pytest.mark.parametrize("failing", ["writing", "renaming"])
def test_a_failed_export_leaves_the_earlier_one(built, out, monkeypatch, failing):
    built.run("export", "costs", "--output", out)
    before, rename = contents(out), Path.rename

    def fail(*_):
        raise OSError(28, "No space left on device")

    if failing == "writing":
        monkeypatch.setattr(export_module, "dataset_card", fail)
    else:
        monkeypatch.setattr(
            Path, "rename", lambda a, b: (fail if a.name == "new" else rename)(a, b)
        )
    assert "No space left" in built.error("export", "medreason", "--output", out)
    assert contents(out) == before and list(out.parent.iterdir()) == [out]


def test_bad_requests_get_one_message(built, project, out):
    assert "Did you mean 'medreason'?" in built.error("export", "medreson", "-o", out)
    assert "has no column" in built.error("export", "costs", "-o", out, "--shape", "think")
    assert "is a file" in built.error("export", "costs", "-o", built.root / "graph.csv")
    assert "Nothing is built" in project.error("export", "medreason", "-o", out)
    assert not out.exists()
