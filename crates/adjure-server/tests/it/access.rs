use adjure_server::{Keys, Role, Server};
use serde_json::json;

use crate::harness::{Go, SECRET, SPAM, Served, path_of};

#[test]
fn only_loopback_may_go_without_keys() {
    let allowed = |address: &str, keys| Server::check(address.parse().unwrap(), keys).is_ok();
    assert!(allowed("127.0.0.1:1", false) && allowed("[::1]:1", false));
    for address in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1"] {
        assert!(!allowed(address, false) && allowed(address, true));
    }
}

#[tokio::test]
async fn without_keys_foreign_hosts_and_origins_are_refused() {
    let served = Served::open().await;
    let with = |name, value: &str| served.decide("hi").header(name, value).go();
    for host in ["localhost", "LOCALHOST:80", "127.0.0.1:8787", "[::1]:8787"] {
        with("host", host).await.ok();
    }
    for host in [
        "example.test",
        "localhost.example.test",
        "127.0.0.1.example.test:80",
    ] {
        with("host", host).await.refused(403, "is foreign");
    }
    with("origin", &format!("http://{}", served.address))
        .await
        .ok();
    for origin in ["https://example.test", "null", "http://127.0.0.1:1"] {
        with("origin", origin).await.refused(403, "is foreign");
    }
    with("authorization", "Bearer whatever-the-client-insists-on")
        .await
        .ok();
}

#[tokio::test]
async fn with_keys_only_the_probe_and_the_description_are_open() {
    let served = Served::with_keys(SPAM).await;
    let record = served.decide("unsure").by("ask").go().await.ok();
    let guarded = [
        served.ask("hi"),
        served.decide("hi"),
        served.review(&record, json!({"verdict": "approve"})),
        served.post("/v1/decisions"),
        served.get("/v1/models"),
        served.get("/api/records"),
        served.get(&path_of(&record)),
        served.get("/metrics"),
    ];
    for request in guarded {
        let wrong = request.try_clone().unwrap().by("stranger");
        wrong
            .go()
            .await
            .refused(401, "not in this server's keys file");
        let missing = request.go().await;
        missing.refused(401, "a key is needed");
        assert_eq!(missing.headers["www-authenticate"], "Bearer");
    }
    for path in ["/healthz", "/openapi.json"] {
        served
            .get(path)
            .header("host", "example.test")
            .go()
            .await
            .ok();
    }
}

#[tokio::test]
async fn each_role_does_only_its_own_work() {
    let served = Served::with_keys(SPAM).await;
    let roles = [
        ("ask", [200, 403, 403]),
        ("read", [200, 200, 403]),
        ("review", [403, 200, 200]),
        ("admin", [200, 200, 200]),
    ];
    for (key, [ask, read, review]) in roles {
        let record = served.decide("unsure").by("admin").go().await.ok();
        let requests = [
            (served.ask("hi"), ask),
            (served.decide("hi"), ask),
            (served.get("/api/records"), read),
            (served.get(&path_of(&record)), read),
            (
                served.review(&record, json!({"verdict": "approve"})),
                review,
            ),
        ];
        for (request, status) in requests {
            let got = request.by(key).go().await;
            assert_eq!(got.status, status, "{key}: {got:?}");
        }
    }
}

#[tokio::test]
async fn the_key_names_the_reviewer_and_assignments_hold() {
    let served = Served::with_keys(&format!("{SPAM}[review]\nreviewers = ['review']")).await;
    let record = served.decide("unsure").by("ask").go().await.ok();
    let approve = || served.review(&record, json!({"verdict": "approve"}));
    approve()
        .by("admin")
        .go()
        .await
        .refused(403, "may not review");
    let posing = served.review(&record, json!({"verdict": "approve", "reviewer": "review"}));
    posing
        .by("admin")
        .go()
        .await
        .refused(403, "cannot review as");
    assert_eq!(
        approve().by("review").go().await.ok()["resolution"]["reviewer"],
        "review"
    );
}

#[tokio::test]
async fn one_callers_idempotency_key_never_reads_anothers_record() {
    let served = Served::with_keys(SPAM).await;
    let decide = |key| {
        served
            .decide("hi")
            .header("idempotency-key", "1")
            .by(key)
            .go()
    };
    assert_ne!(
        decide("ask").await.ok()["id"],
        decide("ask2").await.ok()["id"]
    );
}

#[tokio::test]
async fn a_blind_review_hides_the_models_answer_from_whoever_could_resolve_it() {
    let served = Served::with_keys(&SPAM.replace("[gate]", "[gate]\naudit = 1.0")).await;
    let record = served.decide("hi").by("ask").go().await.ok();
    assert_eq!([&record["action"], &record["queued"]], ["drop", "audit"]);
    let (path, get) = (path_of(&record), |path: &str, key| {
        served.get(path).by(key).go()
    });
    for key in ["review", "admin"] {
        let shown = get(&format!("{path}?wait=1"), key).await.ok();
        assert_eq!(
            get("/api/records", key).await.ok()["records"],
            json!([shown])
        );
        assert_eq!(shown["input"], "hi");
        assert!(!shown.to_string().contains("drop") && shown["values"] == json!({}));
        for filter in ["proposed=drop", "search=drop"] {
            let found = get(&format!("/api/records?{filter}"), key).await.ok();
            assert_eq!(found["records"], json!([]));
        }
    }
    let reveal = format!("{path}?reveal=true");
    get(&reveal, "review").await.refused(403, "role `review`");
    assert_eq!(get(&reveal, "admin").await.ok(), record);
    assert_eq!(get(&path, "read").await.ok(), record);
}

#[test]
fn a_keys_file_gives_names_roles_and_signatures() {
    let text = format!("\u{feff}['night shift']\r\nrole = 'review'\r\nkey = 'a{SECRET}'\r\n");
    let keys = Keys::parse(&text).unwrap();
    let key = keys.authenticate(&format!("a{SECRET}")).unwrap();
    assert_eq!((key.name(), key.role()), ("night shift", Role::Review));
    assert!(keys.authenticate(SECRET).is_none() && keys.authenticate("").is_none());
    assert!(key.verify("one", &key.sign("one")) && !key.verify("two", &key.sign("one")));
}

#[test]
fn a_faulty_keys_file_is_refused_without_showing_a_key() {
    let cases = [
        ("# nothing yet", "has no keys"),
        ("app = 'KEY'", "is not a table"),
        ("[app]\nkey = 'KEY'", "needs a `role`"),
        ("[app]\nrole = 'KEY'\nkey = 'ask'", "needs a `role`"),
        ("[app]\nrole = 'ask'\nkey = 'short'", "at least 16"),
        ("[app]\nrole = 'ask'\nkey = KEY", "line 3"),
        ("[app]\nrole = 'ask'\ntoken = 'KEY'", "a setting other than"),
        (
            "[app]\nrole = 'ask'\nkey_env = 'KEY'",
            "no variable that is set",
        ),
        (
            "a = {role='ask', key='KEY'}\nb = {role='admin', key='KEY'}",
            "same key as `a`",
        ),
    ];
    for (text, words) in cases {
        let text = text.replace("KEY", &format!("k{SECRET}"));
        let message = Keys::parse(&text).unwrap_err().to_string();
        assert!(
            message.contains(words) && !message.contains(SECRET),
            "{message}"
        );
    }
}
