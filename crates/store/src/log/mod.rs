//! The log of runs, verdicts and refusals. Nothing depends on it, so a failure to write it is only kept, to be told.

mod entry;
mod file;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use pinfold_gate::{Call, Decision, Question, Verdict};
use pinfold_policy::network::Destination;
use pinfold_policy::{Facts, Mask, Policy, RealPath, Refusal, VariableRule};

pub use self::entry::{Entry, Event, RunEvent};
pub use self::file::Logged;
use crate::{Error, Store, versioned};

/// What one run may add in safe verdicts, in uses of a login, and in all else. It could otherwise push every other run
/// out.
const SHARE_BYTES: usize = 2 << 20;
const MOST_PATH_BYTES: usize = 1000;

/// Writes the entries of one pinfold process.
pub struct Log {
    store: Store,
    home: PathBuf,
    folder: RealPath,
    started: i64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    mask: Mask,
    /// With its id.
    run: Option<(String, RunEvent)>,
    project: Option<RealPath>,
    spent: Spent,
    failure: Option<Error>,
}

/// The bytes that each kind of entry has had, so that many of one kind keep out none of another.
#[derive(Default)]
struct Spent {
    safe_verdicts: usize,
    logins: usize,
    others: usize,
}

impl Spent {
    /// A run's own entries have no limit.
    fn on(&mut self, event: &Event) -> Option<&mut usize> {
        match event {
            Event::Run(_) => None,
            Event::Verdict { verdict: Verdict::Safe, .. } => Some(&mut self.safe_verdicts),
            Event::Login { .. } => Some(&mut self.logins),
            _ => Some(&mut self.others),
        }
    }
}

/// In milliseconds since 1970.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

/// A call's shell line, or else what it names. Never what it would write.
pub fn gist_of(call: &Call) -> String {
    let named = call.writes.iter().chain(&call.reads).chain(&call.hosts).take(64);
    call.line.clone().unwrap_or_else(|| named.map(String::as_str).collect::<Vec<_>>().join(" "))
}

impl Log {
    pub fn new(store: &Store, facts: &Facts) -> Self {
        let state = Mutex::new(State { mask: Mask::new(&facts.variables), ..State::default() });
        let (home, folder) = (facts.home.clone(), facts.working_directory.clone());
        Self { store: store.clone(), home, folder, started: now(), state }
    }

    /// `rules` are those among the `flags`.
    pub fn for_run(
        store: &Store,
        facts: &Facts,
        rules: &[VariableRule],
        [flags, command]: [&[OsString]; 2],
    ) -> Self {
        let log = Self::new(store, facts);
        let mut state = log.state();
        state.mask.add(&rules.iter().filter_map(VariableRule::assignment).collect());
        let (flags, command) = (state.mask.flags(flags), state.mask.words(command));
        let event = RunEvent { flags, command, ..RunEvent::default() };
        state.run = Some((format!("{}-{}", log.started, facts.process_id), event));
        drop(state);
        log
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn describe_run(&self, policy: &Policy, profile: Option<&str>) {
        let set = &policy.secret_variables();
        let State { mask, run, project, .. } = &mut *self.state();
        *project = Some(policy.project.identity().clone());
        let Some((_, event)) = run else { return };
        (event.profile, event.backend) = (profile.map(String::from), Some(policy.backend));
        if !set.is_empty() {
            mask.add(set);
            event.command.iter_mut().for_each(|word| *word = mask.text(word));
        }
    }

    pub fn run_started(&self) {
        self.write_run(|_, _| {});
    }

    pub fn run_ended(&self, status: i32, error: Option<&str>) {
        self.write_run(|event, mask| {
            (event.status, event.milliseconds) = (Some(status), Some(now() - self.started));
            event.error = error.map(|error| mask.text(error));
        });
    }

    fn write_run(&self, complete: impl FnOnce(&mut RunEvent, &Mask)) {
        let state = &mut *self.state();
        let Some((_, event)) = &mut state.run else { return };
        complete(event, &state.mask);
        let event = Event::Run(event.clone());
        self.write(state, self.started, &self.folder, event);
    }

    pub fn verdict(&self, question: &Question, decision: &Decision) {
        let state = &mut *self.state();
        let gist = gist_of(&question.call);
        let call = state.mask.text(&gist);
        // A reason repeats words of the line without their quotes, where a value's end can no longer be told.
        let around =
            decision.reason.split_once('`').zip(decision.reason.rsplit_once('`')).filter(|_| call != gist);
        let reason = around.map(|((before, _), (_, after))| format!("{before}`...`{after}"));
        let event = Event::Verdict {
            verdict: decision.verdict,
            agent: question.agent.map(|agent| agent.name().into()),
            tool: state.mask.text(&question.call.name),
            call,
            reason: state.mask.text(reason.as_ref().unwrap_or(&decision.reason)),
            rule: decision.rule.as_ref().map(|rule| state.mask.text(rule)),
        };
        // Inside a run the command chooses the question's folder.
        let folder = if state.run.is_some() { &self.folder } else { &question.working_directory };
        self.write(state, now(), folder, event);
    }

    pub fn refusal(&self, refusal: &Refusal) {
        let state = &mut *self.state();
        let event = Event::Refusal {
            topic: refusal.topic().name().into(),
            subject: state.mask.text(&refusal.subject.to_string()),
            reason: state.mask.text(&refusal.to_string()),
        };
        self.write(state, now(), &self.folder, event);
    }

    pub fn login(&self, to: &Destination, method: &str, path: &str) {
        let state = &mut *self.state();
        // The mask would drop a long word whole.
        let [method, path] =
            [method, path].map(|text| state.mask.text(text.get(..MOST_PATH_BYTES).unwrap_or(text)));
        self.write(state, now(), &self.folder, Event::Login { host: to.authority(), method, path });
    }

    /// For refusals that were too many to keep.
    pub fn count_unlogged(&self, count: u64) {
        self.state().run.iter_mut().for_each(|(_, event)| event.unlogged += count);
    }

    pub fn take_failure(&self) -> Option<Error> {
        self.state().failure.take()
    }

    fn write(&self, state: &mut State, time: i64, folder: &RealPath, event: Event) {
        let spent = state.spent.on(&event);
        if let (Some(spent), Some((_, run))) = (&spent, &mut state.run)
            && **spent > SHARE_BYTES
        {
            run.unlogged += 1;
            return;
        }
        let run = state.run.as_ref().map(|(id, _)| id.clone());
        let entry = Entry { time, run, project: state.project.clone(), folder: folder.clone(), event };
        let path = self.store.log_file();
        let written = versioned::encode(&path, &entry).and_then(|mut line| {
            line.push(b'\n');
            spent.into_iter().for_each(|spent| *spent += line.len());
            let appended = match file::append(&path, &line) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    self.store.create_state(&self.home)?;
                    file::append(&path, &line)
                }
                appended => appended,
            };
            appended.map_err(Error::io("add to the log", &path))
        });
        state.failure = state.failure.take().or(written.err());
    }
}
