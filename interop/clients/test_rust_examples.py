"""The Rust examples, which `cargo build --workspace --examples` puts beside the binary."""

import os
import subprocess
from pathlib import Path

EXAMPLES = Path(os.environ["ADJURE"]).with_name("examples")


def run(name, *args):
    printed = subprocess.check_output([EXAMPLES / name, *args], text=True)
    print(printed)
    return printed


def test_the_guardrail_gives_the_same_verdicts_on_two_back_ends():
    lines = run("guardrail", "openai-decisions:local").splitlines()
    assert [line.split()[0] for line in lines[:3]] == ["local", "block", "allow"]
    assert lines[3:] == ["openai-decisions:local", *lines[1:3]]


def test_triage_acts_on_an_outage_and_on_praise_and_holds_an_unclear_urgency():
    lines = run("triage").splitlines()
    outcomes = [line.split(":")[0].strip() for line in lines if line.startswith("  P")]
    assert outcomes == ["P1", "P3"]
    assert lines[-1].startswith("  review: ") and "gives P1" in lines[-1]


def test_the_exported_triage_is_a_sound_decision_file(tmp_path):
    (tmp_path / "triage.toml").write_text(run("triage", "export"))
    subprocess.run([os.environ["ADJURE"], "check", tmp_path / "triage.toml"], check=True)


def test_without_a_language_model_a_reply_is_left_to_a_person():
    printed = run("handoff")
    assert "ticket for Billing" in printed and printed.endswith("left to a person\n")
