"""`adjure decide` against `laya.predict`, on the real ModernBERT weights with a seeded head."""

import json
import os
import subprocess
from pathlib import Path

import laya
import pytest
from checkpoint import build

pytestmark = pytest.mark.filterwarnings("ignore:laya:RuntimeWarning")

QUESTIONS = {
    "team": {
        "type": "choice",
        "instructions": "Which team should answer?",
        "criteria": {"billing": "Invoices and refunds", "shipping": None, "other_team": "The rest"},
    },
    "day": {
        "type": "choice",
        "instructions": {"field": "day", "question": "Which day is named?"},
        "criteria": {day: None for day in ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]},
    },
    "urgency": {
        "type": "score",
        "instructions": "How soon does it need an answer?",
        "criteria": ["It can wait.", {"means": "This week", "examples": ["a", "b"]}, "Now."],
    },
    "angry": {"type": "noul", "instructions": "Is the sender angry?"},
    "leaving": {
        "type": "noul",
        "instructions": "Will the sender cancel?",
        "criteria": {"true": "They threaten to go.", "false": "They mean to stay."},
    },
}
SENTENCE = "The desk came nineteen days late, with a cracked leg and no screws in the box. "
STATES = {
    "short": "I was charged twice on Friday. Refund me today or I will leave!",
    "spacing": "  Two   spaces,\ta tab and\n\nlines: the café's fee is 12,50 € 🙂 ",
    "object": {"subject": "Where is it?", "tags": ["late", "second letter"], "paid": True},
    "past the sliding window": SENTENCE * 12,
}


@pytest.fixture(scope="module")
def folder():
    return build(Path(os.environ["CHECKPOINT"]))


@pytest.fixture(scope="module")
def agent(folder):
    return laya.load(str(folder), device="cpu")


@pytest.fixture
def decide(folder, tmp_path):
    def run(state, questions, precision="int8", flags=()):
        file = tmp_path / "decision.json"
        file.write_text(json.dumps({"model": f"local:{folder}", "questions": questions}))
        text = [state] if isinstance(state, str) else [json.dumps(state), "--object"]
        return subprocess.run(
            [os.environ["ADJURE"], "decide", file, *text, "--dry-run", "--json", *flags],
            env={**os.environ, "ADJURE_PRECISION": precision},
            capture_output=True,
            text=True,
        )

    return run


def probabilities(result):
    assert result.returncode in (0, 3), result.stderr
    return json.loads(result.stdout)["probabilities"]


@pytest.mark.parametrize("state", STATES.values(), ids=STATES)
def test_answers_match_the_package(agent, decide, state):
    expected = agent.predict(state, QUESTIONS)["answers"]
    # The package rounds to four places. The untrained head magnifies int8's error.
    for precision, limit in ("f32", 2e-4), ("int8", 0.1):
        actual = probabilities(decide(state, QUESTIONS, precision))
        for name, answer in expected.items():
            theirs = answer.get("probabilities") or {"true": answer["noul"]}
            ours = {outcome: actual[name][outcome] for outcome in theirs}
            assert ours == pytest.approx(theirs, abs=limit), (precision, name)


def test_the_end_of_a_long_text_is_read(agent, decide):
    questions = {"team": QUESTIONS["team"]}
    texts = [SENTENCE * 30 + end * 20 for end in ("Refund my card. ", "Send a new one. ")]
    theirs = [agent.predict(text, questions)["answers"] for text in texts]
    ours = [probabilities(decide(text, questions)) for text in texts]
    assert theirs[0] == theirs[1]
    assert ours[0] != ours[1]


def test_options_past_the_budget_are_shortlisted_and_all_get_a_probability(decide):
    criteria = {f"shelf_{n}": f"Books that stand on library shelf number {n}" for n in range(254)}
    criteria["refund"] = "Asks for a refund of a double charge"
    questions = {"topic": {"type": "choice", "instructions": "Which?", "criteria": criteria}}
    answer = probabilities(decide(STATES["short"], questions))["topic"]
    assert list(answer) == list(criteria)
    assert sum(answer.values()) == pytest.approx(1, abs=1e-3)
    assert answer["refund"] > 0.01


def test_a_question_too_long_to_read_whole_is_refused(decide):
    result = decide("Hello there.", {"late": {"type": "noul", "instructions": SENTENCE * 30}})
    assert result.returncode == 2
    assert "`late`" in result.stderr and "shorten" in result.stderr


def test_a_text_in_another_language_is_not_acted_on(decide):
    text = "Мне дважды выставили счёт, верните деньги сегодня."
    assert decide(text, {"angry": QUESTIONS["angry"]}).returncode == 3


def test_the_request_is_shown_in_the_checkpoints_own_words(decide):
    shown = decide("Hello there.", QUESTIONS, flags=["--show-request"]).stdout
    assert "noul question: Is the sender angry?" in shown and "level 2: Now." in shown
