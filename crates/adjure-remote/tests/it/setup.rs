//! Names, URLs and keys. A provider's real URL is only ever read here, never asked.

use std::assert_matches;
use std::time::Duration;

use adjure_core::{Kind, Model, ModelError, ModelSpec, Question};
use adjure_remote::Settings;
use serde_json::json;

use crate::mock::{Canned, Mock, closed_port};
use crate::{BACK_ENDS, KEY, model, quick, request, request_of, sound, spec, with_variables};

const VARIABLES: [(&str, &str); 4] = [
    ("SYSTEM_ONE_BASE_URL", "SYSTEM_ONE_API_KEY"),
    ("TYPESAFE_BASE_URL", "TYPESAFE_API_KEY"),
    ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
];

fn setup_error(spec: &ModelSpec) -> String {
    match with_variables(spec, quick(), &[]) {
        Err(ModelError::Setup(message)) => message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_name_that_is_not_a_model_says_what_to_write() {
    let error = |name: &str| setup_error(&name.into());
    let openai = error("openai:gpt-6-luna");
    assert!(openai.contains("`openai-decisions:gpt-6-luna` for `/v1/decisions`"));
    assert!(openai.contains("`openai-chat:gpt-6-luna` for `/v1/chat/completions`"));
    assert!(error("systemone:nimble").ends_with("did you mean `system-one:`?"));
    assert!(error("nimble").contains("use one of `local`, `system-one:`"));
    assert!(error("openai-chat:").ends_with("write `openai-chat:<model>`"));
    assert!(error("system-one:nimble").contains("set `SYSTEM_ONE_BASE_URL`"));
}

#[test]
fn providers_have_their_own_defaults() {
    let found = |name: &str, variables| {
        let model = with_variables(&name.into(), quick(), variables).unwrap();
        format!("{} at {}", model.name(), model.endpoint())
    };
    assert_eq!(
        found("typesafe", &[]),
        "typesafe:jev-latest at https://api.typesafe.ai/v1/systemone"
    );
    let pinned = [
        ("TYPESAFE_DEFAULT_MODEL", "jev-1.13.0"),
        ("TYPESAFE_BASE_URL", " "),
    ];
    assert_eq!(
        found("typesafe:", &pinned),
        "typesafe:jev-1.13.0 at https://api.typesafe.ai/v1/systemone"
    );
    assert_eq!(
        found("openai-decisions:m", &[]),
        "openai-decisions:m at https://api.openai.com/v1/decisions"
    );
    assert_eq!(
        found("openai-chat:a/b:7b", &[]),
        "openai-chat:a/b:7b at https://api.openai.com/v1/chat/completions"
    );
}

#[test]
fn a_base_url_may_have_v1_or_not_or_be_the_endpoint() {
    for (back_end, base, path) in [
        ("system-one", "/", "/v1/systemone"),
        ("system-one", "/v1/", "/v1/systemone"),
        ("system-one", "/api", "/api/v1/systemone"),
        ("system-one", "/v1/systemone", "/v1/systemone"),
        ("system-one", "/v1/decisions", "/v1/decisions"),
        ("typesafe", "/v1", "/v1/systemone"),
        ("openai-decisions", "", "/v1/decisions"),
        (
            "openai-decisions",
            "/openai/v1?api-version=2",
            "/openai/v1/decisions",
        ),
        ("openai-chat", "/v1/decisions", "/v1/chat/completions"),
        (
            "openai-chat",
            "/v1beta/openai/",
            "/v1beta/openai/chat/completions",
        ),
    ] {
        let model = model(back_end, &format!("http://models.invalid{base}"), quick());
        assert_eq!(model.endpoint(), format!("http://models.invalid{path}"));
    }
}

#[tokio::test]
async fn the_standard_variables_are_used_and_a_url_in_a_file_gets_none_of_them() {
    for (back_end, (url_variable, key_variable)) in BACK_ENDS.into_iter().zip(VARIABLES) {
        let (standard, named) = (
            Mock::always(sound(back_end)).await,
            Mock::always(sound(back_end)).await,
        );
        let variables = [
            (url_variable, standard.url.as_str()),
            (key_variable, " standard\n"),
            ("OPENAI_ORG_ID", "org-1"),
            ("OTHER_KEY", "other"),
        ];
        for (url, key) in [
            (None, None),
            (None, Some("OTHER_KEY")),
            (Some(&*named.url), None),
            (Some(&*named.url), Some("OTHER_KEY")),
        ] {
            let model = with_variables(&spec(back_end, url, key), quick(), &variables).unwrap();
            model.ask(&request()).await.unwrap();
        }
        let sent = |mock: &Mock, name: &str| -> Vec<String> {
            let seen = mock.seen().into_iter();
            seen.map(|seen| {
                seen.headers
                    .get(name)
                    .map_or("", |v| v.to_str().unwrap())
                    .into()
            })
            .collect()
        };
        assert_eq!(
            sent(&standard, "authorization"),
            ["Bearer standard", "Bearer other"]
        );
        assert_eq!(sent(&named, "authorization"), ["", "Bearer other"]);
        let organization = if back_end.starts_with("openai") {
            "org-1"
        } else {
            ""
        };
        assert_eq!(sent(&standard, "openai-organization"), [organization; 2]);
        assert_eq!(sent(&named, "openai-organization"), [""; 2]);
    }
}

#[tokio::test]
async fn without_its_key_a_request_can_be_shown_and_is_never_sent() {
    let mock = Mock::always(Canned::new(500, "")).await;
    for back_end in BACK_ENDS {
        let model = with_variables(
            &spec(back_end, Some(&mock.url), Some("UNSET")),
            quick(),
            &[],
        )
        .unwrap();
        assert_eq!(model.show(&request()).unwrap()["model"], "m1");
        let error = model.ask(&request()).await.unwrap_err();
        assert_eq!(
            error,
            ModelError::Setup("there is no key; set `UNSET`".into())
        );
    }
    assert!(mock.seen().is_empty());
}

#[tokio::test]
async fn a_secret_in_the_wrong_place_is_refused_and_not_repeated() {
    let (url, _held) = closed_port();
    for (url, key, words) in [
        ("http://user:hunter2@models.invalid", None, "a password"),
        ("http://models.invalid?key=hunter2", None, "or a query"),
        (
            "user:hunter2@models.invalid:11434",
            None,
            "is not an HTTP URL",
        ),
        (&url, Some("sk-hunter2"), "never the key itself"),
    ] {
        let error = setup_error(&spec("system-one", Some(url), key));
        assert!(
            error.contains(words) && !error.contains("hunter2"),
            "{error}"
        );
    }
    let variables = [("BROKEN", "hunter2\nhunter2")];
    for key in ["gsk_hunter2", "BROKEN"] {
        let model = with_variables(
            &spec("system-one", Some(&url), Some(key)),
            quick(),
            &variables,
        );
        let error = model.unwrap().ask(&request()).await.unwrap_err();
        assert_matches!(&error, ModelError::Setup(words) if !words.contains("hunter2"));
    }
}

#[tokio::test]
async fn a_password_or_query_in_a_variables_url_is_sent_and_never_shown() {
    let echo = json!({"error": "hunter2 and swordfish are odd"});
    let (mock, (closed, _held)) = (Mock::always(Canned::new(400, echo)).await, closed_port());
    for url in [&mock.url, &closed] {
        let url = url.replace("//", "//user:hunter2@") + "?key=swordfish";
        let variables = [("SYSTEM_ONE_BASE_URL", url.as_str())];
        let model = with_variables(&"system-one:m1".into(), quick(), &variables).unwrap();
        let error = model.ask(&request()).await.unwrap_err();
        let shown = format!("{model:?} {} {error:?}", model.endpoint());
        assert!(
            !shown.contains("hunter2") && !shown.contains("swordfish"),
            "{shown}"
        );
    }
    let seen = &mock.seen()[0];
    assert_eq!(seen.uri, "/v1/systemone?key=swordfish");
    assert_eq!(seen.headers["authorization"], "Basic dXNlcjpodW50ZXIy");
    assert!(!format!("{:?}", model("typesafe", &mock.url, quick())).contains(KEY));
}

#[test]
fn the_dialect_follows_the_back_end_and_the_path() {
    let kind = Kind::noul(&json!({"true": {"such as": "a threat"}})).unwrap();
    let request = request_of([("q", Question::new("Unsafe?", kind))]);
    let sides = |back_end, url| {
        model(back_end, url, quick()).show(&request).unwrap()["questions"]["q"]["criteria"].take()
    };
    assert!(sides("typesafe", "http://models.invalid")["true"].is_object());
    let text = r#"{"such as":"a threat"}"#;
    assert_eq!(
        sides("system-one", "http://models.invalid"),
        json!({"true": text})
    );
    assert!(sides("system-one", "http://models.invalid/api/v1")["false"].is_string());
}

#[test]
fn settings_come_from_variables() {
    let with = |name: &str, value: &str| {
        Settings::from_variables(|asked| (asked == name).then(|| value.into()))
    };
    assert_eq!(
        with("ADJURE_MODEL_TIMEOUT", "5m").unwrap().timeout,
        Duration::from_secs(300)
    );
    assert_eq!(with("ADJURE_MODEL_RETRIES", "0").unwrap().retries, 0);
    assert_eq!(
        with("ADJURE_MODEL_CONCURRENCY", "32").unwrap().concurrency,
        32
    );
    assert_eq!(with("ADJURE_MODEL_TIMEOUT", ""), Ok(Settings::default()));
    let error = with("ADJURE_MODEL_CONCURRENCY", "0")
        .unwrap_err()
        .to_string();
    assert_eq!(
        error,
        "`ADJURE_MODEL_CONCURRENCY` is `0`; set it to a number from 1 up"
    );
}
