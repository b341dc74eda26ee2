"""Pydantic AI through both of its model classes. The suite runs this under two versions."""

import os
import subprocess
import sys
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated, Literal

import pydantic_ai
import pytest
from pydantic import BaseModel, Field, WithJsonSchema, create_model
from pydantic_ai import Agent, BoolCriteria, UseEnumMemberDocstrings
from pydantic_ai.exceptions import ContentFilterError, ModelHTTPError
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.decision import DecisionHandOff, UnfillableRoute
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai_decisions import OpenAIDecisionsModel
from pydantic_ai.models.system_one import SystemOneModel
from samples import samples

# Version 2.57.0 infers a rubric from described levels. Later ones want it marked.
AsRubric = getattr(pydantic_ai, "UseAsRubric", UseEnumMemberDocstrings)


@pytest.fixture(params=["system-one", "openai-decisions"], scope="module")
def model(request):
    if request.param == "system-one":
        return SystemOneModel("nimble")
    return OpenAIDecisionsModel("gpt-6-luna")


def output(model, output_type, text, **settings):
    return Agent(model, output_type=output_type, **settings).run_sync(text).output


def test_bare_boolean(model):
    agent = Agent(model, output_type=bool, instructions="Is this spam?")
    result = agent.run_sync("You have WON a free cruise! Click here to claim your prize now.")
    assert result.output is True
    assert result.response.model_name == "local"
    assert 0 < result.response.provider_details["confidence"]["response"] <= 1
    assert agent.run_sync("I will be ten minutes late for lunch.").output is False


def test_boolean_with_described_sides(model):
    class Stance(BaseModel):
        leaving: Annotated[
            bool,
            BoolCriteria(true="The sender is closing the account.", false="The sender is staying."),
        ]

    assert output(model, Stance, "Close my account, I am moving elsewhere.").leaving
    assert not output(model, Stance, "I have just renewed for another year.").leaving


class Intent(UseEnumMemberDocstrings, StrEnum):
    PRAISE = "praise"
    """The sender is pleased."""
    COMPLAINT = "complaint"
    """The sender is unhappy about something."""
    QUESTION = "question"
    """The sender asks for information."""


class Urgency(AsRubric, IntEnum):
    LOW = 0
    """It can wait."""
    MEDIUM = 1
    """It should be handled this week."""
    HIGH = 2
    """It must be handled at once."""


class Risk(AsRubric, IntEnum):
    NONE = 0
    """The customer is happy to stay."""
    SOME = 1
    """The customer has doubts."""
    HIGH = 2
    """The customer is about to leave."""


class Triage(BaseModel):
    """Sort a message sent to a support desk."""

    intent: Intent = Field(description="What kind of message is this?")
    urgency: Urgency = Field(description="How soon does it need an answer?")
    risk: Risk = Field(description="How likely is the customer to leave?")


def test_choice_and_two_rubrics(model):
    agent = Agent(model, output_type=Triage, instructions="You work at a software company.")
    angry = agent.run_sync("Your app lost our orders again. Fix it right now or we cancel today.")
    glad = agent.run_sync("No need to reply, I only wanted to say that I love the new design.")
    assert (angry.output.intent, glad.output.intent) == (Intent.COMPLAINT, Intent.PRAISE)
    assert angry.output.urgency > glad.output.urgency
    assert angry.output.risk > glad.output.risk
    assert set(angry.response.provider_details["scores"]) == {"urgency", "risk"}


def test_list_of_undescribed_options(model):
    class Tags(BaseModel):
        topics: list[Literal["billing", "delivery", "password", "careers"]] = Field(
            description="Which topics does the message mention?"
        )

    text = "The delivery is a week late, and the bill has a charge that I do not recognise."
    assert output(model, Tags, text).topics == ["billing", "delivery"]
    assert output(model, Tags, "What a lovely sunny morning.").topics == []


def test_optional_field(model):
    class Pet(BaseModel):
        animal: Literal["dog", "cat", "parrot"] | None = Field(
            description="Which animal is the message about?"
        )

    assert output(model, Pet, "My cat has stopped eating.").animal == "cat"
    assert output(model, Pet, "The invoice for June is attached.").animal is None


class Bug(BaseModel):
    """The message reports that something is broken."""

    data_lost: bool = Field(description="Was any data lost?")


class Reply(BaseModel):
    """The message asks a question about opening hours or prices."""

    text: str


def test_union_hands_off_only_what_needs_writing(model):
    question = "What time do you open on Saturdays?"
    with pytest.raises(UnfillableRoute):
        output(model, [Bug, Reply], question)

    def write(messages, info):
        (tool,) = [tool for tool in info.output_tools if "Reply" in tool.name]
        return ModelResponse(parts=[ToolCallPart(tool.name, {"text": "At nine."})])

    both = FallbackModel(model, FunctionModel(write), fallback_on=DecisionHandOff)
    assert output(both, [Bug, Reply], question) == Reply(text="At nine.")
    crash = "The editor crashed and all of my notes were deleted."
    assert output(both, [Bug, Reply], crash) == Bug(data_lost=True)


def test_conversation_is_judged_by_its_latest_message(model):
    agent = Agent(model, output_type=bool, instructions="Is the user asking for a refund?")
    first = agent.run_sync("Hello, do you sell blue kettles?")
    second = agent.run_sync(
        "Mine leaks, so please refund me.", message_history=first.all_messages()
    )
    assert (first.output, second.output) == (False, True)


def test_unreadable_text_raises_instead_of_answering(model):
    expected = ModelHTTPError if isinstance(model, SystemOneModel) else ContentFilterError
    with pytest.raises(expected):
        output(model, bool, "注文した商品がまだ届いていません。", instructions="Is this spam?")


def field_for(sample):
    if sample.kind == "noul":
        return bool
    described = sample.options or dict(enumerate(sample.levels))
    members = [
        {"const": key} | ({"description": words} if words else {})
        for key, words in described.items()
    ]
    ends = {"minimum": 0, "maximum": len(members) - 1} if sample.levels else {}
    schema = {"type": "integer" if sample.levels else "string", "anyOf": members} | ends
    return Annotated[Literal[tuple(described)], WithJsonSchema(schema)]


def test_varied_requests(model):
    """Two classes under two versions make 500 requests, each checked by the library itself."""
    for sample in samples(f"{pydantic_ai.__version__} {model.system}", 125):
        field = (field_for(sample), Field(description=sample.instructions))
        agent = Agent(model, output_type=create_model("Form", answer=field), retries=0)
        details = agent.run_sync(sample.text).response.provider_details
        assert ("answer" in details["scores"]) == (sample.kind == "score")
        assert 0 <= details["confidence"]["answer"] <= 1


def test_the_example_script():
    script = Path(__file__).parents[2] / "examples/pydantic_ai_triage.py"
    printed = subprocess.check_output([sys.executable, script], env=os.environ, text=True)
    print(printed)
    queues = [line.split()[0] for line in printed.splitlines()]
    assert queues == ["billing", "technical", "review"]
