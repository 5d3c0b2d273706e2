//! The one stream of what is refused while the command runs. It feeds the log, `--trace` and the list at exit.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pinfold_policy::explain::{Attempt, Judgement, Sight};
use pinfold_policy::{Cause, Refusal, Refusals, Topic};
use pinfold_store::Log;
use rustix::fs::{Access, access};

use crate::Launch;

#[derive(Clone)]
pub(crate) struct Witness {
    log: Arc<Log>,
    seen: Arc<Mutex<Refused>>,
}

#[derive(Default)]
pub struct Refused {
    pub all: Refusals,
    /// Those that the user may not have seen. A traced call is never among them.
    pub untold: Refusals,
}

impl Witness {
    pub fn new(launch: &Launch<'_>) -> Self {
        Self { log: launch.log.clone(), seen: Arc::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Refused> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, refusal: &Refusal) {
        // The gate's verdict has an entry of its own.
        if self.seen().all.push(refusal.clone()) && !matches!(refusal.origin, Cause::Gate(_)) {
            self.log.refusal(refusal);
        }
    }

    /// For one that has been noted.
    pub fn tell_at_exit(&self, refusal: Refusal) {
        let untold = &mut self.seen().untold;
        // A search of PATH can meet one rule in several folders.
        let is_by_rule = matches!(refusal.origin, Cause::Rule(_) | Cause::Unchecked);
        if !is_by_rule || !untold.iter().any(|kept| kept.origin == refusal.origin) {
            untold.push(refusal);
        }
    }

    /// Notes a call of the command's, if it is the policy that makes it fail.
    pub fn observe(&self, sight: &Sight<'_>, path: &std::path::Path, attempt: Attempt, follows_last: bool) {
        match sight.judge(path, attempt, follows_last) {
            Judgement::NotOurs => {}
            Judgement::Private(path, is_folder) => {
                let topics = if is_folder { &[Topic::Write, Topic::Read][..] } else { &[Topic::Write] };
                topics.iter().for_each(|topic| self.seen().all.retract(*topic, &path));
            }
            Judgement::Refused { refusal, needed } => {
                let wanted = match attempt {
                    _ if attempt.writes() => Access::WRITE_OK,
                    Attempt::Look => Access::EXISTS,
                    _ => Access::READ_OK,
                };
                if access(&*needed, wanted).is_ok() {
                    self.note(&refusal);
                }
            }
        }
    }

    /// Comes when the run has no process left.
    pub fn close(&self) -> Refused {
        let refused = std::mem::take(&mut *self.seen());
        self.log.count_unlogged(refused.all.dropped);
        refused
    }
}
