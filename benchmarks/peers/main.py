"""Times Adjure beside ONNX Runtime, PyTorch and the `laya` package. See docs/performance.md."""

import argparse
import runpy
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import laya
import numpy as np
import race
from product import ROOT, Product, arguments, print_header
from runtimes import Checkpoint, Runtime, timed

ENTAILMENT = (
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
)
SENTENCES = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
MUSIC = "The user wants to hear music."


class Benchmark(Product):
    """A method for each row of the table. The last request of a row is its warm-up."""

    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.rounds: int = options.rounds

    @cached_property
    def entailment(self) -> Checkpoint:
        return Checkpoint.load("classifier", *ENTAILMENT, self.binaries, self.work)

    @cached_property
    def sentences(self) -> Checkpoint:
        return Checkpoint.load("sentences", *SENTENCES, self.binaries, self.work)

    def requests(self, task: str, per_round: int, per_request: int = 1) -> list[list[str]]:
        texts = cycle(self.texts(task))
        return [list(islice(texts, per_request)) for _ in range(per_round * self.rounds + 1)]

    def engines(
        self, work: str, model: Checkpoint, requests: list[Any], agreement: race.Agreement
    ) -> None:
        race.race(work, {"Adjure": model.adjure, **model.peers}, requests, self.rounds, agreement)

    def pair(self, text: str, statement: str) -> Any:
        return self.entailment.tokenizer(text, statement, truncation="only_first", max_length=512)[
            "input_ids"
        ]

    def choice(self) -> None:
        options = self.question("snips")["criteria"].values()
        requests = [
            [self.pair(text, option) for option in options] for [text] in self.requests("snips", 5)
        ]
        self.engines("Entailment, 7 short pairs", self.entailment, requests, race.logits)

    def short(self) -> None:
        requests = [[self.pair(text, MUSIC)] for [text] in self.requests("snips", 15)]
        self.engines("Entailment, one short pair", self.entailment, requests, race.logits)

    def long(self) -> None:
        texts = self.requests("review_sentiment", 1, 60)
        requests = [[self.pair(" ".join(parts), "The writer is pleased.")] for parts in texts]
        self.engines("Entailment, one 512-token pair", self.entailment, requests, race.logits)

    def vectors(self) -> None:
        requests = [
            self.sentences.tokenizer(texts)["input_ids"]
            for texts in self.requests("banking77", 1, 512)
        ]
        self.engines("Vectors for 512 texts", self.sentences, requests, race.vectors)

    def http(self) -> None:
        """The peer gets token ids in process, and Adjure gets text through a socket."""
        questions = {"music": {"type": "noul", "instructions": MUSIC}}
        peer = self.entailment.peers["ONNX Runtime f32"]
        with self.serve() as server:
            runtimes: dict[str, Runtime] = {
                "Adjure": timed(lambda texts: server.ask(texts[0], questions)),
                "ONNX Runtime f32": lambda texts: peer([self.pair(texts[0], MUSIC)]),
            }
            race.race("One yes/no through HTTP", runtimes, self.requests("snips", 15), self.rounds)

    def learned(self) -> None:
        """The peer runs the encoder alone. Adjure is timed from start to exit, ledger on."""
        file, peer = self.learned_decision, self.sentences.peers["ONNX Runtime f32"]

        def adjure(texts: list[str]) -> tuple[None, float]:
            return None, self.decide_rows(file, texts).seconds

        runtimes: dict[str, Runtime] = {
            "Adjure": adjure,
            "ONNX Runtime f32": lambda texts: peer(self.sentences.tokenizer(texts)["input_ids"]),
        }
        race.race(
            "A learned decision over 10,000 rows",
            runtimes,
            self.requests("banking77", 1, 10_000),
            self.rounds,
        )

    def laya(self) -> None:
        folder = runpy.run_path(str(ROOT / "interop/laya/checkpoint.py"))["build"](
            self.work / "laya"
        )
        agent = laya.load(str(folder), device="cpu")
        questions = {
            "topic": {
                "type": "choice",
                "instructions": "What is it about?",
                "criteria": dict.fromkeys(["plot", "acting", "price", "service"]),
            },
            "stars": self.question("review_sentiment"),
            "advises": {"type": "noul", "instructions": "Does the writer recommend it?"},
        }

        def agreement(*replies: list[Any]) -> str:
            def distribution(answer: Any) -> Any:
                yes = answer.get("noul")
                return np.array(
                    [1 - yes, yes] if yes is not None else [*answer["probabilities"].values()]
                )

            return race.probabilities(
                *(
                    [distribution(reply[name]) for reply in side for name in questions]
                    for side in replies
                )
            )

        with self.serve(self.decision("marked", questions, f"local:{folder}")) as server:
            runtimes = {
                "Adjure": timed(lambda texts: server.ask(texts[0], questions, "marked")),
                "laya f32": timed(lambda texts: agent.predict(texts[0], questions)["answers"]),
            }
            race.race(
                "Laya format, 3 questions through HTTP",
                runtimes,
                self.requests("review_sentiment", 3),
                self.rounds,
                agreement,
            )


def main() -> None:
    parser = arguments(__doc__, ["choice", "short", "long", "vectors", "http", "learned", "laya"])
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    benchmark = Benchmark(options)
    print_header("Work", "Runtime", "ms", "Times Adjure's", "Agreement with f32")
    for row in options.only:
        getattr(benchmark, row)()


if __name__ == "__main__":
    main()
