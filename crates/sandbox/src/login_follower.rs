//! Passes a refreshed login on while the run is going. A refresh spends the token that every other run holds.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use pinfold_policy::exchange::Exchange;
use pinfold_store::{News, Occasion, ProjectState};

const PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct LoginFollower {
    stop: Sender<()>,
    thread: JoinHandle<Vec<News>>,
}

impl LoginFollower {
    pub fn start(state: ProjectState, exchange: Exchange) -> io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let (mut last, mut passed, mut all) = (None, None, Vec::new());
            while stopped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let now = Some(state.glance_at_logins(&exchange));
                // A file that has just changed may be half written.
                if now == last && now != passed {
                    // What fails here is tried again when the run ends, and said then.
                    let news = state.exchange(&exchange, Occasion::Meanwhile).unwrap_or_default();
                    all.extend(news.into_iter().filter(|news| matches!(news, News::FirstLogin(_))));
                    passed = now.clone();
                }
                last = now;
            }
            all
        })?;
        Ok(Self { stop, thread })
    }

    pub fn finish(self) -> Vec<News> {
        drop(self.stop);
        self.thread.join().unwrap_or_default()
    }
}
