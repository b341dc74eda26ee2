//! Signatures by the Standard Webhooks scheme: <https://www.standardwebhooks.com>.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::WebhookError;

/// One key or, while a secret is being replaced, several.
#[derive(Clone)]
pub(super) struct Signer(Vec<Hmac<Sha256>>);

impl Signer {
    /// Reads secrets that are separated by spaces. Blank text gives no signer.
    pub fn parse(secrets: &str) -> Result<Option<Self>, WebhookError> {
        let key = |secret: &str| {
            let encoded = secret.trim_prefix("whsec_");
            let bytes = STANDARD_PAD_INDIFFERENT.decode(encoded).ok();
            Hmac::new_from_slice(&bytes.filter(|bytes| (24..=64).contains(&bytes.len()))?).ok()
        };
        let keys: Option<Vec<_>> = secrets.split_whitespace().map(key).collect();
        let keys = keys.ok_or(WebhookError::BadSecret)?;
        Ok((!keys.is_empty()).then_some(Self(keys)))
    }

    /// The value of the `webhook-signature` header.
    pub fn sign(&self, id: &str, timestamp: i64, body: &str) -> String {
        let content = format!("{id}.{timestamp}.{body}");
        let signatures = self.0.iter().map(|key| {
            let code = key.clone().chain_update(&content).finalize();
            format!("v1,{}", STANDARD.encode(code.into_bytes()))
        });
        signatures.collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The case that the Standard Webhooks reference libraries test.
    #[test]
    fn signs_as_the_reference_libraries_do() {
        let secret = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
        let expected = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";
        let signer = Signer::parse(&format!("whsec_{secret} {secret}\n"))
            .unwrap()
            .unwrap();
        let signed = signer.sign(
            "msg_p5jXN8AQM9LWM0D4loKWxJek",
            1614265330,
            r#"{"test": 2432232314}"#,
        );
        assert_eq!(signed, format!("{expected} {expected}"));
    }

    #[test]
    fn a_weak_or_garbled_secret_is_refused() {
        for secret in [
            "whsec_c2hvcnQ=",
            "whsec_",
            "correct-horse-battery-staple-and-more",
        ] {
            assert!(Signer::parse(secret).is_err(), "{secret}");
        }
        assert!(Signer::parse(" ").unwrap().is_none());
    }
}
