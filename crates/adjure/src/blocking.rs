//! Calls for programs that are not async.
//!
//! The common ones are methods that end in `_blocking`. [`run`] does the same for any other:
//!
//! ```no_run
//! # #[cfg(feature = "ledger")]
//! let ledger = adjure::blocking::run(adjure::Ledger::open("adjure.db"))?;
//! # Ok::<(), adjure::Error>(())
//! ```

use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use adjure_core::Record;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use crate::{Decider, Error, Outcome, Typed, TypedDecider};

/// Drives the sockets and timers of every blocking call. The work itself is done by the callers.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("adjure").enable_all();
    builder.build().expect("the system can start a thread")
});

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs one of Adjure's futures to its end on this thread.
///
/// Inside async code, `.await` the future: this would hold up the other tasks of the thread.
pub fn run<F: Future>(future: F) -> F::Output {
    // `Runtime::block_on` panics under another runtime, where a synchronous callback may well be.
    let _entered = RUNTIME.enter();
    let mut future = pin!(tokio::task::unconstrained(future));
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

impl Decider {
    /// [`decide`](Self::decide), blocking.
    pub fn decide_blocking(&self, input: impl Into<Value>) -> Result<Record, Error> {
        run(self.decide(input))
    }
}

impl<T: Typed, A> TypedDecider<T, A> {
    /// [`decide`](Self::decide), blocking.
    pub fn decide_blocking(&self, input: impl Into<Value>) -> Result<Outcome<T, A>, Error> {
        run(self.decide(input))
    }
}

#[cfg(feature = "ledger")]
impl<T: Typed, A> crate::typed::Pending<T, A> {
    /// [`wait`](Self::wait), blocking.
    pub fn wait_blocking(self) -> Result<Outcome<T, A>, Error> {
        run(self.wait())
    }
}
