//! Connections: how many there are, how long they may dawdle, and how they end.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

const MAX_CONNECTIONS: u64 = 4096;

/// File descriptors left for the ledger, the models and outgoing requests.
const SPARE_FILES: u64 = 128;

const MAX_HEADER_BYTES: usize = 64 << 10;

/// How long a client may take over its turn once its connection has been asked to close.
const LAST_PATIENCE: Duration = Duration::from_secs(2);

/// How long the server waits for a client.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a new connection's first headers.
    pub headers: Duration,
    /// For a whole body.
    pub body: Duration,
    /// For a response to be read and the next headers to arrive.
    pub idle: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            headers: Duration::from_secs(10),
            body: Duration::from_secs(30),
            // Longer than the 60 s for which load balancers commonly keep an idle connection.
            idle: Duration::from_secs(75),
        }
    }
}

/// Serves `router` until `stop` ends, then until every request already begun is answered.
pub(crate) async fn serve(
    mut listener: TcpListener,
    router: Router,
    patience: Patience,
    stop: impl Future,
) {
    let wanted = MAX_CONNECTIONS + SPARE_FILES;
    let files = rlimit::increase_nofile_limit(wanted).unwrap_or(wanted);
    let most = files.saturating_sub(SPARE_FILES).clamp(16, MAX_CONNECTIONS);
    let places = Arc::new(Semaphore::new(most as usize));
    let wind_down = watch::Sender::new(());
    let accept = async {
        loop {
            // This `accept` outlasts errors, such as running out of descriptors.
            let (stream, _) = Listener::accept(&mut listener).await;
            if places.available_permits() == 0 {
                // Idle and dawdling connections make way for the newcomer.
                wind_down.send_replace(());
            }
            let place = places.clone().acquire_owned().await;
            let conversation = converse(stream, router.clone(), patience, wind_down.subscribe());
            tokio::spawn(async move {
                conversation.await;
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accept => {}
        _ = stop => {}
    }
    drop(listener);
    wind_down.send_replace(());
    wind_down.closed().await;
}

/// Answers one connection's requests. If the client hangs up, hyper drops the handler's future,
/// and with it the work in the model's queue.
async fn converse(
    mut stream: TcpStream,
    router: Router,
    patience: Patience,
    mut wind_down: watch::Receiver<()>,
) {
    // Without this option a response is only slower.
    let _ = stream.set_nodelay(true);
    let (handling, mut turn) = watch::channel(false);
    let service = service_fn(|request| {
        handling.send_replace(true);
        let response = router.clone().oneshot(request);
        async {
            let response = response.await;
            handling.send_replace(false);
            response
        }
    });
    {
        let mut connection = pin!(
            http1::Builder::new()
                .header_read_timeout(None)
                .max_header_size(MAX_HEADER_BYTES)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        let (mut is_new, mut closing) = (true, false);
        loop {
            // One clock runs whenever it is the client's turn, so it bounds slow headers, idling
            // and a response that is never read.
            let clients_turn = !*turn.borrow_and_update();
            let allowed = match (closing, is_new) {
                (true, _) => LAST_PATIENCE,
                (false, true) => patience.headers,
                (false, false) => patience.idle,
            };
            tokio::select! {
                biased;
                _ = &mut connection => break,
                _ = turn.changed() => is_new = false,
                _ = wind_down.changed(), if !closing => closing = true,
                () = sleep(allowed), if clients_turn => return,
            }
            // A new connection's request may be on its way, and clients do not retry a first one.
            if closing && !is_new {
                connection.as_mut().graceful_shutdown();
            }
        }
    }
    linger(stream).await;
}

/// Discards what the client is still sending. Closing with unread bytes would reset the
/// connection, and the client would lose a refusal that was sent before its body was read.
async fn linger(mut stream: TcpStream) {
    const SILENCE: Duration = Duration::from_millis(200);
    let _ = stream.shutdown().await;
    let mut discarded = vec![0; 16 << 10];
    let drain =
        async { while let Ok(Ok(1..)) = timeout(SILENCE, stream.read(&mut discarded)).await {} };
    let _ = timeout(LAST_PATIENCE, drain).await;
}
