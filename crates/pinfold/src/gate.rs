//! Asks the gate: by the saved rules, or inside a run through its supervisor.

use pinfold_gate::{Decision, Gate, Question, Rules};
use pinfold_sandbox::{Machine, inside};
use pinfold_store::Log;

use crate::error::Error;

/// Whatever keeps the gate from deciding comes back as a deny.
///
/// Beside the decision is why it could not be logged.
pub fn consult(question: &Question) -> (Decision, Option<pinfold_store::Error>) {
    if inside::is_inside() {
        return (inside::decide(question).unwrap_or_else(Decision::failure), None);
    }
    let Machine { facts, store, files } = match Machine::glance(question.working_directory.clone()) {
        Ok(machine) => machine,
        Err(error) => return (Decision::failure(error), None),
    };
    let decide = || -> Result<_, Error> {
        let (rules, config) = (store.load_rules()?, store.load_config()?);
        let decision =
            Gate { rules: &rules, config: &config, facts: &facts, host: &files, run: None }.decide(question);
        // The process ends next, and freeing these would only add to the time of each call.
        std::mem::forget(rules);
        Ok(decision)
    };
    let (decision, log) = (decide().unwrap_or_else(Decision::failure), Log::new(&store, &facts));
    log.verdict(question, &decision);
    std::mem::forget(facts);
    (decision, log.take_failure())
}

/// The rules of the run that this process is in, if it is in one.
pub fn rules_of_the_run() -> Result<Option<Rules>, Error> {
    Ok(inside::is_inside().then(inside::rules).transpose()?)
}
