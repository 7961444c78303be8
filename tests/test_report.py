"""`pipeline report`: its figures, its escaping, projects that lack tables, and the page itself."""

import re
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from pipeline.browse.review.votes import Pair, Votes
from pipeline.publish import markdown
from tests.fake_server import FakeServer, error
from tests.publishing import BENCHMARK, HLE_TEXT, KEY, NODE, RELATION
from tests.serving import copy_of, watched_page

SECTIONS = [
    *("Dataset", "Funnel", "Linking", "Paths", "Chains", "Benchmark overlap", "Cost"),
    *("Benchmark scores", "Preferences", "Kept examples", "Wrong traces", "Lineage"),
]
SPECIALTY = "_$x^$ <em>"


@pytest.fixture(scope="module")
def reviewed(published, tmp_path_factory):
    project = copy_of(published, tmp_path_factory.mktemp("report"))
    with closing(Votes(project.root / "journal" / "votes.sqlite")) as votes:
        for number, specialty in enumerate([SPECIALTY] * 3 + ["undecided"]):
            texts = ("Which?", "(A)", "Ours.", "Theirs.")
            pair = Pair("test", "_ours", "theirs", f"q{number}", "own", specialty, *texts)
            showing = votes.show(pair, "reviewer")
            ours = "left" if showing.left == "Ours." else "right"
            votes.cast(showing.showing_id, ours if specialty == SPECIALTY else "neither")
    project.build("--select", "review_votes+")
    return project


@pytest.fixture(scope="module")
def page_file(reviewed):
    reviewed.run("report", "--output", reviewed.root / "new" / "report.html")
    return reviewed.root / "new" / "report.html"


@pytest.fixture(scope="module")
def tables(reviewed):
    return reviewed.run("report", "--format", "markdown").stdout


def page_of(project):
    project.run("report", "--output", project.root / "report.html")
    return (project.root / "report.html").read_text(encoding="utf-8")


def titles(page):
    return re.findall("<h2>(.*)</h2>", page)


def written(row, measure, sign=""):
    value, low, high = (
        f"{100 * row[measure + end]:{sign}.1f}".replace("-", "−") for end in ("", "_low", "_high")
    )
    return f"{value} ({low}, {high})"


def test_the_tables_count_what_happened(tables):
    for row in (
        "| Total | 6 | 5 | 3 | 50.0% |",
        "| questions | Benchmark overlap | 1 | 1 |",
        "| generate | Wrong conclusion | 1 | 1 |",
        "| zzyzx | 1 | 0 |",
        "| 2 | 5 | 5 |",
        "| indication | 5 | 100.0% |",
        "| own | 2 | 1 | 50.0% | 1 |",
        "| max_hops | 3 |",
        "| all | 4 | 3 | 0 | 1 | 0 | 0 | 100.0 (43.8, 100.0) |",
        "| undecided | 1 | 0 | 0 | 1 | 0 | 0 | – |",
    ):
        assert row in tables
    assert "The dollars leave out 9 calls" in tables
    assert "build:" not in tables


def test_scores_and_differences_end_with_the_average_and_its_interval(reviewed, tables):
    [average] = reviewed.query("from benchmark_averages where model = 'tuned'")
    [gain] = reviewed.query("from average_comparisons where model = 'tuned'")
    lines = tables.splitlines()
    for start, end in (
        ("| tuned | 100.0 (", written(average, "accuracy")),
        ("| tuned − base | +100.0 (", written(gain, "difference", "+")),
    ):
        [line] = [line for line in lines if line.startswith(start)]
        assert line.endswith(f"| {end} |") and line.count("(") == 4
    assert "base − tuned" not in tables


def test_failed_calls_are_shown_beside_the_gain_that_they_make(published, tables, tmp_path):
    project = copy_of(published, tmp_path / "copy")
    with FakeServer(lambda _: error(500, "Out of memory")) as server:
        project.configure(
            llms=project.target["llms"] | {"base": server.llm(model="small", max_attempts=1)}
        )
        project.build("--select", "int_trace_replies+", "--vars", "{max_hops: 3}", exit_code=None)
    report = project.run("report", "--format", "markdown").stdout
    assert "10 scored calls failed" in report.partition("## ")[0]
    [gains] = [line for line in report.splitlines() if line.startswith("| tuned − base")]
    assert re.findall(r"(\d+) failed", gains) == ["2", "1", "1", "4"]
    assert "scored call" not in tables


