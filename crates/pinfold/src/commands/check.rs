//! `pinfold check`

use std::ffi::OsString;

use pinfold_gate::{Call, Decision, Question, Verdict};
use pinfold_policy::text::quoted;
use pinfold_sandbox::{inside, working_directory};
use serde_json::json;

use crate::cli::Check;
use crate::error::Error;
use crate::{gate, output};

pub fn run(arguments: &Check) -> Result<i32, Error> {
    if !inside::is_inside() {
        // What an earlier run left has no bearing on the verdict.
        super::begin_with_store().err().into_iter().for_each(output::say);
    }
    let (decision, unlogged) = question(arguments)
        .map_or_else(|error| (Decision::failure(error), None), |question| gate::consult(&question));
    unlogged.into_iter().for_each(output::say);
    let Decision { verdict, reason, rule, danger, .. } = &decision;
    if arguments.json {
        output::print_json(&json!({ "verdict": verdict, "reason": reason, "rule": rule, "danger": danger }))?;
    } else {
        let label =
            danger.iter().filter(|label| !reason.contains(*label)).map(|label| format!(" (danger: {label})"));
        output::print(format_args!("{verdict}: {reason}{}\n", label.collect::<String>()))?;
    }
    Ok(match verdict {
        Verdict::Safe => 0,
        Verdict::Confirm => 1,
        Verdict::Deny => crate::DENIED,
    })
}

fn question(arguments: &Check) -> Result<Question, Error> {
    let call = match (&arguments.tool, &arguments.args) {
        (None, _) => Call::shell(line(&arguments.line)?),
        (Some(name), None) => Call { name: name.clone(), ..Call::default() },
        (Some(name), Some(text)) => Call::new(
            name,
            &serde_json::from_str::<serde_json::Map<_, _>>(text).map_err(Error::BadArguments)?.into(),
        )?,
    };
    let (auto_approve, plan_mode) = (arguments.yes, arguments.plan);
    Ok(Question {
        call,
        working_directory: working_directory()?,
        start: None,
        agent: None,
        auto_approve,
        plan_mode,
    })
}

/// Several words are taken only where it makes no difference whether they are a line's pieces or a command's arguments.
fn line(words: &[OsString]) -> Result<String, Error> {
    let is_plain = |word: &OsString| {
        word.to_str().is_some_and(|word| word.split('=').all(|piece| quoted(piece).to_string() == piece))
    };
    if words.len() > 1 && !words.iter().all(is_plain) {
        return Err(Error::SplitLine);
    }
    Ok(words.join(" ".as_ref()).to_string_lossy().into_owned())
}
