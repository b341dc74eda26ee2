//! Bodies of the two public protocols, as a server and as a client gets them.

use std::sync::LazyLock;

use adjure::{ModelError, Questions, Reply};
use adjure_wire::{Call, Limits, Protocol, decisions, system_one};

type ReadReply = fn(&[u8], &Questions) -> Result<Reply, ModelError>;

const PROTOCOLS: [(Protocol, ReadReply); 2] = [
    (Protocol::SystemOne, system_one::read_reply),
    (Protocol::Decisions, decisions::read_reply),
];

/// A request that is accepted can be answered, and can be passed on to another server.
pub fn request(body: &[u8]) {
    for (protocol, _) in PROTOCOLS {
        let Ok(call) = Call::read(protocol, body, &Limits::default()) else {
            continue;
        };
        let questions = &call.request.questions;
        let answers = crate::answers(questions, body.len());
        let written = call
            .write(&Reply {
                answers,
                ..Reply::default()
            })
            .unwrap();
        if protocol == Protocol::SystemOne {
            system_one::read_reply(&written, questions).unwrap();
        }
        let passed_on =
            system_one::write_request("model", &call.request, system_one::Dialect::Common);
        let limits = Limits {
            max_depth: 127,
            ..Limits::default()
        };
        let again = Call::read(Protocol::SystemOne, &passed_on, &limits).unwrap();
        assert!(again.request.questions.keys().eq(questions.keys()));
    }
}

/// A reply that is accepted has a fitting answer to every question.
pub fn reply(body: &[u8]) {
    static ASKED: LazyLock<Call> = LazyLock::new(|| {
        let body = include_bytes!("../seeds/requests/system-one.json");
        Call::read(Protocol::SystemOne, body, &Limits::default()).unwrap()
    });
    let questions = &ASKED.request.questions;
    for (_, read) in PROTOCOLS {
        let Ok(Reply { answers, .. }) = read(body, questions) else {
            continue;
        };
        for (id, question) in questions.iter() {
            answers[id].fits(&question.kind).unwrap();
            let sum = answers[id]
                .distribution()
                .map(|p| p.as_slice().iter().sum::<f64>());
            assert!(sum.is_none_or(|sum| (sum - 1.0).abs() < 1e-9));
        }
    }
}
