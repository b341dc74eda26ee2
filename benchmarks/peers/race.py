"""Alternates runtimes on the same requests, and prints how they compare."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from product import print_row
from runtimes import Runtime

# A peer's threads spin for a while after its last call, and would slow the next runtime.
SETTLE_SECONDS = 0.25

Agreement = Callable[[list[Any], list[Any]], str]


def probabilities(actual: list[Any], expected: list[Any]) -> str:
    """Compares distributions."""
    kept = np.mean([np.argmax(a) == np.argmax(b) for a, b in zip(actual, expected, strict=True)])
    error = np.mean([np.abs(a - b).max() for a, b in zip(actual, expected, strict=True)])
    return f"{kept:.0%} of {len(actual)} picks, error {error:.3f}"


def logits(actual: list[Any], expected: list[Any]) -> str:
    """Compares entailment logits: one pair is a yes or no, and several are a choice."""

    def distribution(pairs: Any) -> Any:
        scores = pairs[0] if len(pairs) == 1 else pairs[:, 0] - pairs[:, 1]
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    return probabilities([distribution(a) for a in actual], [distribution(b) for b in expected])


def vectors(actual: list[Any], expected: list[Any]) -> str:
    return f"cosine {(np.concatenate(actual) * np.concatenate(expected)).sum(1).mean():.4f}"


def race(
    work: str,
    runtimes: dict[str, Runtime],
    requests: list[Any],
    rounds: int,
    agreement: Agreement | None = None,
) -> None:
    """The first runtime is Adjure, and the second is the f32 reference.

    Each round gives every runtime the same share of the requests. A ratio is the median,
    over the requests, of a runtime's time divided by Adjure's.
    """
    outputs: dict[str, list[Any]] = {name: [] for name in runtimes}
    seconds: dict[str, list[float]] = {name: [] for name in runtimes}
    for run in runtimes.values():
        run(requests[-1])
    for share in np.array_split(range(len(requests) - 1), rounds):
        for name, run in runtimes.items():
            time.sleep(SETTLE_SECONDS)
            for index in share:
                output, taken = run(requests[index])
                outputs[name].append(output)
                seconds[name].append(taken)
    adjure, reference, *_ = runtimes
    for name in runtimes:
        ratio = np.median(np.divide(seconds[name], seconds[adjure]))
        agrees = (
            agreement(outputs[name], outputs[reference]) if agreement and name != reference else ""
        )
        cells = [
            work if name == adjure else "",
            name,
            f"{1000 * np.median(seconds[name]):.1f}",
            f"{ratio:.2f}",
            agrees,
        ]
        print_row(*cells)
