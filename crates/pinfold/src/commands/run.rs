//! `pinfold run`

use std::ffi::OsStr;
use std::io;
use std::sync::{Arc, Mutex};

use pinfold_policy::text::shown;
use pinfold_policy::{Guarantee, Level, Policy, Refusals, Request, decide};
use pinfold_sandbox::native::{Kernel, Plan, has_fuse};
use pinfold_sandbox::{Ending, Inherited, Launch};
use pinfold_store::LiveRules;

use crate::cli::Run;
use crate::error::Error;
use crate::output::{self, say};

const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

pub fn run(arguments: Run, inherited: Inherited) -> Result<i32, Error> {
    let machine = super::begin()?;
    let (facts, store) = (&machine.facts, &machine.store);
    let program = arguments.command.first().map_or(OsStr::new(""), |word| word);
    let (config, rules) = (store.load_config()?, LiveRules::load(store)?);
    let mut request = Request {
        flags: &arguments.flags.settings(),
        project: arguments.flags.project.folder.as_deref(),
        profile: arguments.flags.profile.as_deref(),
        program,
        config: &config,
        denies_programs: rules.get().is_ok_and(|rules| rules.denied_programs().next().is_some()),
        automatic: pinfold_policy::Backend::Native,
        git_filter: &|_| {
            if has_fuse() { pinfold_policy::GitFilter::Fuse } else { pinfold_policy::GitFilter::None }
        },
    };
    let rules = &Arc::new(Mutex::new(rules));
    store.create_state(&facts.home)?;
    let command = (!arguments.dry_run).then_some(arguments.command.as_slice());
    let mut said = Vec::new();
    let (policy, plan, state, report) = loop {
        let policy = decide(&request, facts, &machine.files)?;
        let state = store.project(policy.project.identity());
        let plan = Plan::new(&policy, facts, &Kernel::observe(facts, &policy)?, &state);
        let hidden_hook = super::hook::warning_for_run(program, &policy, &machine);
        for line in announcements(&policy, &plan, arguments.dry_run)?.into_iter().chain(hidden_hook) {
            if !said.contains(&line) {
                say(&line);
                said.push(line);
            }
        }
        let report = pinfold_sandbox::run(&Launch {
            policy: &policy,
            plan: &plan,
            facts,
            store,
            rules,
            command,
            inherited,
        })?;
        if !report.ending.as_ref().is_err_and(pinfold_sandbox::Error::is_for_lack_of_fuse) {
            break (policy, plan, state, report);
        }
        output::report(&report.settled);
        request.git_filter = &|_| pinfold_policy::GitFilter::None;
    };
    for path in &report.moved_aside {
        say(format_args!(
            "something lay where the private home needs another file, and is now {}",
            shown(path)
        ));
    }
    listed(&report.refusals).for_each(say);
    output::report(&report.settled);
    let status = match report.ending? {
        Ending::Exited(0) if arguments.dry_run => {
            super::plan::print(&policy, &plan, &state, arguments.json).map(|()| 0)?
        }
        Ending::Exited(status) => status,
        // Only the check at the exec can have refused anything by then, and that has been said.
        Ending::NotStarted(_) if report.refusals.iter().next().is_some() => NOT_EXECUTABLE,
        Ending::NotStarted(cause) => explain_failed_start(program, &cause, &policy),
        ending @ Ending::Killed { signal, .. } => {
            // If pinfold cannot die of the signal, as when it is a container's process 1, it says so as a shell would.
            drop(ending.imitate());
            128 + signal
        }
    };
    // The process ends next, and freeing these would only add to the time of each launch.
    std::mem::forget((policy, plan, rules.clone(), machine));
    Ok(status)
}

/// The lines on what falls short, or a refusal if the run is strict.
fn announcements(policy: &Policy, plan: &Plan, is_dry_run: bool) -> Result<Vec<String>, Error> {
    let describe = |reason: &str, lowered: &[(Guarantee, Level)]| match lowered {
        [(guarantee, level)] => format!("the `{guarantee}` guarantee is {level}: {reason}"),
        _ => reason.to_owned(),
    };
    let shortfalls = plan.guarantees.shortfalls();
    if policy.strict && !shortfalls.is_empty() {
        return Err(Error::NotStrict(
            shortfalls.iter().map(|(reason, lowered)| describe(reason, lowered)).collect(),
        ));
    }
    let mut lines = Vec::new();
    // The plan shows them all.
    for (reason, lowered) in shortfalls.iter().filter(|_| !is_dry_run) {
        if !lowered.iter().all(|(guarantee, _)| policy.acknowledged.contains(guarantee)) {
            let hint = if lowered.len() == 1 { " (config key `acknowledge` silences this)" } else { "" };
            lines.push(format!("{}{hint}", describe(reason, lowered)));
        }
    }
    lines.extend(listed(&policy.refusals).chain(policy.notices.iter().map(ToString::to_string)));
    Ok(lines)
}

fn listed(refusals: &Refusals) -> impl Iterator<Item = String> {
    let more = (refusals.dropped > 0).then(|| format!("and {} more refusals", refusals.dropped));
    refusals.iter().map(ToString::to_string).chain(more)
}

fn explain_failed_start(program: &OsStr, cause: &io::Error, policy: &Policy) -> i32 {
    let name = shown(program);
    if let Some(refusal) = &policy.hidden_program {
        say(format_args!("cannot run {name}: {refusal}"));
        NOT_EXECUTABLE
    } else if cause.kind() == io::ErrorKind::NotFound {
        say(format_args!(
            "cannot run {name}: not found; check its name and PATH, and that a script's interpreter is readable"
        ));
        NOT_FOUND
    } else {
        say(format_args!(
            "cannot run {name}: {cause}; check that it is a program, and that you may execute it"
        ));
        NOT_EXECUTABLE
    }
}
