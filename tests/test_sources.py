"""Each format's reader, the checks on gold answers, and sources on the Hub."""

import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from udfs.option_labels import label_kind
from udfs.question_options import inline_options, parse_options, split_question, without_options

STEM = "Which vitamin is lacking in scurvy?"
OPTIONS = ["Retinol", "Thiamine", "Ascorbate", "None"]
LETTERED = dict(zip("ABCD", OPTIONS, strict=True))
COLUMNS = {f"op{letter.lower()}": text for letter, text in LETTERED.items()}
MEDQA = {"question": STEM, "options": LETTERED, "answer_idx": "C", "answer": "Ascorbate"}
INLINE = " ".join(f"({letter}) {text}" for letter, text in LETTERED.items())
LISTED = "\n".join(f"{letter}. {text}" for letter, text in LETTERED.items())
CELLS = ",".join([STEM, *OPTIONS])
CHOSEN = [STEM, None, OPTIONS, "C", "Ascorbate"]
DECIDED = ["Is it safe?", "Aim.\nResult.", ["yes", "no", "maybe"], "B", "no"]
OPEN = [STEM, None, [], None, "Vitamin C"]
SELECT = ("--select", "+stg_questions", "--select", "rejected_rows")


def lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)


def parquet(*rows):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(list(rows)), sink)
    return sink.getvalue().to_pybytes()


def configure(project, format_name, name, content, **settings):
    project.write(name, content)
    source = {"format": format_name, "path": name, "split": "train"} | settings
    project.configure(sources={"quiz": source})


def allow_rejections(project):
    project.configure(vars={"max_rejected_share": 1})


def answers(project):
    project.build(*SELECT)
    return project.column("select answer from stg_questions order by id_in_dataset")


def reasons(project):
    return {row["row_number"]: row["reason"] for row in project.query("from rejected_rows")}


def numbered(*numbers):
    return lines(*({"question": f"Case {n}", **COLUMNS, "cop": c} for n, c in enumerate(numbers)))


SHAPES = {
    "medqa.original.jsonl": (lines(MEDQA), CHOSEN),
    "medqa.hub.parquet": (
        parquet(MEDQA | {"options": [{"key": k, "value": LETTERED[k]} for k in "DCBA"]}),
        CHOSEN,
    ),
    "medmcqa.original.json": (
        lines({"question": STEM, **COLUMNS, "cop": 4}),
        [*CHOSEN[:3], "D", "None"],
    ),
    "medmcqa.hub.parquet": (
        parquet({"question": STEM, **COLUMNS, "cop": 0}),
        [*CHOSEN[:3], "A", "Retinol"],
    ),
    "pubmedqa.original.json": (
        lines(
            {
                "7": {
                    "QUESTION": "Is it safe?",
                    "CONTEXTS": ["Aim.", "Result."],
                    "final_decision": "no",
                }
            }
        ),
        DECIDED,
    ),
    "pubmedqa.hub.parquet": (
        parquet(
            {
                "question": "Is it safe?",
                "context": {"contexts": ["Aim.", "Result."]},
                "final_decision": "no",
            }
        ),
        DECIDED,
    ),
    "pubmedqa.unlabelled.jsonl": (
        lines({"question": STEM, "context": "Aim.", "long_answer": "Vitamin C"}),
        [STEM, "Aim.", *OPEN[2:]],
    ),
    "mmlu.original.csv": (f"{CELLS},C\n", CHOSEN),
    "mmlu.hub.parquet": (parquet({"question": STEM, "choices": OPTIONS, "answer": 2}), CHOSEN),
    "mmlu.paper.jsonl": (
        lines({"problem_text": STEM, "choices": OPTIONS, "answer": ["c"]}),
        CHOSEN,
    ),
    "mmlu_pro.hub.parquet": (
        parquet({"question": STEM, "options": OPTIONS, "answer": "C", "answer_index": 2}),
        CHOSEN,
    ),
    "huatuo.hub.json": (json.dumps([{"Question": STEM, "Response": "Vitamin C"}]), OPEN),
    "huatuo.both.json": (
        json.dumps([{"question": "Another", "Question": STEM, "Response": "Vitamin C"}]),
        OPEN,
    ),
    "medxpertqa.original.jsonl": (
        lines(
            {
                "question": f"{STEM}\nAnswer Choices: {INLINE}",
                "options": [{"letter": k, "content": text} for k, text in LETTERED.items()],
                "label": ["C"],
            }
        ),
        CHOSEN,
    ),
    "medxpertqa.hub.jsonl": (
        lines({"question": f"{STEM} {INLINE}", "options": LETTERED, "label": "C"}),
        CHOSEN,
    ),
    "medbullets.original.csv": (
        f"question,opa,opb,opc,opd,answer_idx,answer\n{CELLS},C,Ascorbate\n",
        CHOSEN,
    ),
    "medbullets.hub.parquet": (
        parquet({"question": STEM, "options": LETTERED | {"E": ""}, "answer": "C"}),
        CHOSEN,
    ),
    "hle.choice.jsonl": (
        lines(
            {
                "question": f"{STEM}\n\nAnswer Choices:\n{LISTED}",
                "answer": "C",
                "answer_type": "multipleChoice",
            }
        ),
        CHOSEN,
    ),
    "hle.exact.jsonl": (
        lines({"question": STEM, "answer": "Vitamin C", "answer_type": "exactMatch"}),
        OPEN,
    ),
    "table.letters.csv": (
        f"Quiz\nQuestion,Option A,Option B,Option C,Option D,Answer\n{CELLS},(c)\n",
        CHOSEN,
    ),
    "table.text.csv": (f"stem,a,b,c,d,e,correct answer\n{CELLS},,ascorbate.\n", CHOSEN),
    "table.labelled.csv": (f'question,options,answer\n{STEM},"{OPTIONS}",C. Ascorbate\n', CHOSEN),
    "table.inline.jsonl": (lines({"question": f"{STEM}\n{LISTED}", "answer": "C"}), CHOSEN),
    "table.open.tsv": (f"question\tanswer\n{STEM}\tVitamin C\n", OPEN),
    "table.decision.csv": ('question,context,answer\nIs it safe?,"Aim.\nResult.",No\n', DECIDED),
}


