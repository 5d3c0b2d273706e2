//! The supervisor's end of the control socket. Whatever comes on it is the command's, and may be hostile.

use std::error::Error;
use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::time::Duration;

use pinfold_gate::{Decision, Gate, Question, Run, Verdict, excerpt};
use pinfold_policy::text::quoted;
use pinfold_policy::{Access, Cause, Facts, Host, Refusal, Subject};
use pinfold_store::log::gist_of;
use pinfold_store::{Log, Store};
use serde_json::Value;

use crate::inside::{Explanation, Request};
use crate::witness::Witness;
use crate::{Explainer, Launch};

/// More than one, so that a client that says nothing holds no other up.
const WORKERS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(2);
/// The longest line that the gate parses fits, with each character escaped.
const MOST_BYTES: u64 = 8 << 20;

/// The files as the command sees them, so that no answer tells of a hidden one.
pub(crate) trait Viewpoint: Send + Sync + 'static {
    fn look<T>(&self, act: impl FnOnce(&dyn Host) -> T) -> io::Result<T>;
}

struct Service<V> {
    socket: UnixListener,
    store: Store,
    facts: Facts,
    run: Run,
    viewpoint: V,
    explainer: Explainer,
    resume: Option<String>,
    log: Arc<Log>,
    witness: Witness,
}

/// Answers on `socket` until the process ends.
pub(crate) fn serve(
    launch: &Launch<'_>,
    socket: UnixListener,
    viewpoint: impl Viewpoint,
    witness: Witness,
) -> io::Result<()> {
    let Launch { policy, plan, facts, store, .. } = *launch;
    let writable = policy.grants.iter().filter(|grant| grant.access == Access::Write);
    let variables = plan.environment(policy).clone();
    let service = Arc::new(Service {
        socket,
        store: store.clone(),
        facts: Facts { variables, ..facts.clone() },
        run: Run {
            project: policy.project.root.clone(),
            writable: writable.map(|grant| grant.path.clone()).collect(),
            checks_execs: plan.checks_execs,
        },
        viewpoint,
        explainer: Explainer::new(policy, plan, None),
        resume: (launch.resume)(),
        log: launch.log.clone(),
        witness,
    });
    for service in std::iter::repeat_n(service, WORKERS) {
        std::thread::Builder::new().spawn(move || {
            loop {
                // A client that gets no answer denies, and says why.
                if service.socket.accept().and_then(|(stream, _)| service.converse(stream)).is_err() {
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
        })?;
    }
    Ok(())
}

impl<V: Viewpoint> Service<V> {
    fn converse(&self, mut stream: UnixStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut request = Vec::new();
        (&stream).take(MOST_BYTES).read_to_end(&mut request)?;
        let reply = match io::copy(&mut (&stream).take(16 * MOST_BYTES), &mut io::sink())? {
            0 => self.answer(&request).map_err(|error| error.to_string()),
            _ => Err(format!("the call is larger than {} MiB; make it smaller", MOST_BYTES >> 20)),
        };
        stream.write_all(&serde_json::to_vec(&reply)?)
    }

    fn answer(&self, request: &[u8]) -> Result<Value, Box<dyn Error>> {
        let unknown =
            |error| format!("the run's pinfold does not understand this one: {error}; start a new run");
        Ok(match serde_json::from_slice(request).map_err(unknown)? {
            Request::Rules => self.store.load_rules()?.to_json(),
            Request::Decide(question) => {
                let decision = self.decide(&question).unwrap_or_else(Decision::failure);
                self.note(&question, &decision);
                serde_json::to_value(decision)?
            }
            Request::Why(query) => {
                let answer = self.viewpoint.look(|host| self.explainer.answer(&query, Some(host)))??;
                let (project, resume) = (self.run.project.clone(), self.resume.clone());
                serde_json::to_value(Explanation { answer, project, resume })?
            }
        })
    }

    /// The files are read each time, so that a change outside counts at once.
    fn decide(&self, question: &Question) -> Result<Decision, Box<dyn Error>> {
        let (rules, config) = (self.store.load_rules()?, self.store.load_config()?);
        Ok(self.viewpoint.look(|host| {
            Gate { rules: &rules, config: &config, facts: &self.facts, host, run: Some(&self.run) }
                .decide(question)
        })?)
    }

    fn note(&self, question: &Question, decision: &Decision) {
        self.log.verdict(question, decision);
        if decision.verdict == Verdict::Deny {
            let call = format!("{} {}", excerpt(&question.call.name), excerpt(&gist_of(&question.call)));
            let advice = match &decision.rule {
                Some(rule) => format!("to lift that: pinfold rules remove {}", quoted(rule)),
                None => "it was the gate's verdict".into(),
            };
            let origin = Cause::Gate(excerpt(&decision.reason));
            self.witness.note(&Refusal::with_advice(Subject::Other(call), origin, advice));
        }
    }
}
