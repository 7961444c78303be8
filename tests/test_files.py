"""Files as people save them."""

import gzip
import json
from datetime import date, datetime, time

import duckdb
import openpyxl
import pytest
from openpyxl.styles import Font

from pipeline.errors import PipelineError
from pipeline.inputs.cell_text import shown_text
from pipeline.inputs.files import open_table
from pipeline.inputs.headers import UNSHOWN

KNOWN = ("code", "drug_name")
CLEAN = 'code,drug_name\n007,NA\n1.50,"None, or ""few"""\n'
ROWS = [{"code": "007", "drug_name": "NA"}, {"code": "1.50", "drug_name": 'None, or "few"'}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    connection = duckdb.connect(config={"temp_directory": str(path.parent)})
    relation = open_table(connection, path, KNOWN, **options)
    return connection.sql(f"from {relation}").to_arrow_table().to_pylist()


def known_cells(rows):
    return [{name: row[name] for name in KNOWN} for row in rows]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("keep_broken_rows", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CLEAN),
        ("odd [1] 'name'.CSV", CLEAN),
        ("bom.csv", "\ufeff" + CLEAN),
        ("crlf.csv", CLEAN.replace("\n", "\r\n")),
        ("mixed.csv", CLEAN.replace("\n", "\r\n", 1).replace("NA\n", "NA\r")),
        ("spaces.csv", " \n" + CLEAN.replace("NA\n", "NA\n   \n") + "\t\n"),
        ("mixed.csv.gz", gzip.compress(CLEAN.replace("NA\n", "NA\r\n \n").encode(), mtime=0)),
        ("semicolons.csv", 'sep=;\ncode;drug_name\n007;NA\n1.50;"None, or ""few"""\n'),
        ("tabs.tab", 'code\tdrug_name\n007\tNA\n1.50\t"None, or ""few"""'),
        ("header.csv", CLEAN.replace("code,drug_name", " CODE ,Drug Name")),
        ("blank.csv", "\n" + CLEAN.replace("NA\n", "NA\n\n,\n") + ",\n"),
        ("title.csv", "Formulary, spring\n\n" + CLEAN),
        ("twice.csv", CLEAN.replace("NA\n", "NA\n\ufeffCode,Drug name\n")),
        ("fenced.csv", f"```csv\n{CLEAN}```\n"),
        ("spaced.csv", CLEAN.replace(',"', ', "').replace(",NA", ", NA,")),
        ("packed.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("lines.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("lines.json", LINES.replace("code", "Code")),
        ("decimal.jsonl", LINES.replace('"1.50"', "1.50")),
        ("list.json", json.dumps(ROWS, indent=2)),
        ("wrapped.json", json.dumps({"version": 2, "data": ROWS})),
        ("keyed.json", json.dumps({"x": ROWS[0], "y": ROWS[1]})),
        ("columns.json", json.dumps({k: dict(enumerate(r[k] for r in ROWS)) for k in KNOWN})),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value[:30] else "",
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name, content, keep_broken_rows):
    assert known_cells(read(tmp_path / name, content, keep_broken_rows=keep_broken_rows)) == ROWS


def test_a_header_alone_is_an_empty_table(tmp_path):
    assert read(tmp_path / "empty.csv", "code,drug_name\n") == []


def test_a_quote_far_down_a_file_is_read(tmp_path):
    rows = read(tmp_path / "long.csv", "code,drug_name\n" + "1,a\n" * 50_000 + '2,"b,c"\n')
    assert rows[-1] == {"code": "2", "drug_name": "b,c"}


def test_parquet_keeps_types_and_gets_the_same_names(tmp_path):
    path = tmp_path / "rows.parquet"
    duckdb.sql("""select 7 as "Code", ['a'] as "Drug Name" """).write_parquet(str(path))
    assert read(path) == [{"code": 7, "drug_name": ["a"]}]


def test_names_that_differ_in_case_do_not_depend_on_their_order(tmp_path):
    lines = '{"Code": "upper", "code": "lower"}\n{"code": "lower", "Code": "upper"}\n'
    assert read(tmp_path / "rows.jsonl", lines) == [{"code": "lower", "code_2": "upper"}] * 2


def test_a_file_with_no_header_takes_the_default_names(tmp_path):
    for content in (CLEAN, CLEAN.partition("\n")[2]):
        assert read(tmp_path / "rows.csv", content, default_names=KNOWN) == ROWS


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    path = tmp_path / "book.xlsx"
    rows = [["Formulary"], [], ["Code", "Drug name"], [7, 0.5], [], ["007", datetime(2020, 1, 2)]]
    book = workbook(path, notes=[["Read me"]], drugs=rows)
    book["drugs"]["B4"].number_format = "0%"
    book.save(path)
    assert [list(row.values()) for row in read(path)] == [["7", "50%"], ["007", "2020-01-02"]]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.125, "0%", "13%"),
        (1250.5, "#,##0.00", "1,250.50"),
        (-8, "0.0;(0.0)", "(8.0)"),
        (-2, '+0 "SD";-0 "SD"', "-2 SD"),
        (7, "000", "007"),
        (1.5, "# ?/?", "1 1/2"),
        (100_000, "0.0E+00", "1.0E+05"),
        (time(1, 10), "h:mm", "1:10"),
        (datetime(2020, 1, 2), "d-mmm", f"{UNSHOWN}a partial date"),
        (5, "[<1]0.0;0", f"{UNSHOWN}a number in the format"),
    ],
)
def test_a_cell_gives_what_its_format_shows_or_says_why_not(value, number_format, shown):
    cell = openpyxl.Workbook().active.cell(1, 1, value)
    cell.number_format = number_format
    text = shown_text(cell)
    assert text == shown or (shown.startswith(UNSHOWN) and text.startswith(shown))


