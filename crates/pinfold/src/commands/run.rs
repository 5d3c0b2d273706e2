//! `pinfold run`

use std::ffi::OsStr;
use std::io;
use std::sync::{Arc, Mutex};

use pinfold_policy::profile::Profile;
use pinfold_policy::text::shown;
use pinfold_policy::{Backend, Guarantee, Level, Policy, Refusals, Request, decide};
use pinfold_sandbox::{AUTOMATIC, Abilities, Ending, Inherited, Launch, Plan, Report};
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
    let mut profile = Profile::select(&config, arguments.flags.profile.as_deref(), program)?;
    let mut command = arguments.command.clone();
    super::hook::add_for_run(&mut profile, &mut command, store)?;
    let abilities = Abilities::new(facts);
    let mut request = Request {
        flags: &arguments.flags.settings(),
        project: arguments.flags.project.folder.as_deref(),
        profile: &profile,
        command: &command,
        config: &config,
        denies_programs: rules.get().is_ok_and(|rules| rules.denied_programs().next().is_some()),
        automatic: AUTOMATIC[0],
        git_filter: &|backend| abilities.git_filter(backend),
    };
    let rules = &Arc::new(Mutex::new(rules));
    store.create_state(&facts.home)?;
    let launch = |policy: &Policy| -> Result<_, Error> {
        let plan = Plan::new(policy, &machine, &abilities)?;
        let lines = announcements(policy, &plan, arguments.dry_run)?;
        let command = (!arguments.dry_run).then(|| plan.command(policy));
        let preamble = &lines.into_iter().map(output::line).collect::<String>();
        let launch = Launch { policy, plan: &plan, facts, store, rules, command, preamble, inherited };
        let Report { ending, refusals, traffic, settled } = pinfold_sandbox::run(&launch)?;
        listed(&refusals).chain(listed(&traffic.refused)).for_each(say);
        if let Some(cause) = traffic.failure {
            say(format_args!("the proxy and the ports stopped working during the run: {cause}"));
        }
        output::report(&settled);
        Ok((plan, ending?, refusals))
    };
    let mut passed_over = Vec::new();
    let (policy, (plan, ending, refusals)) = loop {
        request.automatic = AUTOMATIC[passed_over.len()];
        let policy = decide(&request, facts, &machine.files)
            .map_err(|error| Error::from(error).after(&passed_over))?;
        let has_next = !policy.is_backend_chosen && passed_over.len() + 1 < AUTOMATIC.len();
        match launch(&policy) {
            Ok(done) => break (policy, done),
            Err(Error::Sandbox(error)) if abilities.learn_from(&error) => {}
            Err(Error::Sandbox(error)) if has_next && error.is_host_refusal() => {
                passed_over.push((policy.backend, error))
            }
            Err(error) => return Err(error.after(&passed_over)),
        }
    };
    let status = match ending {
        Ending::Exited(0) if arguments.dry_run => {
            super::plan::print(&policy, &plan, arguments.json).map(|()| 0)?
        }
        Ending::Exited(status) => status,
        // Only the check at the exec can have refused anything by then, and that has been said.
        Ending::NotStarted(_) if refusals.iter().next().is_some() => NOT_EXECUTABLE,
        Ending::NotStarted(cause) => explain_failed_start(program, &cause, &policy),
        ending @ Ending::Killed { signal, .. } => {
            // If pinfold cannot die of the signal, as when it is a container's process 1, it says so as a shell would.
            drop(ending.imitate());
            128 + signal
        }
    };
    // The process ends next, and freeing these would only add to the time of each launch.
    std::mem::forget((policy, plan, rules.clone(), machine, profile));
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
    // The plan shows them all.
    let unknown = shortfalls.iter().filter(|(_, lowered)| {
        !is_dry_run && !lowered.iter().all(|(guarantee, _)| policy.acknowledged.contains(guarantee))
    });
    let hint = " (config key `acknowledge` silences this)";
    let mut lines: Vec<_> = match policy.backend {
        Backend::Native => unknown
            .map(|(reason, lowered)| describe(reason, lowered) + if lowered.len() == 1 { hint } else { "" })
            .collect(),
        backend => {
            let unknown: Vec<_> = unknown.collect();
            let of_one = |alike: &[&(&str, Vec<_>)]| {
                describe(&alike.iter().map(|(reason, _)| *reason).collect::<Vec<_>>().join("; "), &alike[0].1)
            };
            let all: Vec<_> = unknown.chunk_by(|a, b| a.1 == b.1).map(of_one).collect();
            let line = format!("on the {backend} backend, {}; see `pinfold doctor`{hint}", all.join("; "));
            Vec::from_iter((!all.is_empty()).then_some(line))
        }
    };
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
