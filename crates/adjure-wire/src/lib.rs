//! The System One and OpenAI Decisions protocols.