def test_every_shape_of_every_format_gives_its_gold_answer(project):
    sources = {
        name: {"format": name.split(".")[0], "path": name, "split": "test"} for name in SHAPES
    }
    for name, (content, _) in SHAPES.items():
        project.write(name, content)
    project.configure(sources=sources)
    project.build(*SELECT)
    rows = project.query(
        "select source, question, context, options, answer_letter, answer from stg_questions"
    )
    found = {row.pop("source"): list(row.values()) for row in rows}
    assert found == {name: expected for name, (_, expected) in SHAPES.items()}


def test_a_long_explanation_is_kept_whole(project):
    row = {"question": STEM, "answer": "Vitamin C", "explanation": "x" * 40_000}
    configure(project, "table", "quiz.jsonl", lines(row))
    project.build(*SELECT)
    assert project.value("select answer_explanation from stg_questions") == row["explanation"]


def test_no_sources_give_empty_tables(project):
    assert answers(project) == []


def test_each_unreadable_row_is_rejected_with_its_reason(project):
    faults = {
        "contradicts its text": MEDQA | {"answer_idx": "B"},
        "the answer is missing": MEDQA | {"answer_idx": None, "answer": " "},
        "the question is empty": MEDQA | {"question": "\n"},
        "names none of the 4 options": MEDQA | {"answer_idx": "E"},
        "'A,C' names none": MEDQA | {"answer_idx": "A,C"},
        "repeats the gold option": MEDQA | {"options": LETTERED | {"A": "ascorbate."}},
        "option B is empty": MEDQA | {"options": {k: LETTERED[k] for k in "ACD"}},
        "the options are missing": MEDQA | {"options": None},
        "the options cannot be read": MEDQA | {"options": [["a"], ["b"]]},
        "2 to 26 options": MEDQA | {"options": [f"Drug {n}" for n in range(27)]},
        "max_source_question_characters is 20000": MEDQA | {"question": "word " * 400_000},
        "not valid JSON": '{"question": "Cut of',
    }
    genotypes = {"question": "Which?", "options": ["AA", "Aa", "aa"], "answer_idx": "b"}
    configure(project, "medqa", "quiz.jsonl", lines(*faults.values(), genotypes))
    allow_rejections(project)
    assert f"{len(faults)} input rows could not be read" in project.build(*SELECT).stderr
    assert answers(project) == ["Aa"]
    found = reasons(project)
    for row_number, reason in enumerate(faults, 1):
        assert reason in found[row_number]


