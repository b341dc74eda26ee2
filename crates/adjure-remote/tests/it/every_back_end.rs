//! One suite for all four back ends.

use std::time::{Duration, SystemTime};

use adjure_core::{Answer, Kind, Model, ModelError, Question};
use adjure_remote::Settings;
use adjure_wire::{Fault, FaultKind};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::mock::{Canned, Mock, closed_port};
use crate::{BACK_ENDS, KEY, TEXT, model, outcome, quick, request, request_of, sound};

const FOR_EVER: Duration = Duration::from_secs(3600);

fn error(status: u16, code: &str, message: &str) -> Canned {
    Canned::new(status, json!({"error": {"code": code, "message": message}}))
}

/// A server that answers `first` once, and soundly from then on.
async fn recovering(back_end: &'static str, first: Canned) -> Mock {
    Mock::start(move |earlier, _| {
        if earlier == 0 {
            first.clone()
        } else {
            sound(back_end)
        }
    })
    .await
}

#[tokio::test]
async fn a_sound_reply_is_read_and_show_is_what_was_sent() {
    let paths = ["systemone", "systemone", "decisions", "chat/completions"];
    for (back_end, path) in BACK_ENDS.into_iter().zip(paths) {
        let mock = Mock::always(sound(back_end)).await;
        let model = model(back_end, &mock.url, quick());
        let reply = model.ask(&request()).await.unwrap();
        assert_eq!(
            (reply.usage.input_tokens, reply.usage.output_tokens),
            (30, 4)
        );
        assert_eq!(model.abilities().writes_text, back_end == "openai-chat");
        if back_end == "openai-chat" {
            assert_eq!(reply.answers["team"], Answer::Value("billing".into()));
        } else {
            let of = |id: &str| reply.answers[id].distribution().unwrap().as_slice();
            let expected = [&[0.2, 0.8][..], &[0.75, 0.25], &[0.25, 0.5, 0.25]];
            assert_eq!(["angry", "team", "rush"].map(of), expected);
            assert_eq!(reply.model, "m1.2");
        }
        let [seen] = &mock.seen()[..] else {
            panic!("one request")
        };
        assert_eq!(seen.uri, format!("/v1/{path}"));
        assert_eq!(model.endpoint(), format!("{}/v1/{path}", mock.url));
        assert_eq!(seen.headers["authorization"], format!("Bearer {KEY}"));
        assert_eq!(seen.headers["content-type"], "application/json");
        assert_eq!(seen.body, model.show(&request()).unwrap());
    }
}

