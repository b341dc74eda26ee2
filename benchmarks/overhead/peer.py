# /// script
# dependencies = ["pydantic-ai-slim==2.85.0"]
# ///
"""Pydantic AI's side of `cargo bench -p adjure --bench overhead`: prints its median in µs."""

import asyncio
import statistics
import sys
import time
from enum import IntEnum, StrEnum

from pydantic import BaseModel, Field
from pydantic_ai import Agent, UseAsRubric, UseEnumMemberDocstrings
from pydantic_ai.models.system_one import SystemOneModel
from pydantic_ai.providers.system_one import SystemOneProvider


class Intent(UseEnumMemberDocstrings, StrEnum):
    PRAISE = "praise"
    """The sender is pleased."""
    COMPLAINT = "complaint"
    """The sender is unhappy."""
    QUESTION = "question"
    """The sender wants information."""


class Urgency(UseAsRubric, UseEnumMemberDocstrings, IntEnum):
    LOW = 0
    """It can wait."""
    MEDIUM = 1
    """It is needed this week."""
    HIGH = 2
    """It is needed now."""


class Triage(BaseModel):
    intent: Intent = Field(description="What kind of message is this?")
    urgency: Urgency = Field(description="How soon does it need an answer?")
    leaving: bool = Field(description="Is the sender about to cancel?")


async def median_microseconds(url: str, count: int, text: str) -> float:
    model = SystemOneModel("m1", provider=SystemOneProvider(base_url=url))
    agent = Agent(model, output_type=Triage, instructions="Sort a message sent to a support desk.")
    times = []
    async with agent:
        for _ in range(count):
            started = time.perf_counter()
            result = await agent.run(text)
            times.append(time.perf_counter() - started)
            assert result.output.urgency == Urgency.HIGH
    return statistics.median(times) * 1e6


if __name__ == "__main__":
    print(asyncio.run(median_microseconds(sys.argv[1], int(sys.argv[2]), sys.argv[3])))