@pytest.mark.parametrize(
    ("format_name", "second"),
    [("mmlu_pro", {"answer_index": 3}), ("table", {"answer_text": "Retinol"})],
)
def test_two_answer_columns_must_agree(project, format_name, second):
    row = {"question": STEM, "options": OPTIONS, "answer": "C"} | second
    configure(project, format_name, "quiz.jsonl", lines(row))
    assert "Most rows of source 'quiz' are rejected" in project.error("build", *SELECT)
    assert "contradicts" in reasons(project)[1]


@pytest.mark.parametrize(
    ("numbers", "settings"), [((1, 2, 3), {}), ((0, 4), {}), ((0, 1, 2), {"answer_base": 1})]
)
def test_a_file_that_cannot_tell_how_it_counts_stops_the_build(project, numbers, settings):
    configure(project, "medmcqa", "quiz.json", numbered(*numbers), **settings)
    assert "answer_base" in project.error("build", *SELECT)


def test_answer_base_settles_the_count(project):
    configure(project, "medmcqa", "quiz.json", numbered(1, 2, -1), answer_base=1)
    assert answers(project) == ["Retinol", "Thiamine"]
    assert reasons(project) == {3: "the answer is missing"}


def test_each_file_of_a_glob_counts_in_its_own_way_whatever_where_leaves(project):
    project.write("a.json", numbered(0, 2))
    configure(project, "medmcqa", "b.json", numbered(4, 2), path="?.json", where="cop = 2")
    assert answers(project) == ["Ascorbate", "Thiamine"]
    assert project.column("select id_in_dataset from stg_questions order by 1") == ["2", "4"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["Group?,B,A,O,A", "Drug?,x,y,z,C"], ["B", "z"]),
        (["Group?,B,A,O,A", "Drug?,xx,yy,zz,zz"], ["A", "zz"]),
        (["Group?,B,A,O,A"], []),
        (["Dose?,2,3,1,3", "Rate?,50,60,70,60", "Typo?,5,6,7,3"], ["60"]),
    ],
)
def test_the_file_decides_whether_an_answer_is_a_text_or_a_key(project, rows, expected):
    configure(project, "table", "quiz.csv", lines("question,a,b,c,answer", *rows))
    allow_rejections(project)
    assert answers(project) == expected


def test_columns_maps_a_users_own_names(project):
    columns = {"question": "Frage", "options": ["W", "X", "Y", "Z"], "answer": "Lösung"}
    content = f"Frage,W,X,Y,Z,Lösung,answer_key\n{CELLS},c,A\n".replace(",", ";")
    configure(project, "table", "quiz.csv", content, columns=columns)
    assert answers(project) == ["Ascorbate"]


def test_lists_of_ids_split_a_file(project):
    project.write("ids.json", '{"20": "yes"}')
    project.write("quiz.jsonl", lines(MEDQA | {"id": 10}, MEDQA | {"id": 20}))
    source = {"format": "medqa", "path": "quiz.jsonl"}
    project.configure(
        sources={
            "seen": source | {"split": "train", "except_ids": "ids.json"},
            "unseen": source | {"split": "test", "only_ids": "ids.json", "trace": False},
        }
    )
    project.build(*SELECT)
    rows = project.query("select id_in_dataset, split, is_traced from stg_questions order by 1")
    assert [list(row.values()) for row in rows] == [["10", "train", True], ["20", "test", False]]


