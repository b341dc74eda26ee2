"""Times Adjure alone on small and large inputs. See docs/performance.md."""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from product import Product, arguments, print_header, print_row

MANY_CALLERS = 64


class Wide(Product):
    def start(self) -> None:
        text = "My new card has not come yet."
        choice = ["--choice", "What is it about?", "--option=cards", "--option=loans"]
        ledger = ["--ledger", self.work / "single.db"]
        commands: dict[str, list[Any]] = {
            "`adjure ask`, yes/no": ["ask", text, "--noul", "Is it about a card?"],
            "`adjure ask`, choice": ["ask", text, *choice],
            "`adjure decide`, learned": ["decide", self.learned_decision, text, *ledger],
        }
        print_header("Command", "Start to exit, ms", "Peak MB")
        for name, command in commands.items():
            runs = [self.run(*command) for _ in range(7)]
            seconds = statistics.median(run.seconds for run in runs)
            print_row(name, f"{1000 * seconds:.0f}", f"{runs[-1].peak_megabytes:.0f}")

    def measure(self, name: str, file: Path, texts: list[str], callers: int = 1) -> None:
        """One caller runs the command once a text. Several stand for one run over a file."""
        listed = self.work / "texts.json"
        listed.write_text(json.dumps(texts))
        library = self.run(file, listed, str(callers), program="examples/library_worker")
        if callers == 1:
            runs = [self.run("decide", file, text) for text in texts[:3]]
            command_seconds = statistics.median(run.seconds for run in runs) * len(texts)
        else:
            runs = [self.decide_rows(file, texts)]
            command_seconds = runs[0].seconds
        with self.serve(file) as server, ThreadPoolExecutor(callers) as pool:

            def call(first: int) -> None:
                for text in texts[first::callers]:
                    server.post(f"/api/decide/{file.stem}", {"input": text})

            started = time.perf_counter()
            list(pool.map(call, range(callers)))
            served = time.perf_counter() - started
            peaks = [runs[0].peak_megabytes, server.peak_megabytes()]
        seconds = [float(library.output), command_seconds, served]
        print_row(
            name,
            *(f"{1000 * total / len(texts):.2f}" for total in seconds),
            *(f"{peak:.0f}" for peak in peaks),
        )

    def zero_shot(
        self, name: str, questions: list[Any], texts: list[str], callers: int = 1
    ) -> None:
        file = self.decision("wide", {f"q{n}": question for n, question in enumerate(questions)})
        self.measure(name, file, texts, callers)

    def topics(self, count: int) -> dict[str, str]:
        """Described options, of which no one task has 255."""
        tasks = ["clinc150", "banking77", "snips"]
        options = [item for task in tasks for item in self.question(task)["criteria"].items()]
        options += [(f"shelf_{n}", f"Ask about the books on shelf {n}") for n in range(count)]
        return dict(islice(dict(options).items(), count))

    def questions(self) -> None:
        asked = [
            {"type": "noul", "instructions": f"Is the message about {key.replace('_', ' ')}?"}
            for key in self.topics(64)
        ]
        texts = self.texts("clinc150")
        self.zero_shot("1 yes/no question", asked[:1], texts[:100])
        self.zero_shot("64 yes/no questions", asked, texts[:8])
        self.zero_shot("A rubric of 5 levels", [self.question("review_sentiment")], texts[:30])

    def options(self) -> None:
        for kind, count in ("choice", 2), ("choice", 255), ("multi", 16):
            question = {
                "type": kind,
                "instructions": "What is it about?",
                "criteria": self.topics(count),
            }
            self.zero_shot(f"A {kind}, {count} options", [question], self.texts("clinc150")[:20])

    def words(self) -> None:
        words = iter(" ".join(self.texts("review_sentiment")).split())
        question = {"type": "noul", "instructions": "Does the writer ask for a refund?"}
        for size, count in (5, 100), (500, 5), (5000, 2):
            texts = [" ".join(islice(words, size)) for _ in range(count)]
            self.zero_shot(f"A yes/no on {size:,} words", [question], texts)
        self.zero_shot("A choice on 5,000 words", [self.question("snips")], texts[:1])
        self.measure("Learned, 5,000 words", self.learned_decision, texts)

    def rows(self) -> None:
        texts = self.texts("banking77")
        question = {"type": "noul", "instructions": "Is the message about a card?"}
        self.zero_shot("A yes/no, 100 rows", [question], texts[:100], MANY_CALLERS)
        self.zero_shot("A yes/no, 1,000 rows", [question], texts[:1000], MANY_CALLERS)
        self.measure("Learned, one text", self.learned_decision, texts[:300])
        self.measure("Learned, 100 rows", self.learned_decision, texts[:100], MANY_CALLERS)
        self.measure("Learned, 10,000 rows", self.learned_decision, texts[:10_000], MANY_CALLERS)

    def bulk(self) -> None:
        texts = [f"{text} {n}" for n, text in zip(range(100_000), cycle(self.texts("banking77")))]
        self.measure("Learned, 100,000 rows", self.learned_decision, texts, MANY_CALLERS)


def main() -> None:
    options = arguments(__doc__, ["questions", "options", "words", "rows", "bulk", "start"])
    chosen = options.parse_args()
    wide = Wide(chosen)
    if "start" in chosen.only:
        wide.start()
    print_header("Decision", "Library", "Command", "HTTP", "Command, MB", "Server, MB")
    for row in chosen.only:
        if row != "start":
            getattr(wide, row)()


if __name__ == "__main__":
    main()