#[tokio::test]
async fn each_status_gives_its_kind_of_error_and_only_an_outage_is_retried() {
    let typesafe_too_long = json!({"detail": {"error_type": "max_tokens_exceeded"}});
    let cases = [
        (
            Canned::new(500, "<html>oops"),
            "Unavailable",
            3,
            "answered 500",
        ),
        (Canned::new(503, ""), "Unavailable", 3, "answered 503"),
        (Canned::new(408, ""), "Unavailable", 3, "answered 408"),
        (
            Canned::new(503, "").header("x-should-retry", "false"),
            "Unavailable",
            1,
            "503",
        ),
        (
            Canned::new(200, json!({"error": {"code": 502, "message": "upstream"}})),
            "Unavailable",
            3,
            "502: upstream",
        ),
        (
            error(429, "rate_limit_exceeded", "slow down"),
            "Overloaded",
            3,
            "slow down",
        ),
        (Canned::new(529, ""), "Overloaded", 3, "answered 529"),
        (
            error(429, "insufficient_quota", "pay"),
            "Setup",
            1,
            "no credit",
        ),
        (Canned::new(402, ""), "Setup", 1, "no credit"),
        (
            error(401, "invalid_api_key", "bad key"),
            "Setup",
            1,
            "check `TEST_KEY`",
        ),
        (
            Canned::new(404, json!({"error": "model 'm1' not found"})),
            "Setup",
            1,
            "'m1' not found",
        ),
        (
            error(400, "model_not_found", "no m1"),
            "Setup",
            1,
            "check the model's name",
        ),
        (Canned::new(501, ""), "Setup", 1, "answered 501"),
        (Canned::new(413, ""), "TooLong", 1, "shorten the input"),
        (
            Canned::new(400, typesafe_too_long),
            "TooLong",
            1,
            "shorten the input",
        ),
        (
            error(400, "context_length_exceeded", "long"),
            "TooLong",
            1,
            "shorten the input",
        ),
        (
            Canned::new(400, json!({"error": "at most 26 options"})),
            "Rejected",
            1,
            "at most 26 options",
        ),
        (
            Canned::new(
                422,
                json!({"detail": [{"msg": "bad field", "input": TEXT}]}),
            ),
            "Rejected",
            1,
            "bad field",
        ),
        (
            Canned::new(200, "<html>Sign in"),
            "Malformed",
            1,
            "not JSON",
        ),
        (Canned::new(200, ""), "Malformed", 1, "not JSON"),
        (
            Canned::new(200, r#"{"model": "m1", "answ"#),
            "Malformed",
            1,
            "not JSON",
        ),
        (
            Canned::new(200, "{}"),
            "Malformed",
            1,
            "not in the protocol's form",
        ),
    ];
    for back_end in BACK_ENDS {
        for (canned, kind, attempts, words) in &cases {
            let (result, made) = outcome(back_end, canned.clone()).await;
            let error = result.unwrap_err();
            let right = format!("{error:?}").starts_with(kind) && error.to_string().contains(words);
            assert!(
                right && made == *attempts,
                "{back_end}: {error:?} after {made}"
            );
        }
    }
}

#[tokio::test]
async fn no_error_holds_the_key_the_input_or_a_control_character() {
    let echoes = [
        error(400, "x", &format!("the key {KEY} is odd\u{1b}[2J")),
        error(401, "x", &format!("the key {}*** is wrong", &KEY[..12])),
        error(500, "x", &format!("cannot read '{}...'", &TEXT[3..30])),
        Canned::new(502, format!("{KEY} {TEXT}")),
        Canned::new(200, json!({"answers": TEXT, "choices": KEY})),
        Canned::completion(TEXT),
    ];
    for back_end in BACK_ENDS {
        for echo in &echoes {
            let error = outcome(back_end, echo.clone())
                .await
                .0
                .unwrap_err()
                .to_string();
            let leaks = [&KEY[..12], "4242", "\u{1b}"]
                .iter()
                .any(|secret| error.contains(secret));
            assert!(!leaks, "{back_end}: {error}");
        }
    }
}

#[tokio::test]
async fn a_failure_that_passes_is_not_noticed() {
    for back_end in BACK_ENDS {
        let mock = recovering(back_end, Canned::new(502, "")).await;
        model(back_end, &mock.url, quick())
            .ask(&request())
            .await
            .unwrap();
        assert_eq!(mock.seen()[0].body, mock.seen()[1].body);
    }
}

#[tokio::test]
async fn retry_after_is_waited_out_in_each_of_its_forms() {
    let in_three_seconds = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3));
    let forms = [
        ("retry-after", "0.3"),
        ("retry-after-ms", "300"),
        ("retry-after", &in_three_seconds),
    ];
    let cases = BACK_ENDS
        .into_iter()
        .flat_map(|back_end| forms.map(|form| (back_end, form)));
    join_all(cases.map(async |(back_end, (name, value))| {
        let mock = recovering(back_end, Canned::new(429, "").header(name, value)).await;
        model(back_end, &mock.url, quick())
            .ask(&request())
            .await
            .unwrap();
        let seen = mock.seen();
        assert!(
            seen[1].at - seen[0].at >= Duration::from_millis(300),
            "{value}"
        );
    }))
    .await;
}

