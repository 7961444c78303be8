"""Every benchmark, one after another, each in a process of its own."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/performance.md")
    parser.add_argument("--count", type=int, default=55_000, help="questions in the large build")
    parser.add_argument("--peers", type=Path, default=Path("target/peers"))
    arguments = parser.parse_args()
    data, count, peers = arguments.data, arguments.count, ("--peers", arguments.peers)

    def python(*words: object) -> None:
        subprocess.run([sys.executable, *map(str, words)], check=True)

    with tempfile.TemporaryDirectory() as name:
        graph, full = Path(name) / "kg.csv", Path(name) / "full.csv"
        python(data / "make_graph.py", graph)
        python(data / "make_graph.py", full, "--full")
        for module, *rest in [
            ("commands", *peers),
            ("traces", data, *peers),
            ("paths", data, "--graph", full),
            ("embedding", data),
            ("parser", data),
            ("sources", data),
            ("overlap", data, "--count", count),
            ("cost", data, graph),
            ("scale", data, "--count", count),
            ("scale", data, "--count", 1000, "--graph", full),
            ("scale", data, "--count", count, "--graph", full),
        ]:
            print(f"\n== {module} ==", flush=True)
            python("-u", "-m", f"benchmarks.{module}", *rest)


main()
