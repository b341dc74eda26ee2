"""Points every client at the server under test, through the variables that users set."""

import os

URL, KEY = os.environ["ADJURE_URL"], os.environ["ADJURE_KEY"]

os.environ.update(
    TYPESAFE_BASE_URL=URL,
    TYPESAFE_API_KEY=KEY,
    OPENAI_BASE_URL=f"{URL}/v1",
    OPENAI_API_KEY=KEY,
    OLLAMA_HOST=URL,
    OLLAMA_API_KEY=KEY,
    SYSTEM_ONE_BASE_URL=URL,
    SYSTEM_ONE_API_KEY=KEY,
)