@pytest.mark.parametrize(
    ("format_name", "content", "settings", "message"),
    [
        ("table", "text,answer\nWhy?,So", {}, "quiz.csv has no column 'question'"),
        ("medmcqa", "question,opa,opb,opd,cop\nWhy?,a,b,c,0", {}, "no column 'opc'"),
        ("table", "question,first,second,answer\nWhy?,x,y,B", {}, "no column 'options'"),
        ("table", "question,answer\nWhy?,So", {"columns": {"answer": "gold"}}, "no column 'gold'"),
        ("table", "question,answer\nWhy?,So", {"columns": {"anser": "answer"}}, "no field 'anser'"),
        ("mmlu", "Why?,w,x,y,B", {}, "needs the 6 columns"),
        ("table", "question,answer\nWhy?,So", {"where": "year = 1"}, "Check `where`"),
        ("table", "question,answer\nWhy?,So", {"where": "false"}, "leave no row"),
        ("table", "id,question,answer\n7,Why?,So", {"except_ids": "quiz.csv"}, "such as '7'"),
        ("table", "", {"encoding": "klingon"}, "is no encoding"),
        ("table", "", {"path": "absent.csv"}, "there is no file"),
        ("tabel", "", {}, "there is no format 'tabel'"),
        ("table", "", {"split": "Train"}, "Write `train`"),
        ("table", "", {"split": "training"}, "Write `train`"),
    ],
)
def test_a_mistake_stops_the_build_and_is_named(project, format_name, content, settings, message):
    configure(project, format_name, "quiz.csv", content, **settings)
    assert message in project.error("build", *SELECT)


def test_ids_survive_moves_additions_and_corrections(project):
    def ids(*rows):
        configure(project, "table", "quiz.csv", lines("question,a,b,answer,explanation", *rows))
        project.build(*SELECT)
        rows = project.query("select answer_explanation, question_id from stg_questions")
        return dict(row.values() for row in rows)

    before = ids("One?,x,y,A,first", "One?,x,y,A,second", "Two?,x,y,A,third")
    after = ids("New?,x,y,A,new", "Two?,x,y,B,third", "One?,x,y,A,second", "One?,x,y,A,first")
    assert len(set(before.values())) == 3
    assert before.items() < after.items()
    assert sorted(project.column("select sample_rank from stg_questions")) == [1, 2, 3, 4]


def test_one_macro_adds_a_format(project):
    project.write(
        "macros/cards.sql",
        "{% macro read_cards(source) %} {{ required_field('front') }} as question, "
        "{{ required_field('back') }} as answer, [] as options, true as may_be_open "
        "{% endmacro %}",
    )
    configure(project, "cards", "cards.csv", "front,back\nWhy?,Because\n")
    assert answers(project) == ["Because"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('{"2": "y", "1": "x"}', ["x", "y"]),
        ('{"label": ["B", "A"], "text": ["y", "x"]}', ["x", "y"]),
        ("[0.10, 2]", ["0.10", "2"]),
        ('["A. Heparin", "B. Aspirin"]', ["Heparin", "Aspirin"]),
        ('["A. baumannii", "B. cereus"]', ["A. baumannii", "B. cereus"]),
        ("a) x b) y", ["x", "y"]),
        ("x | y", ["x", "y"]),
        ("['x' 'y']", None),
        ("A. Vitamin B. B. Zinc", None),
        ('["B) Aspirin", "A) Heparin"]', ["Heparin", "Aspirin"]),
        ('["B. cereus", "A. baumannii"]', None),
        ("B. cereus\nA. baumannii", None),
        ('["(a) 1, (b) 2", "(a) 2, (b) 1"]', ["(a) 1, (b) 2", "(a) 2, (b) 1"]),
        ('["(b) and (c)", "(a) only"]', ["(b) and (c)", "(a) only"]),
        ('{"A": "B. Aspirin", "B": "A. Heparin"}', None),
        ('["C - only at night", "A - x", "B - y"]', ["x", "y", "only at night"]),
        ('["C. Zinc", "A. Iron", "Copper"]', None),
        ("C Zinc\nA Iron\nB Copper", None),
        ("② y ① x", ["x", "y"]),
    ],
)
def test_options_are_read_in_order_or_not_at_all(text, options):
    assert parse_options(text) == options


def test_only_a_closing_list_of_options_leaves_the_question():
    question = "A. Rest\nB. Ice\nWhich order?\nAnswer Choices:\nA. A then B\nB. B then A"
    assert without_options(question, inline_options(question)) == "A. Rest\nB. Ice\nWhich order?"
    assert without_options("Is it x or y", ["x", "y"]) == "Is it x or y"


