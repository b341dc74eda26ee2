"""SmolLM2 is too small to be right, so these tests check the form of what it answers."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

QUESTION = "How do I change my password?"

EVERY_TYPE = """
[questions]
angry = { type = "noul", instructions = "Is the sender angry?" }
team = { type = "choice", criteria = { billing = "Payments", accounts = "Signing in" } }
rush = { type = "score", criteria = ["It can wait.", "It is needed now."], escalate_at = 0.3 }
topics = { type = "multi", criteria = ["money", "access"] }

[gate]
min_confidence = 0.3
"""


@pytest.fixture
def adjure(tmp_path, ollama):
    """Runs the binary in an empty folder, with the standard variables pointing at Ollama."""
    env = os.environ | {"OPENAI_BASE_URL": ollama, "SYSTEM_ONE_BASE_URL": ollama}
    env |= {"OPENAI_API_KEY": "", "ADJURE_MODEL_TIMEOUT": "5m", "ADJURE_LEDGER": "adjure.db"}

    def run(*args):
        command = [os.environ["ADJURE"], *args]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.fixture
def decide(adjure, tmp_path):
    def run(toml, text=QUESTION):
        (tmp_path / "desk.toml").write_text(toml)
        return adjure("decide", "desk.toml", text, "--json")

    return run


def record_of(done, exit_code):
    assert done.returncode == exit_code, done.stderr
    return json.loads(done.stdout)


def test_the_template_hands_a_question_from_the_built_in_model_to_ollama(
    adjure, decide, tmp_path, ollama
):
    assert adjure("init", "handoff").returncode == 0
    template = (tmp_path / "handoff.toml").read_text().replace("gpt-6.1-sol", "smol")
    record = record_of(decide(template.replace("# gate = false", "gate = false")), 0)
    assert record["handoff"]["cause"] == "unfillable"
    assert record["handoff"]["from_endpoint"] == "local"
    assert record["route"]["choice"] == "reply"
    assert record["route"]["probabilities"]["reply"] >= 0.6
    assert (record["model"], record["endpoint"]) == ("smol", f"{ollama}/v1/chat/completions")
    assert record["action"].strip()


def test_the_rust_example_hands_only_the_reply_to_ollama(ollama):
    example = Path(os.environ["ADJURE"]).with_name("examples") / "handoff"
    env = os.environ | {"OPENAI_BASE_URL": ollama, "ADJURE_MODEL_TIMEOUT": "5m"}
    printed = subprocess.check_output([example, "openai-chat:smol"], env=env, text=True)
    print(printed)
    ticket, reply = printed.split("ticket for Billing")
    assert "answered by local" in ticket
    assert "answered by smol" in reply and "  reply: " in reply


def test_a_listed_outage_gets_a_value_of_every_type_and_no_confidence(decide):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        models = f"""
            model = {{ name = "system-one:down", base_url = "{url}" }}
            handoff = {{ model = "openai-chat:smol", on = ["outage"] }}
        """
        record = record_of(decide(models + EVERY_TYPE), 3)
    assert (record["handoff"]["cause"], record["review"]) == ("outage", "missing_confidence")
    values = record["values"]
    assert isinstance(values["angry"], bool)
    assert values["team"] in ("billing", "accounts")
    assert values["rush"] in (0, 1)
    assert set(values["topics"]) <= {"money", "access"}
    assert record["probabilities"] == {}


def test_an_input_that_ollama_cuts_to_its_context_is_not_decided(decide):
    done = decide(f'model = "openai-chat:smol"\n{EVERY_TYPE}', "The parcel is late. " * 300)
    assert done.returncode == 2
    assert "raise its context length" in done.stderr


@pytest.mark.parametrize("model", ["openai-chat:absent", "system-one:smol"])
def test_a_model_or_an_endpoint_that_this_ollama_lacks_is_named(decide, model):
    done = decide(f'model = "{model}"\n{EVERY_TYPE}')
    assert done.returncode != 0
    assert model in done.stderr and "404" in done.stderr