def test_markdown_renders_data_as_text(tables):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(tables)
    tags = {"h1", "h2", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", page)) == tags
    for text in (NODE, RELATION, BENCHMARK, SPECIALTY):
        assert f">{text.replace('<', '&lt;').replace('>', '&gt;')}</td>" in page


@pytest.mark.parametrize(
    "text", ["![x](http://a.example/b)", "a_b _c_ **d** `e` ~~f~~", "# x", "- x", "a\\|b &amp;"]
)
def test_escaped_markdown_is_the_text_itself(text):
    parser = MarkdownIt("commonmark").enable("strikethrough")
    assert parser.render(markdown.escape(text)) == f"<p>{text.replace('&', '&amp;')}</p>\n"


def test_the_page_repeats_and_holds_nothing_private(reviewed, page_file):
    page = page_file.read_text(encoding="utf-8")
    assert titles(page) == SECTIONS
    assert page_of(reviewed) == page
    for private in (KEY, HLE_TEXT, "someone", str(reviewed.root), "127.0.0.1", "\x1b"):
        assert private not in page


def test_the_page_in_chromium(page_file, browser):
    page, faults = watched_page(browser)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(page_file.as_uri())
    assert requested == [page_file.as_uri()] and faults == []
    assert page.locator("script, img, i, u, em, td b").count() == 0
    assert "<script>alert(1)</script>" in page.inner_text("#kept-examples")
    assert "{{ 7*7 }}" in page.inner_text("#wrong-traces")

    drawn = page.locator("svg text").all_text_contents()
    assert {NODE, RELATION, BENCHMARK, SPECIALTY, "_ours over theirs"} <= set(drawn)
    assert {"can be treated with", "int_generate_replies"} <= set(drawn)
    charts = page.locator(".chart > svg").all()
    assert len(charts) == 13 and all(chart.bounding_box()["height"] > 40 for chart in charts)
    ids = page.eval_on_selector_all("section, clipPath", "all => all.map(each => each.id)")
    assert len(set(ids)) > len(SECTIONS)

    page.click("nav >> text=Cost")
    page.click("#cost summary")
    assert "from costs" in page.inner_text("#cost pre")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    ("setting", "shown", "absent"),
    [
        ({"graph": None}, "Wrong traces", {"Funnel", "Paths", "Kept examples"}),
        ({"roles": {"default": "teacher"}}, "Funnel", {"Benchmark scores", "Wrong traces"}),
    ],
)
def test_a_project_with_one_half(published, tmp_path, setting, shown, absent):
    project = copy_of(published, tmp_path / "copy")
    project.configure(**setting)
    project.build("--offline", "--vars", "{max_hops: 3}")
    page = page_of(project)
    assert shown in titles(page) and not absent & set(titles(page))
    assert 'class="warning"' not in page


def test_a_limited_run_half_done_says_so(published, tmp_path):
    project = copy_of(published, tmp_path / "copy")
    project.build("--offline", "--limit", 1, "--select", "+stg_questions")
    page = page_of(project)
    for mark in ("Limited build", "From an earlier build: data_statistics", "out of date"):
        assert mark in page

    project.delete_warehouse()
    project.build("--offline", "--select", "+source_statistics")
    page = page_of(project)
    assert "models not built yet" in page and "Not built yet: funnel_statistics" in page


def test_a_run_with_no_reply_yet_and_a_replaced_model(published, tmp_path):
    project = copy_of(published, tmp_path / "copy")
    project.write("models/data_statistics.sql", "select 1 as other")
    project.build("--offline", "--vars", "{reply_max_tokens: 9, trace_max_tokens: 9}")
    page = page_of(project)
    assert "25 calls got no reply" in page and "Not finished" in page
    assert "data_statistics is left out" in page


def test_bad_requests_get_one_message(reviewed, project, tmp_path):
    assert "Nothing is built" in project.error("report", "--output", tmp_path / "report.html")
    assert "is a folder" in reviewed.error("report", "--output", tmp_path)


def test_a_markdown_file_needs_no_format(reviewed, tables, tmp_path):
    reviewed.run("report", "--output", tmp_path / "tables.md")
    assert (tmp_path / "tables.md").read_text(encoding="utf-8") == tables