@pytest.mark.parametrize(
    ("question", "answer", "options"),
    [
        ("Why?\nE. coli grows.\nA. Uu\nB. Vv\nC. Ww\nD. Xx", "A", ["Uu", "Vv", "Ww", "Xx"]),
        ("Why? A. Uu B. Vv C. Ww D. E. coli", "A", ["Uu", "Vv", "Ww", "E. coli"]),
        ("Why? A. Uu B. Vv C. Ww D. Toxic E. coli", "A", None),
        ("Why?\nA. Uu  B. Vv\nC. Ww  D. Xx", "A", ["Uu", "Vv", "Ww", "Xx"]),
        ("Why?\nA. Uu  C. Ww\nB. Vv  D. Xx", "A", None),
        ("Why?\nA. Uu\nB. Vv\nD. Xx", "A", None),
        ("Why?\nA. Uu\nB. Vv\nIt is Vv, of course.", "B", None),
        ("Why?\nA. Uu\nB. Vv\nChoose the option that is not true.", "B", None),
        ("Why?\nA. Uu\nB. Vv and\nmore\n\nAnswer:", "B", ["Uu", "Vv and\nmore"]),
        ("Which?\na. Uu\nb. Vv\n1) a only\n2) both", "2", ["a only", "both"]),
        ("Which? a. Uu b. Vv c. Ww 1) a, b 2) b, c 3) none", "2", ["a, b", "b, c", "none"]),
        ("Why? (A) Uu (B) Vv (C) Ww Answer with one letter.", "C", ["Uu", "Vv", "Ww"]),
        ("Explain:\n1. Uu\n2. Vv", "They differ.", []),
        ("How many hold?\n1. Uu\n2. Vv", "2", []),
    ],
)
def test_a_question_is_split_only_where_one_reading_fits(question, answer, options):
    assert split_question(question, answer).options == options


def test_which_open_answers_are_like_labels():
    kinds = {
        "letter": ["b", '["C"]', "Option 2", "A, C", "d) Spirometry", "Б", "The answer is B."],
        "count": ["4", "1,2", "K", "II", "AB"],
        None: ["E. coli", "B-cell lymphoma", "2.5 mg", "46", "1. Rest\n2. Ice", "A.D.H.", "A rash"],
    }
    for kind, texts in kinds.items():
        assert {text: label_kind(text) for text in texts} == dict.fromkeys(texts, kind)


class Hub(BaseHTTPRequestHandler):
    """The two routes of the Hub that a download uses."""

    def do_GET(self):
        self.server.requests.append(self.path)
        commits = self.server.commits
        commit = next((each for each in commits if each in self.path), list(commits)[-1])
        body = commits[commit].encode()
        if self.path.startswith("/api/"):
            files = [{"rfilename": "data/train-0.jsonl"}, {"rfilename": "README.md"}]
            body = json.dumps({"id": "lab/quiz", "sha": commit, "siblings": files}).encode()
        is_gated = "gated" in self.path and "/resolve/" in self.path
        self.send_response(403 if is_gated else 200)
        self.send_header("X-Error-Code", "GatedRepo" if is_gated else "")
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.commits = [], {"a" * 40: lines(MEDQA)}
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PIPELINE_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def on_hub(project, repository="lab/quiz", path="data/train-*"):
    source = {"format": "medqa", "hub": repository, "path": path, "split": "train"}
    project.configure(sources={"quiz": source})


def test_a_hub_source_stays_at_its_commit_and_asks_only_once(project, hub):
    on_hub(project)
    assert answers(project) == ["Ascorbate"]
    hub.commits["b" * 40] = lines(MEDQA | {"answer_idx": "A", "answer": "Retinol"})
    hub.requests.clear()
    project.delete_warehouse()
    assert answers(project) == ["Ascorbate"]
    assert hub.requests == []
    (project.root / "hub.lock.json").unlink()
    assert answers(project) == ["Retinol"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"repository": "lab/gated"}, "Accept its terms"), ({"path": "test-*"}, "has no file test-*")],
)
def test_the_hubs_refusals_say_what_to_do(project, hub, settings, message):
    on_hub(project, **settings)
    assert message in project.error("build", *SELECT)


def test_checking_for_changes_imports_nothing_heavy():
    heavy = "{'duckdb', 'pyarrow', 'huggingface_hub', 'openpyxl'}"
    code = f"import sys, pipeline.inputs.questions; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
