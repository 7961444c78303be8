"""Time `pipeline serve` on a built project."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks.harness import PIPELINE

REPEATS = 9
SEARCHES = [
    "",
    "q=patient",
    "q=chest+pain+troponin",
    "q=%22shortness+of+breath%22&outcome=kept&correct=false",
    "q=nosuchword",
    "q=the&page=20",
]


def time_requests(url: str) -> None:
    opener = build_opener(ProxyHandler({}))
    first_page = json.load(opener.open(f"{url}api/questions?source=made_up"))
    story = f"questions/{first_page['rows'][0]['question_id']}?prompts=1"
    last_page = f"api/tables/stg_questions?page={first_page['total'] // 25}"
    for path in [*(f"?{query}" for query in SEARCHES), story, last_page]:
        seconds = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            opener.open(url + path).read()
            seconds.append(time.perf_counter() - started)
            time.sleep(0.15)
        print(f"  median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s: /{path}")


def time_server(project: Path) -> None:
    started = time.perf_counter()
    command = [PIPELINE, "serve", "--port=0", "--project-dir", str(project)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            print(f"serve: listening after {time.perf_counter() - started:.1f} s")
            time_requests(url)
        finally:
            server.terminate()
