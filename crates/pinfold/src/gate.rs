//! Asks the gate: by the saved rules, or inside a run through its supervisor.

use pinfold_gate::{Decision, Gate, Question, Rules};
use pinfold_sandbox::{Machine, inside};

use crate::error::Error;

/// Whatever keeps the gate from deciding comes back as a deny.
pub fn consult(question: &Question) -> Decision {
    let decide = || -> Result<_, Error> {
        if inside::is_inside() {
            return Ok(inside::decide(question)?);
        }
        let Machine { facts, store, files } = Machine::glance(question.working_directory.clone())?;
        let (rules, config) = (store.load_rules()?, store.load_config()?);
        let decision =
            Gate { rules: &rules, config: &config, facts: &facts, host: &files, run: None }.decide(question);
        // The process ends next, and freeing these would only add to the time of each call.
        std::mem::forget((rules, facts));
        Ok(decision)
    };
    decide().unwrap_or_else(Decision::failure)
}

/// A run's private home may have files of the same names, and a change to those would only seem to have worked.
pub fn refuse_inside(what: &'static str) -> Result<(), Error> {
    if inside::is_inside() { Err(Error::Inside(what)) } else { Ok(()) }
}

/// The rules of the run that this process is in, if it is in one.
pub fn rules_of_the_run() -> Result<Option<Rules>, Error> {
    Ok(inside::is_inside().then(inside::rules).transpose()?)
}
