"""Measures `adjure learn`: trains on each task's train.csv and evaluates on its test.csv.

    python benchmarks/learning.py DATA [--adjure BINARY] [--task NAME]... [--part NAME]...

DATA has a folder a task, with question.json, train.csv and test.csv (columns `text` and `label`,
shuffled). Every run starts in an empty folder, so each certificate is a first attempt.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Rows = list[list[str]]


@dataclass
class Task:
    adjure: Path
    name: str
    question: Json
    train: Rows
    test: Rows
    # How many test rows are used where the entailment model has to read each.
    slow_rows: int

    def run(self, title: str, train: Rows, test: Rows, gate: Json | None = None) -> None:
        """Learns from `train`, if there is any, and prints a line of figures on `test`."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            decision = {"questions": {"answer": self.question}, "gate": gate or {}}
            (folder / "task.json").write_text(json.dumps(decision))
            started = time.perf_counter()
            report = self.command(folder, "learn", train) if train else None
            seconds = time.perf_counter() - started
            learned = "zero_shot"
            if report:
                question = report["questions"][0]
                learned = f"{question['method']} (model on {question['asks_model']:.0%})"
                learned += f" in {seconds:.1f} s"
            if report and gate and not report["certificate"]:
                figures = f"uncertified: {report['uncertified']}"
            else:
                figures = describe(self.command(folder, "eval", test), gated=bool(gate))
            print(f"{self.name}, {title}: {learned}; {figures}", flush=True)

    def command(self, folder: Path, verb: str, rows: Rows) -> Json:
        with open(folder / "rows.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["text", "label"], *rows])
        words = [str(self.adjure), verb, "task.json", "--labels", "rows.csv", "--json"]
        settings = {name: value for name, value in os.environ.items() if name != "ADJURE_LEDGER"}
        done = subprocess.run(words, cwd=folder, env=settings, stdout=subprocess.PIPE, check=True)
        result: Json = json.loads(done.stdout)
        return result


def describe(findings: Json, gated: bool) -> str:
    question, gate = findings["questions"]["answer"], findings["gate"]
    names = ["accuracy", "mean_error", "calibration_error"]
    parts = [f"{name} {question[name]['value']:.4f}" for name in names if question.get(name)]
    parts.append(f"{question['unanswered']} of {findings['rows']} rows unanswered")
    if gated:
        worst = gate["misses"][0]
        parts += [
            f"automated {gate['automated']['value']:.1%}",
            f"error {gate['wrong'] / max(gate['acted'], 1):.2%}",
            f"most missed {worst['action']} {worst['missed']['value']:.1%} of {worst['rows']}",
        ]
    return ", ".join(parts)


def everything(task: Task) -> None:
    task.run("all labels", task.train, task.test)


def certified(task: Task) -> None:
    task.run("max_error 0.05", task.train, task.test, {"max_error": 0.05})


def growth(task: Task) -> None:
    for count in [300, 1000]:
        task.run(f"{count} labels", task.train[:count], task.test)


def against_zero_shot(task: Task) -> None:
    for count in [0, 50, 300]:
        task.run(f"{count} labels", task.train[:count], task.test[: task.slow_rows])


def guardrail(task: Task) -> None:
    """A yes/no, thinned until 2% of rows are true. Its misses are measured on every true row."""
    if task.question["type"] != "noul":
        return
    false = [row for row in task.train if row[1] == "false"]
    train = false + [row for row in task.train if row[1] == "true"][: len(false) // 49]
    true = [row for row in task.test if row[1] == "true"][: task.slow_rows]
    task.run("2% true, no max_miss", train, true, {"max_error": 0.05})
    for bound in [0.1, 0.5]:
        gate = {"max_error": 0.05, "max_miss": {"true": bound}}
        task.run(f"2% true, max_miss {bound}", train, true, gate)


PARTS: dict[str, Callable[[Task], None]] = {
    "all": everything,
    "certified": certified,
    "growth": growth,
    "zero-shot": against_zero_shot,
    "guardrail": guardrail,
}


def read(path: Path) -> Rows:
    with open(path, newline="", encoding="utf-8") as file:
        return [[row["text"], row["label"]] for row in csv.DictReader(file)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--adjure", type=Path, default=Path("target/release/adjure"))
    parser.add_argument("--task", action="append", help="default: every folder")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: every part")
    parser.add_argument("--slow-rows", type=int, default=400, help="test rows beside zero-shot")
    args = parser.parse_args()
    for name in args.task or sorted(path.parent.name for path in args.data.glob("*/train.csv")):
        folder = args.data / name
        question = json.loads((folder / "question.json").read_text(encoding="utf-8"))
        train, test = read(folder / "train.csv"), read(folder / "test.csv")
        task = Task(args.adjure.resolve(), name, question, train, test, args.slow_rows)
        for part in args.part or PARTS:
            PARTS[part](task)


if __name__ == "__main__":
    main()