#[tokio::test]
async fn retry_after_holds_back_other_requests_too() {
    for back_end in BACK_ENDS {
        let mock = recovering(back_end, Canned::new(429, "").header("retry-after", "0.2")).await;
        let model = model(
            back_end,
            &mock.url,
            Settings {
                retries: 0,
                ..quick()
            },
        );
        assert!(model.ask(&request()).await.unwrap_err().is_outage());
        model.ask(&request()).await.unwrap();
        assert!(mock.seen()[1].at - mock.seen()[0].at >= Duration::from_millis(200));
    }
}

#[tokio::test]
async fn a_wait_past_the_limit_is_handed_to_the_caller() {
    for back_end in BACK_ENDS {
        let (result, attempts) =
            outcome(back_end, Canned::new(429, "").header("retry-after", "3600")).await;
        let Err(ModelError::Overloaded { retry_after, .. }) = result else {
            panic!("{result:?}")
        };
        assert_eq!((retry_after, attempts), (Some(FOR_EVER), 1));
        for nonsense in ["-1", "NaN", "1e400", "soon"] {
            let canned = Canned::new(429, "").header("retry-after", nonsense);
            assert_eq!(outcome(back_end, canned).await.1, 3);
        }
    }
}

#[tokio::test]
async fn a_slow_or_absent_server_is_an_outage() {
    let timeout = Duration::from_millis(40);
    for back_end in BACK_ENDS {
        let mock = Mock::always(sound(back_end).after(FOR_EVER)).await;
        let slow = model(back_end, &mock.url, Settings { timeout, ..quick() });
        let error = slow.ask(&request()).await.unwrap_err();
        assert!(
            error.is_outage() && error.to_string().contains(&mock.url),
            "{error}"
        );

        let (url, _held) = closed_port();
        let error = model(back_end, &url, quick())
            .ask(&request())
            .await
            .unwrap_err();
        assert!(
            error.is_outage() && error.to_string().contains("cannot reach"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_reply_that_stalls_midway_times_out() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let mut held = Vec::new();
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.read_u8().await;
            let _ = stream
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{")
                .await;
            held.push(stream);
        }
    });
    for back_end in BACK_ENDS {
        let settings = Settings {
            timeout: Duration::from_millis(40),
            retries: 0,
            ..quick()
        };
        let error = model(back_end, &url, settings)
            .ask(&request())
            .await
            .unwrap_err();
        assert!(error.is_outage(), "{error}");
    }
}

#[tokio::test]
async fn a_reply_over_the_size_limit_is_not_read() {
    for back_end in BACK_ENDS {
        let mock = Mock::always(sound(back_end)).await;
        let model = model(
            back_end,
            &mock.url,
            Settings {
                max_reply_bytes: 100,
                ..quick()
            },
        );
        let error = model.ask(&request()).await.unwrap_err();
        assert_eq!(
            error.to_string(),
            "the reply is over the limit of 100 bytes"
        );
    }
}

#[tokio::test]
async fn a_redirect_carries_nothing_elsewhere() {
    for back_end in BACK_ENDS {
        let elsewhere = Mock::always(sound(back_end)).await;
        for status in [301, 307, 308] {
            let redirect = Canned::new(status, "").header("location", &elsewhere.url);
            let error = outcome(back_end, redirect).await.0.unwrap_err();
            assert!(
                error.to_string().contains("redirects are not followed"),
                "{error}"
            );
        }
        assert!(elsewhere.seen().is_empty());
    }
}

#[tokio::test]
async fn requests_past_the_concurrency_wait_their_turn() {
    let delay = Duration::from_millis(50);
    for back_end in BACK_ENDS {
        let mock = Mock::always(sound(back_end).after(delay)).await;
        let (model, request) = (
            model(
                back_end,
                &mock.url,
                Settings {
                    concurrency: 2,
                    ..quick()
                },
            ),
            request(),
        );
        assert_eq!(model.abilities().concurrency, 2);
        let replies = join_all((0..6).map(|_| model.ask(&request))).await;
        assert!(replies.iter().all(Result::is_ok));
        assert!(
            mock.seen()
                .windows(3)
                .all(|three| three[2].at - three[0].at >= delay)
        );
    }
}

#[tokio::test]
async fn a_refusal_is_an_answer_and_a_missing_answer_is_an_error() {
    for back_end in BACK_ENDS {
        let refusal = json!({"type": "refusal"});
        let answering = |answers: Value| Canned::new(200, json!({"answers": answers}));
        let (refusing, empty) = match back_end {
            "openai-chat" => {
                let choices = json!([{"message": {"content": null, "refusal": "I cannot."}}]);
                (
                    Canned::new(200, json!({"choices": choices})),
                    Canned::completion("{}"),
                )
            }
            "openai-decisions" => (
                answering(json!([refusal, refusal, refusal])),
                answering(json!([])),
            ),
            _ => (
                answering(json!({"angry": refusal, "team": refusal, "rush": refusal})),
                answering(json!({})),
            ),
        };
        let answers = outcome(back_end, refusing).await.0.unwrap().answers;
        assert_eq!(answers.values().collect::<Vec<_>>(), [&Answer::Refused; 3]);
        let error = outcome(back_end, empty).await.0.unwrap_err().to_string();
        assert!(
            error.ends_with("`angry` cannot be used: the answer is missing"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn text_that_an_adjure_server_cannot_read_stays_unreadable() {
    let fault = Fault::new(FaultKind::Unreadable, "the text is not English");
    let canned = Canned::new(422, String::from_utf8(fault.body()).unwrap());
    let reply = outcome("system-one", canned).await.0.unwrap();
    assert_eq!(reply.answers["rush"], Answer::Unreadable(fault.message));
}

#[tokio::test]
async fn what_a_provider_cannot_take_is_refused_before_it_is_sent() {
    let rubric = |levels| Kind::Score(vec!["Level".into(); levels]);
    let mock = Mock::always(Canned::new(500, "")).await;
    for (back_end, kind, words) in [
        ("system-one", Kind::Text, "needs a language model"),
        (
            "typesafe",
            rubric(11),
            "has 11 levels and this back end's limit is 10",
        ),
        ("openai-decisions", rubric(11), "limit is 10"),
        ("openai-decisions", rubric(1), "at least 2"),
    ] {
        let request = request_of([("q", Question::new("?", kind))]);
        let error = model(back_end, &mock.url, quick())
            .ask(&request)
            .await
            .unwrap_err();
        assert!(
            error.is_bad_input() && error.to_string().contains(words),
            "{error}"
        );
    }
    assert!(mock.seen().is_empty());
}

#[tokio::test]
async fn questions_past_the_providers_cap_go_in_further_requests() {
    let mock = Mock::start(|_, body| {
        let ids = body["questions"].as_object().unwrap().keys();
        let answer =
            |id: &String| json!({"type": "noul", "noul": id.parse::<f64>().unwrap() / 1e3});
        let answers = Value::from_iter(ids.map(|id| (id, answer(id))));
        Canned::new(
            200,
            json!({"answers": answers, "usage": {"input_tokens": 10}}),
        )
    })
    .await;
    let model = model("system-one", &mock.url, quick());
    let request = request_of((0..150).map(|i| (i, Question::noul("?"))));
    let reply = model.ask(&request).await.unwrap();
    let yeses = reply
        .answers
        .values()
        .map(|a| a.distribution().unwrap().yes().get());
    assert!(yeses.eq((0..150).map(|i| f64::from(i) / 1e3)));
    assert_eq!((mock.seen().len(), reply.usage.input_tokens), (3, 30));
    let shown = model.show(&request).unwrap();
    assert_eq!(shown[0]["questions"].as_object().unwrap().len(), 64);
}
