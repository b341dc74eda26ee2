"""Sort support messages with Pydantic AI and a local Adjure server.

adjure serve &
pip install pydantic-ai-slim
SYSTEM_ONE_BASE_URL=http://127.0.0.1:8787 python examples/pydantic_ai_triage.py
"""

from enum import StrEnum

from pydantic import BaseModel, Field
from pydantic_ai import Agent, UseEnumMemberDocstrings

# Under this confidence a person picks the queue.
MIN_CONFIDENCE = 0.6

MESSAGES = [
    "I was charged twice this month. Please refund the second payment.",
    "The app crashes whenever I open a report.",
    "Any news on that thing from last week?",
]


class Queue(UseEnumMemberDocstrings, StrEnum):
    BILLING = "billing"
    """The message is about a charge, an invoice or a refund."""
    TECHNICAL = "technical"
    """The message reports an error, a crash or an outage."""
    SALES = "sales"
    """The message asks about prices, plans or a demonstration."""


class Triage(BaseModel):
    """Sort a message sent to a support desk."""

    queue: Queue = Field(description="What is the message about?")
    refund: bool = Field(description="Does the sender ask for a refund?")


def main() -> None:
    agent = Agent("system-one:local", output_type=Triage)
    for message in MESSAGES:
        result = agent.run_sync(message)
        confidence = result.response.provider_details["confidence"]["queue"]
        queue = result.output.queue if confidence >= MIN_CONFIDENCE else "review"
        refund = "yes" if result.output.refund else "no"
        print(f"{queue:<10} confidence {confidence:.2f}  refund {refund:<3}  {message}")


if __name__ == "__main__":
    main()
