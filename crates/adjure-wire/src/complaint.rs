//! An error body as a client receives it, in any provider's shape.

use serde_json::Value;

use crate::fault::UNREADABLE;

/// What a server said was wrong. A body that is empty or not JSON says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Complaint {
    /// The server's own words. They may quote the key or the input.
    pub message: Option<String>,
    /// The server's name for the error, such as `context_length_exceeded`.
    pub code: Option<String>,
    /// The status that the body gives. OpenRouter can report a failure inside a 200.
    pub status: Option<u16>,
}

impl Complaint {
    /// Reads an error body.
    pub fn read(body: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let first = |pointers: &[&str]| {
            let mut found = pointers.iter().filter_map(|at| body.pointer(at)?.as_str());
            found.next().map(String::from)
        };
        let status = body["error"]["code"].as_u64();
        Self {
            message: first(&[
                "/error",
                "/error/message",
                "/message",
                "/detail",
                "/detail/message",
                "/detail/0/msg",
                "/errors/0/message",
            ]),
            code: first(&["/error/code", "/detail/error_type", "/error/type"]),
            status: status.and_then(|code| code.try_into().ok()),
        }
    }

    /// Whether the input is more than the model can read at once.
    pub fn is_too_long(&self) -> bool {
        // Ollama has no code for it, only words.
        let words = self.message.as_deref().unwrap_or_default();
        let codes = [
            "context_length_exceeded",
            "max_tokens_exceeded",
            "exceed_context_size_error",
        ];
        let phrases = ["context length", "context window", "context size"];
        codes.iter().any(|code| self.has_code(code)) || phrases.iter().any(|p| words.contains(p))
    }

    /// Whether the account has no credit left, so that waiting is useless.
    pub fn is_out_of_credit(&self) -> bool {
        self.has_code("insufficient_quota")
    }

    /// Whether the server has no model of the name asked for.
    pub fn is_unknown_model(&self) -> bool {
        self.has_code("model_not_found")
    }

    /// Whether an Adjure server's model cannot read the input.
    pub fn is_unreadable(&self) -> bool {
        self.has_code(UNREADABLE)
    }

    fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }
}
