//! `adjure serve`

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adjure::local::{DEFAULT_MAX_TOKENS, LocalModel};
use adjure::text::{listed, quoted};
use adjure::{Decider, Model, Timeout, Webhooks};
use adjure_server::{Config, DEFAULT_MAX_BODY_BYTES, Keys, Server, StartError};
use clap::value_parser;

use crate::args::{LedgerArg, ModelArg};
use crate::error::{Error, Exit, Result};
use crate::signals::Signals;
use crate::terminal::safe;

/// Serve the built-in model, decisions and the review pages over HTTP
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adjure serve
  adjure serve triage.toml guardrail.toml
  adjure serve decisions/ --listen 0.0.0.0:8787 --keys keys.toml

A keys file has a table for each caller. The roles are ask, read, review and admin:
  [billing-app]
  role = \"ask\"
  key = \"<the output of: openssl rand -hex 24>\"")]
pub struct Args {
    /// Decision files, or folders of them
    #[arg(value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// The address, or only a port. Any address but loopback needs --keys
    #[arg(long, env = "ADJURE_LISTEN", default_value = "127.0.0.1:8787", value_name = "ADDR", value_parser = address)]
    listen: SocketAddr,
    /// The keys file: who may call, and in which role
    #[arg(long, env = "ADJURE_KEYS", value_name = "FILE")]
    keys: Option<PathBuf>,
    #[command(flatten)]
    ledger: LedgerArg,
    #[command(flatten)]
    model: ModelArg,
    /// Another model name to accept, as `jev-latest`, `gpt-6-luna` and `nimble` are; repeat for several
    #[arg(long, value_name = "NAME")]
    alias: Vec<String>,
    /// The most tokens that one request may make the built-in model read, over all its questions
    #[arg(long, default_value_t = DEFAULT_MAX_TOKENS as u32, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_tokens: u32,
    /// The largest request body after decompression, in MiB
    #[arg(long, default_value_t = (DEFAULT_MAX_BODY_BYTES >> 20) as u16, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    max_body_mib: u16,
    /// How long an idle connection stays open; set it above your load balancer's [default: 75s]
    #[arg(long, value_name = "TIME")]
    idle_timeout: Option<Timeout>,
}

pub async fn run(args: Args) -> Result<Exit> {
    // Everything that can be refused is, before a ledger is made or a model is fetched.
    let keys = args.keys.as_deref().map(Keys::load).transpose();
    let keys = keys.map_err(Error::bad_input)?;
    Server::check(args.listen, keys.is_some())?;
    let deciders = args.deciders()?;
    for decision in deciders.iter().map(Decider::decision) {
        let reviewers = decision.definition().review.reviewers.iter();
        let has_no_key =
            |name: &&String| keys.as_ref().is_some_and(|keys| keys.named(name).is_none());
        for reviewer in reviewers.filter(has_no_key) {
            note!(
                "warning: {} assigns reviews to {}, and no key has that name",
                quoted(decision.name()),
                quoted(reviewer)
            );
        }
    }
    let local = args.model_named("local")?;
    let model = args.model.model.as_deref();
    let model = model.map(|name| args.model_named(name)).transpose()?;

    let ledger = args.ledger.open().await?;
    let webhooks = Webhooks::from_env(ledger.clone()).map_err(Error::bad_input)?;
    let mut config = Config::new(ledger.clone());
    config.keys = keys;
    config.deciders = deciders.clone();
    config.local = local;
    config.model = model;
    config.aliases = args.alias.clone();
    config.max_body_bytes = usize::from(args.max_body_mib) << 20;
    if let Some(idle) = args.idle_timeout {
        config.patience.idle = idle.get().unsigned_abs();
    }
    let server = Server::bind(args.listen, config)?;
    server.warm().await?;

    let mut signals = Signals::new().map_err(Error::failed)?;
    let names = listed(deciders.iter().map(|decider| decider.decision().name()));
    note!("decisions: {}", safe(&names));
    note!("ledger: {}", safe(ledger.place()));
    note!("listening on http://{}", server.address());
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let second_signal = async {
        signals.next().await;
        note!("finishing the requests in progress; signal again to stop at once");
        let _ = stop.send(());
        signals.next().await;
    };
    tokio::select! {
        () = server.run(stopped) => {}
        () = second_signal => return Err(Error::failed("stopped with requests unanswered")),
        _ = webhooks.run() => {}
    }
    ledger.close().await?;
    Ok(Exit::Done)
}

impl Args {
    fn deciders(&self) -> Result<Vec<Decider>> {
        let mut deciders = Vec::new();
        for path in &self.paths {
            for file in decision_files(path, self.keys.as_deref())? {
                let mut decider = self.model.decider(&file)?;
                Webhooks::check(decider.decision()).map_err(Error::bad_input)?;
                if LocalModel::is_name(decider.model().name()) {
                    let limited = self.model_named(decider.model().name())?;
                    decider = decider.with_model(limited);
                }
                deciders.push(decider);
            }
        }
        Ok(deciders)
    }

    /// The model called `name`, under `--max-tokens` if it runs here.
    fn model_named(&self, name: &str) -> Result<Arc<dyn Model>> {
        if LocalModel::is_name(name) {
            let model = LocalModel::named(name)?;
            return Ok(Arc::new(model.with_max_tokens(self.max_tokens as usize)));
        }
        Ok(adjure::model(&name.into())?)
    }
}

/// The file `path`, or the TOML and JSON files in the folder `path`, but for the keys file.
fn decision_files(path: &Path, keys: Option<&Path>) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let keys = keys.and_then(|keys| keys.canonicalize().ok());
    let mut files = Vec::new();
    for entry in path.read_dir().map_err(|error| Error::read(path, error))? {
        let entry = entry.map_err(|error| Error::read(path, error))?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_keys = keys.is_some() && entry.path().canonicalize().ok() == keys;
        if (name.ends_with(".toml") || name.ends_with(".json"))
            && !name.starts_with('.')
            && !is_keys
        {
            files.push(entry.path());
        }
    }
    if files.is_empty() {
        let path = path.display();
        return Err(Error::bad_input(format!(
            "`{path}` holds no `.toml` or `.json` decision file; `adjure init` starts one"
        )));
    }
    files.sort();
    Ok(files)
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = text.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    (text.to_socket_addrs().ok())
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6))
        .ok_or("write it like `8787`, `127.0.0.1:8787` or `0.0.0.0:8787`")
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Self {
        Self::new(!matches!(error, StartError::Listen { .. }), error)
    }
}
