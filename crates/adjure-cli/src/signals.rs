//! The signals that ask a command to stop.

/// Ctrl-C and, on Unix, SIGTERM. From its making, neither kills the process.
pub struct Signals(
    #[cfg(unix)] [tokio::signal::unix::Signal; 2],
    #[cfg(windows)] [tokio::signal::windows::CtrlC; 1],
);

impl Signals {
    #[cfg(unix)]
    pub fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ]))
    }

    #[cfg(windows)]
    pub fn new() -> std::io::Result<Self> {
        Ok(Self([tokio::signal::windows::ctrl_c()?]))
    }

    pub async fn next(&mut self) {
        let each = self.0.iter_mut().map(|signal| Box::pin(signal.recv()));
        futures_util::future::select_all(each).await;
    }
}
