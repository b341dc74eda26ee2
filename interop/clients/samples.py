"""Varied texts and questions, drawn from a seed, to see whether any answer is rejected."""

import random
from dataclasses import dataclass

OPENINGS = ["", "Hello. ", "Quick one: ", "URGENT!! ", "Dear team,\n\n", "ok so ", "Re: <#881> "]
MESSAGES = [
    "I was billed twice in March.",
    "The export button does nothing.",
    "Thanks, the new search is wonderful!",
    "Where can I change my address?",
    "Nobody here can sign in.",
    "Please cancel my plan.",
    "My parcel came with a cracked lid.",
    'The page says "null" where the price was.',
    "You won a cruise, click to claim it.",
    "The café's card reader is slow today.",
    "Can we get a quote for 40 seats?",
    "Never mind, it works again.",
]
CLOSINGS = ["", "", " Help?", " No rush.", " :)", " 👍", " See C:\\logs\\a.txt", " [SEP] Bye."]
YES_NO = ["Is the sender upset?", "Is this spam?", "The text is about money.", "needs_reply"]
TOPICS = {
    "billing": "Charges and refunds.",
    "bug": "Something is broken.",
    "praise": "The sender is pleased.",
    "account": "Signing in and settings.",
    "delivery": "Parcels and shipping.",
    "sales": "Prices and quotes.",
    "junk": "Unwanted advertising.",
    "other": "Anything else.",
}
DEGREES = [
    "not at all",
    "barely",
    "slightly",
    "a little",
    "somewhat",
    "fairly",
    "quite",
    "very",
    "highly",
    "extremely",
]


@dataclass
class Sample:
    """A text and one question about it, in no client's form."""

    text: str
    kind: str
    instructions: str
    options: dict[str, str | None]
    levels: list[str]


def samples(seed: str, count: int) -> list[Sample]:
    """Half are rubrics, since clients check those most strictly. One is a 255-option choice."""
    draw = random.Random(seed)
    drawn = [_sample(draw) for _ in range(count - 1)]
    rooms: dict[str, str | None] = {f"room {number}": None for number in range(255)}
    return [*drawn, Sample("The lamp is broken.", "choice", "Which room?", rooms, [])]


def _sample(draw: random.Random) -> Sample:
    text = draw.choice(OPENINGS) + draw.choice(MESSAGES) + draw.choice(CLOSINGS)
    kind = draw.choice(["noul", "choice", "score", "score"])
    if kind == "noul":
        return Sample(text, kind, draw.choice(YES_NO), {}, [])
    if kind == "choice":
        keys = draw.sample(list(TOPICS), draw.randint(2, len(TOPICS)))
        options = {key: draw.choice([TOPICS[key], None]) for key in keys}
        return Sample(text, kind, "What is it about?", options, [])
    quality = draw.choice(["urgent", "polite", "angry", "clear"])
    steps = sorted(draw.sample(range(len(DEGREES)), draw.randint(2, len(DEGREES))))
    levels = [f"It is {DEGREES[step]} {quality}." for step in steps]
    return Sample(text, kind, f"How {quality} is it?", {}, levels)
