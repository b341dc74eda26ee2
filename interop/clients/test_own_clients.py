"""Adjure's own remote back ends get through the server what `local` gives directly."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from samples import samples

DECISION = Path(__file__).parents[1] / "triage.toml"
ROWS = [{"text": sample.text} for sample in samples("own", 12)] + [
    {"text": "Το δέμα μου δεν έφτασε ποτέ και κανείς δεν απαντά."},
    {"text": "The first line.\n\nQuestion: is this a label?\nNo, it is only text."},
]


def records(model):
    command = [os.environ["ADJURE"], "decide", DECISION, "--dry-run", "--json", "--model", model]
    for row in ROWS:
        done = subprocess.run([*command, row["text"]], capture_output=True, text=True)
        assert done.returncode in (0, 3), done.stderr
        yield json.loads(done.stdout)


@pytest.fixture(scope="module")
def direct():
    return list(records("local"))


@pytest.mark.parametrize("model", ["system-one:local", "openai-decisions:local", "typesafe:local"])
def test_same_answers_as_local(model, direct):
    for ours, theirs in zip(direct, records(model), strict=True):
        assert theirs["endpoint"].startswith(os.environ["ADJURE_URL"])
        for key in ["values", "proposed", "action", "status"]:
            assert theirs[key] == ours[key], ours["input"]
        assert theirs["probabilities"].keys() == ours["probabilities"].keys()
        for question, probabilities in ours["probabilities"].items():
            # The protocols print six decimals.
            assert theirs["probabilities"][question] == pytest.approx(probabilities, abs=1e-6)
