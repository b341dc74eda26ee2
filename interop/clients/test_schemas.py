"""A Pydantic model becomes a decision file through JSON Schema, and a decision file an output."""

import json
import os
import subprocess
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import Agent, StructuredDict
from pydantic_ai.tools import GenerateToolJsonSchema
from test_pydantic_ai import Intent, Urgency

TEXT = "My parcel is two weeks late and I was billed twice. Fix it today or I cancel."


class Sender(BaseModel):
    """The person who wrote."""

    leaving: bool = Field(description="Is the sender about to cancel?")


class Ticket(BaseModel):
    """Sort a message sent to a support desk."""

    intent: Intent = Field(description="What kind of message is this?")
    urgency: Urgency = Field(description="How soon does it need an answer?")
    topics: list[Literal["billing", "delivery", "careers"]] = Field(
        description="Which topics does it mention?"
    )
    device: Literal["phone", "laptop"] | None = Field(description="Which device is it about?")
    sender: Sender


def adjure(*args):
    done = subprocess.run([os.environ["ADJURE"], *args], capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr
    return done.stdout


def values(decision):
    return json.loads(adjure("decide", decision, TEXT, "--dry-run", "--json"))["values"]


def test_a_model_gives_the_same_values_as_a_decision_file(tmp_path):
    schema, decision = tmp_path / "ticket.json", tmp_path / "ticket.toml"
    schema.write_text(json.dumps(Ticket.model_json_schema(schema_generator=GenerateToolJsonSchema)))
    adjure("init", "--from-schema", schema, "--output", decision)
    theirs = Agent("system-one:local", output_type=Ticket).run_sync(TEXT).output
    assert values(decision) == {
        "intent": theirs.intent,
        "urgency": theirs.urgency,
        "topics": theirs.topics,
        "device": theirs.device or "none",
        "sender.leaving": theirs.sender.leaving,
    }


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_decision_file_gives_the_same_values_as_an_output_type():
    decision = Path(__file__).parents[1] / "triage.toml"
    output = StructuredDict(json.loads(adjure("check", decision, "--schema")))
    assert Agent("system-one:local", output_type=output).run_sync(TEXT).output == values(decision)
