"""Adjure as its users run it, and the labelled tasks that it is run on."""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
AWAITS_REVIEW = 3


def arguments(description: str | None, rows: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder a task, with train.csv and question.json")
    parser.add_argument("--binaries", type=Path, default=ROOT / "target/release")
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    return parser


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


class Server:
    """`adjure serve`, with a connection for each thread that calls it."""

    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        while not (found := re.search(r"listening on http://(\S+)\n", log.read_text())):
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.05)
        self.address = found[1]
        self.thread = threading.local()
        self.status = Path(f"/proc/{process.pid}/status")

    def post(self, path: str, body: Any) -> Any:
        if not hasattr(self.thread, "connection"):
            self.thread.connection = HTTPConnection(self.address)
        headers = {"Content-Type": "application/json"}
        self.thread.connection.request("POST", path, json.dumps(body).encode(), headers)
        reply = self.thread.connection.getresponse()
        if reply.status >= 300:
            raise RuntimeError(reply.read())
        return json.load(reply)

    def ask(self, state: str, questions: Any, model: str = "local") -> Any:
        body = {"model": model, "state": state, "questions": questions}
        return self.post("/v1/systemone", body)["answers"]

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", self.status.read_text())[0]) * 1024 / 1e6


@dataclass
class Run:
    """A command from start to exit. Its peak counts as no less than that of this process."""

    seconds: float
    peak_megabytes: float
    output: str


class Product:
    """Every command runs in a new folder under `work`, and so with a new ledger."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.data: Path = options.data.resolve()
        self.binaries: Path = options.binaries.resolve()
        self.work = ROOT / "target/benchmarks"
        self.work.mkdir(parents=True, exist_ok=True)

    def run(self, *arguments: Any, program: str = "adjure") -> Run:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            log = Path(folder) / "log"
            with log.open("w") as file:
                started = time.perf_counter()
                child = subprocess.Popen(
                    [self.binaries / program, *arguments], cwd=folder, stdout=file, stderr=file
                )
                _, status, usage = os.wait4(child.pid, 0)
                run = Run(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, "")
            child.returncode, run.output = os.waitstatus_to_exitcode(status), log.read_text()
        if child.returncode not in (0, AWAITS_REVIEW):
            raise RuntimeError(run.output)
        return run

    def decide_rows(self, file: Path, texts: list[str]) -> Run:
        rows = self.work / "rows.csv"
        with rows.open("w", newline="") as table:
            csv.writer(table).writerows([text] for text in ["text", *texts])
        return self.run("decide", file, "--input", rows, "--output", "out.csv")

    @contextmanager
    def serve(self, *arguments: Any) -> Iterator[Server]:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            log = Path(folder) / "log"
            command: list[Any] = [self.binaries / "adjure", "serve", "--listen", "127.0.0.1:0"]
            command += arguments
            with log.open("w") as file, subprocess.Popen(command, cwd=folder, stderr=file) as child:
                try:
                    yield Server(child, log)
                finally:
                    child.terminate()

    def decision(self, name: str, questions: Any, model: str = "local") -> Path:
        file = self.work / f"{name}.json"
        file.write_text(json.dumps({"model": model, "questions": questions}))
        return file

    @cached_property
    def learned_decision(self) -> Path:
        file = self.decision("banking", {"intent": self.question("banking77")})
        if not file.with_suffix(".learned").exists():
            self.run("learn", file, "--labels", self.data / "banking77/train.csv")
        return file

    def texts(self, task: str) -> list[str]:
        """A task's training texts, in a fixed random order."""
        with (self.data / task / "train.csv").open(newline="") as file:
            texts = [row["text"] for row in csv.DictReader(file)]
        return random.Random(0).sample(texts, len(texts))

    def question(self, task: str) -> Any:
        return json.loads((self.data / task / "question.json").read_text())
