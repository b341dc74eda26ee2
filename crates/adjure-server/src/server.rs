//! Starting and stopping.

use std::net::SocketAddr;
use std::sync::LazyLock;

use tokio::net::{TcpListener, TcpSocket};

use crate::{App, Config, StartError, connection, observe, routes};

/// Connections that the system holds for us in a burst.
const BACKLOG: u32 = 4096;

/// A server that has its address and is ready to run.
pub struct Server {
    app: App,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Checks that a server may listen on `address`: anything but loopback needs keys.
    pub fn check(address: SocketAddr, has_keys: bool) -> Result<(), StartError> {
        if has_keys || address.ip().to_canonical().is_loopback() {
            Ok(())
        } else {
            Err(StartError::KeysNeeded(address))
        }
    }

    /// Takes `address`. Call it inside a Tokio runtime.
    pub fn bind(address: SocketAddr, config: Config) -> Result<Self, StartError> {
        Self::check(address, config.keys.is_some())?;
        let app = App::new(config)?;
        let bound = listen(address).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = bound.map_err(|cause| StartError::Listen { address, cause })?;
        LazyLock::force(&observe::METRICS);
        Ok(Self {
            app,
            listener,
            address,
        })
    }

    /// The address taken, with the port that the system chose if it was given as 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Fetches and loads what the served decisions need, so that no request waits for that. With
    /// no decisions it loads the model that the aliases stand for; otherwise that loads when asked.
    pub async fn warm(&self) -> Result<(), adjure::Error> {
        for decider in self.app.deciders() {
            decider.warm().await?;
        }
        if self.app.deciders().len() == 0 {
            self.app.0.models.warm().await?;
        }
        Ok(())
    }

    /// Serves until `stop` ends. It then takes no more connections, ends the long polls, and
    /// returns once every request that it accepted has been answered.
    ///
    /// Timeouts and webhooks are the job of [`adjure::Webhooks`], which should run beside it.
    pub async fn run(self, stop: impl Future) {
        let Self { app, listener, .. } = self;
        let router = routes::router(app.clone());
        let stop = async {
            stop.await;
            app.stop();
        };
        tokio::select! {
            () = connection::serve(listener, router, app.0.patience, stop) => {}
            () = observe::keep_up() => {}
        }
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // A restart may take the port at once. On Windows the option would let two servers share it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
