"""Times the review pages over HTTP, and measures an export's memory, on a filled ledger.

cargo run --release -p adjure-ledger --example million -- LEDGER
python3 benchmarks/ledger/read.py target/release/adjure LEDGER --export jsonl
"""

import argparse
import http.client
import json
import re
import shlex
import statistics
import subprocess
import time
from pathlib import Path

REPEATS = 15
PAGES = [
    "/",
    "/?decision=abuse",
    "/?decision=abuse&proposed=P1",
    "/next",
    "/history",
    "/history?decision=abuse&status=rejected",
    "/history?search=the",
    "/history?search=please+account+order",
    "/history?search=777777",
    "/history?search=ticket+4242",
    "/history?search=absent",
    "/history?search=please&status=rejected",
    "/overview",
    "/overview?decision=triage&days=30",
]


def get(connection: http.client.HTTPConnection, path: str) -> tuple[float, bytes]:
    """The milliseconds to the last byte, and the body."""
    started = time.perf_counter()
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status not in (200, 303):
        raise SystemExit(f"{path} gave {response.status}")
    return 1000 * (time.perf_counter() - started), body


def time_pages(port: int) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    oldest = json.loads(get(connection, "/api/records?oldest_first=true&limit=1000")[1])
    deep = [f"/history?after={oldest['next']}", f"/records/{oldest['records'][0]['id']}"]
    for path in PAGES + deep:
        times = [get(connection, path)[0] for _ in range(REPEATS)]
        print(f"{path:48} median {statistics.median(times):6.1f} ms, slowest {max(times):6.1f} ms")


def serve(adjure: str, ledger: str) -> None:
    command = [adjure, "serve", "--listen", "127.0.0.1:0", "--ledger", ledger]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or []:
                if found := re.search(r"listening on http://.*:(\d+)", line):
                    return time_pages(int(found[1]))
            raise SystemExit(f"`{shlex.join(command)}` did not start")
        finally:
            server.terminate()


def export(adjure: str, ledger: str, style: str) -> None:
    """Prints the exporter's peak memory at each power of ten of records."""
    command = [adjure, "log", "export", "--format", style, "--ledger", ledger]
    started, peaks, count, mark = time.perf_counter(), [], 0, 9_900
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=1 << 16) as exporter:
        for count, _ in enumerate(exporter.stdout or [], start=1):
            # A little early, while the exporter is still there to be asked.
            if count == mark:
                status = Path(f"/proc/{exporter.pid}/status").read_text()
                kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
                peaks.append(f"{kilobytes / 1000:.1f} MB at {count:,}")
                mark *= 10
    if exporter.returncode:
        raise SystemExit("the export failed")
    print(f"{style}: {count:,} lines in {time.perf_counter() - started:.1f} s;", ", ".join(peaks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adjure", help="the binary")
    parser.add_argument("ledger", help="a path or a postgres:// URL")
    parser.add_argument("--export", action="append", choices=["jsonl", "csv"], default=[])
    args = parser.parse_args()
    serve(args.adjure, args.ledger)
    for style in args.export:
        export(args.adjure, args.ledger, style)