def test_struck_text_and_formulas_without_a_result_are_not_passed_off(tmp_path):
    path = tmp_path / "book.xlsx"
    book = workbook(path, drugs=[KNOWN, ["=1+1", "Aspirin"]])
    book["drugs"]["B2"].font = Font(strike=True)
    book.save(path)
    [row] = read(path)
    assert row["code"] == f"{UNSHOWN}a formula that was never calculated"
    assert row["drug_name"] == f"{UNSHOWN}text that is struck through"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_can_be_named(tmp_path, encoding):
    content = "code,drug_name\n1,Ménière\n".encode(encoding)
    assert read(tmp_path / "a.csv", content, encoding=encoding)[0]["drug_name"] == "Ménière"


def test_a_path_leads_to_nested_rows_and_keeps_the_text_around_them(tmp_path):
    content = json.dumps({"wards": [{"case": "Gout", "drugs": ROWS}, {"drugs": ROWS[:1]}]})
    rows = read(tmp_path / "a.json", content, json_path="wards.*.drugs")
    assert known_cells(rows) == [*ROWS, ROWS[0]]
    assert [row["parent_case"] for row in rows] == ["Gout", "Gout", None]
    with pytest.raises(PipelineError, match="Did you mean 'wards'"):
        read(tmp_path / "a.json", json_path="ward")


def test_a_users_own_table_keeps_its_types(tmp_path):
    content = "n,x,code,ok,day\n9,1.5,007,true,2020-01-02\n10,2,8,FALSE,\n"
    first, second = read(tmp_path / "a.csv", content, is_typed=True)
    assert list(first.values()) == [9, 1.5, "007", True, date(2020, 1, 2)]
    assert list(second.values()) == [10, 2.0, "8", False, None]
    row = {"n": 9, "x": 1.5, "code": "10", "ok": True, "tags": ["a"], "dose": {"mg": 2.5}}
    assert read(tmp_path / "a.json", json.dumps([row]), is_typed=True) == [row]


def test_a_users_own_table_takes_no_doubtful_type(tmp_path):
    path = tmp_path / "a.csv"
    [row] = read(path, "drug;dose;n\niron ;1,5;2.000\n", is_typed=True)
    assert list(row.values()) == ["iron", "1,5", "2.000"]
    assert len(read(path, "drug,dose,n\niron,NA,NA\nzinc,1,2\n", is_typed=True)) == 2
    for second_row in (",mg,", "name,low,high"):
        with pytest.raises(PipelineError, match="second row of the header"):
            read(path, f"drug,dose,n\n{second_row}\niron,1,2\n", is_typed=True)


def test_one_of_several_sheets_must_be_named(tmp_path):
    path = tmp_path / "book.xlsx"
    workbook(path, old=[KNOWN, ["1", "a"]], new=[KNOWN, ["2", "b"]])
    with pytest.raises(PipelineError, match=r"old, new.*`sheet`"):
        read(path)
    with pytest.raises(PipelineError, match="Did you mean 'new'"):
        read(path, sheet="neww")
    assert read(path, sheet="new") == [{"code": "2", "drug_name": "b"}]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("cut.jsonl", '{"code": "1\n' + LINES, "not valid JSON"),
        ("twice.jsonl", '{"code": "1", "code": "2"}\n' + LINES, "'code' is set twice"),
        ("scalar.jsonl", "12\n" + LINES, "not a JSON object"),
        ("half.jsonl", '{"code": "\\ud83d"}\n' + LINES, "surrogate"),
        ("wide.csv", CLEAN.replace("007", "1,two,three\n007"), "more cells than the 2 columns"),
    ],
)
def test_a_broken_row_spoils_no_other(tmp_path, name, content, problem):
    broken, *rest = read(tmp_path / name, content, keep_broken_rows=True)
    assert problem in broken["_problem"]
    assert known_cells(rest) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.csv", None, "No such file"),
        ("empty.csv", "\n", "empty"),
        ("header.csv", "code,drug_name\n", "no rows"),
        ("latin.csv", "code,drug_name\n1,é\n".encode("cp1252"), "UTF-8"),
        ("wide.csv", CLEAN.encode("utf-16"), "UTF-8"),
        ("quote.csv", 'code,drug_name\n1,"open\n2,b\n', "line 2"),
        ("twice.csv", "code,drug_name,code\n1,a,2\n", "two columns are named 'code'"),
        ("cut.json", json.dumps(ROWS)[:-5], "not valid JSON at line 1"),
        ("cut.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "ended"),
        ("text.parquet", CLEAN, "not a parquet file"),
        ("text.xlsx", CLEAN, "not an xlsx workbook"),
        ("old.xls", CLEAN, "must end in"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(PipelineError, match=f"{name}: .*{cause}"):
        read(tmp_path / name, content, keep_broken_rows=True)
