//! The review pages without a browser: who gets in, what a form may do, and what stays hidden.

use adjure::ledger::Uuid;
use adjure::{Record, Status};
use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use reqwest::{Client, RequestBuilder, Response};

use crate::harness::{SECRET, SPAM, Served};

/// Keeps its cookie, and follows no redirect.
struct Browser<'a> {
    served: &'a Served,
    client: Client,
    cookie: String,
}

impl<'a> Browser<'a> {
    fn new(served: &'a Served) -> Self {
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        Self {
            served,
            client: client.build().unwrap(),
            cookie: String::new(),
        }
    }

    async fn send(&mut self, request: RequestBuilder) -> Response {
        let request = request.header(COOKIE, &self.cookie).build().unwrap();
        let response = self.client.execute(request).await.unwrap();
        if let Some(cookie) = response.headers().get(SET_COOKIE) {
            self.cookie = cookie.to_str().unwrap().split(';').next().unwrap().into();
        }
        response
    }

    async fn get(&mut self, path: &str) -> Response {
        self.send(self.served.get(path)).await
    }

    async fn read(&mut self, path: &str) -> String {
        let response = self.get(path).await;
        assert_eq!(response.status(), 200, "{path}");
        response.text().await.unwrap()
    }

    async fn post(&mut self, path: &str, form: &str) -> Response {
        self.send(self.served.post(path).body(form.to_owned()))
            .await
    }

    /// Opens a review and sends its form with `fields`.
    async fn review(&mut self, id: Uuid, fields: &str) -> Response {
        let path = format!("/records/{id}");
        let page = self.read(&path).await;
        let token = page
            .split("name=\"token\" value=\"")
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap();
        self.post(&path, &format!("token={token}&{fields}")).await
    }
}

fn location(response: &Response) -> &str {
    response.headers()[LOCATION].to_str().unwrap()
}

async fn decide(served: &Served, text: &str) -> Record {
    let response = served
        .decide(text)
        .bearer_auth(format!("ask{SECRET}"))
        .send()
        .await
        .unwrap();
    response.json().await.unwrap()
}

#[tokio::test]
async fn with_keys_only_a_reviewer_gets_in_and_is_named() {
    let served = Served::with_keys(SPAM).await;
    let id = decide(&served, "unsure").await.id;
    let mut browser = Browser::new(&served);
    for path in [
        "/",
        "/history",
        "/overview",
        "/next",
        &format!("/records/{id}"),
    ] {
        assert!(
            location(&browser.get(path).await).starts_with("/sign-in?to="),
            "{path}"
        );
    }
    for key in [
        format!("ask{SECRET}"),
        format!("read{SECRET}"),
        "wrong".into(),
    ] {
        assert_eq!(
            browser
                .post("/sign-in", &format!("key={key}"))
                .await
                .status(),
            403
        );
    }
    let signed = browser
        .post(
            "/sign-in",
            &format!("key=review{SECRET}&to=//other.example"),
        )
        .await;
    assert_eq!(location(&signed), "/");
    assert_eq!(
        browser.review(id, "verdict=confirm&q0=1").await.status(),
        303
    );
    let resolution = served.ledger.get(id).await.unwrap().resolution.unwrap();
    assert_eq!(
        (resolution.reviewer.as_deref(), resolution.verdict.as_str()),
        (Some("review"), "approve")
    );

    // The cookie of `review`, with the name changed to `admin`.
    browser.cookie = browser.cookie.replace("cmV2aWV3", "YWRtaW4");
    assert_eq!(browser.get("/").await.status(), 303);
}

#[tokio::test]
async fn a_form_from_elsewhere_is_refused() {
    let served = Served::with_keys(SPAM).await;
    let id = decide(&served, "unsure").await.id;
    let mut browser = Browser::new(&served);
    let sign_in = || served.post("/sign-in").body(format!("key=review{SECRET}"));
    for (name, value) in [
        ("origin", "http://other.example"),
        ("sec-fetch-site", "same-site"),
    ] {
        assert_eq!(
            browser.send(sign_in().header(name, value)).await.status(),
            403
        );
    }
    browser.send(sign_in()).await;
    for form in ["verdict=reject", "verdict=reject&token=guess"] {
        assert_eq!(
            browser.post(&format!("/records/{id}"), form).await.status(),
            403
        );
    }
    assert_eq!(served.ledger.get(id).await.unwrap().status, Status::Pending);
}

#[tokio::test]
async fn two_guests_get_different_reviews_and_the_first_answer_counts() {
    let served = Served::open().await;
    let ids = [
        decide(&served, "unsure").await.id,
        decide(&served, "unsure").await.id,
    ];
    let (mut first, mut second) = (Browser::new(&served), Browser::new(&served));
    assert_eq!(
        location(&first.get("/next").await),
        format!("/records/{}", ids[0])
    );
    assert_eq!(
        location(&second.get("/next").await),
        format!("/records/{}", ids[1])
    );
    assert!(
        second
            .read(&format!("/records/{}", ids[0]))
            .await
            .contains("has this review open")
    );

    first.review(ids[0], "verdict=confirm&q0=0").await;
    assert_eq!(
        second.review(ids[0], "verdict=confirm&q0=1").await.status(),
        409
    );
    assert_eq!(
        served.ledger.get(ids[0]).await.unwrap().action.unwrap(),
        "keep"
    );
}

#[tokio::test]
async fn an_audit_s_answer_is_on_no_page() {
    let served = Served::start(&SPAM.replace("[gate]", "[gate]\naudit = 1"), |_| {}).await;
    let id = decide(&served, "plain").await.id;
    let mut browser = Browser::new(&served);
    for path in ["/", "/history", &format!("/records/{id}")] {
        let page = browser.read(path).await;
        assert!(
            page.contains("plain") && !page.contains("drop") && !page.contains("checked"),
            "{path}"
        );
    }
    assert_eq!(browser.review(id, "verdict=confirm").await.status(), 422);
    browser.review(id, "verdict=confirm&q0=1").await;
    assert!(browser.read("/overview").await.contains("0 of 1 answered"));
}

#[tokio::test]
async fn bad_addresses_get_a_page_and_no_5xx() {
    let served = Served::open().await;
    let mut browser = Browser::new(&served);
    for path in [
        "/records/nothing",
        "/records/%ff",
        "/?after=x",
        "/history?status=x",
        "/next?past=x",
    ] {
        let response = browser.get(path).await;
        assert!(response.status().is_client_error(), "{path}");
        assert!(
            response.text().await.unwrap().contains("Go to the queue"),
            "{path}"
        );
    }
    assert!(
        browser
            .read("/history?search=%22%3E%3Cb%3E%00&decision=%3Cb%3E")
            .await
            .find("<b>")
            .is_none()
    );
}
