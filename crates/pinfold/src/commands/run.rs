//! `pinfold run`

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::sync::Arc;

use pinfold_policy::explain::Summary;
use pinfold_policy::git::OwnBranch;
use pinfold_policy::text::shown;
use pinfold_policy::{Backend, Policy, Refusals};
use pinfold_sandbox::{Ending, Explainer, Inherited, Launch, Machine, Plan, Report};
use pinfold_store::Log;

use super::guarantees::shortfall;
use crate::cli::Run;
use crate::error::Error;
use crate::launcher::Launcher;
use crate::output::{self, say};

const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;
/// These end a command that has not failed: the user's, and a reader's that has had enough.
const STOPPING_SIGNALS: [i32; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGKILL, libc::SIGPIPE, libc::SIGTERM];

/// A run that is over.
struct Finished {
    policy: Policy,
    plan: Plan,
    profile: Option<String>,
    ending: Ending,
    /// As a shell sees it.
    status: i32,
    refusals: Refusals,
    untraced: Option<String>,
}

/// How a run's command ended, once all about it has been said.
pub struct Ended {
    /// As a shell sees it.
    pub status: i32,
    pub ending: Ending,
}

impl Ended {
    /// Dies of the command's signal, or returns its status.
    pub fn pass_on(self) -> i32 {
        if let Ending::Killed { .. } = self.ending {
            // If pinfold cannot die of the signal, as when it is a container's process 1, it says so as a shell would.
            drop(self.ending.imitate());
        }
        self.status
    }
}

pub fn run(arguments: Run, inherited: Inherited) -> Result<i32, Error> {
    let machine = std::mem::ManuallyDrop::new(super::begin()?);
    Ok(carry_out(&machine, &arguments, None, inherited)?.pass_on())
}

pub fn carry_out(
    machine: &Machine,
    arguments: &Run,
    task: Option<&OwnBranch>,
    inherited: Inherited,
) -> Result<Ended, Error> {
    let words = [&arguments.flags.words()[..], &arguments.command];
    let log = Arc::new(Log::for_run(&machine.store, &machine.facts, &arguments.flags.env, words));
    let finished = launch(machine, arguments, task, &log, inherited);
    match &finished {
        _ if arguments.dry_run => {}
        Ok(finished) => log.run_ended(finished.status, None),
        Err(error) => log.run_ended(crate::RUN_FAILED, Some(&error.to_string())),
    }
    let Finished { policy, plan, profile, ending, status, refusals, untraced } = finished?;
    log.take_failure().into_iter().for_each(say);
    if arguments.dry_run {
        (status == 0)
            .then(|| super::plan::print(&policy, &plan, profile.as_deref(), arguments.json))
            .transpose()?;
    } else if policy.traces {
        if let Some(why) = untraced {
            say(format_args!("--trace sees no files or sockets here, since {why}; ask `pinfold why PATH`"));
        } else if refusals.iter().len() == 0 {
            say("no file, socket, host or command was refused");
        }
        let explainer = Explainer::new(&policy, &plan, Some(machine.files.clone()));
        let Summary { lines, flags } = Summary::new(
            &explainer.sight(None),
            &refusals,
            [&machine.facts.variables, plan.environment(&policy)],
        );
        lines.iter().for_each(say);
        if !flags.is_empty() {
            let project = arguments.flags.project.folder.as_ref().map(|_| &policy.project.root);
            say(format_args!("to allow that, run with: {flags}"));
            say(format_args!("to save it for this project: {}", super::allow::line(&flags, project)));
        }
    } else if status != 0 && !STOPPING_SIGNALS.contains(&(status - 128)) && io::stderr().is_terminal() {
        say("if the sandbox was in the way, `pinfold run --trace` lists what it refused");
    }
    // The process ends next, and freeing these would only add to the time of each launch.
    std::mem::forget((policy, plan));
    Ok(Ended { status, ending })
}

fn launch(
    machine: &Machine,
    arguments: &Run,
    task: Option<&OwnBranch>,
    log: &Arc<Log>,
    inherited: Inherited,
) -> Result<Finished, Error> {
    let launcher = Launcher::for_task(machine, &arguments.flags, &arguments.command, task)?;
    let profile = launcher.profile.name.clone();
    let (policy, plan, (ending, refused, untraced)) = launcher.on_some_backend(log, inherited, |launch| {
        let Launch { policy, plan, .. } = launch;
        log.describe_run(policy, profile.as_deref());
        let lines = announcements(policy, plan, arguments.dry_run)?;
        let command = (!arguments.dry_run).then(|| plan.command(policy));
        let preamble = &lines.into_iter().map(output::line).collect::<String>();
        let Report { ending, refused, outages, untraced, settled } =
            pinfold_sandbox::run(&Launch { command, preamble, ..launch })?;
        // The trace has them all.
        refused.untold.lines().filter(|_| !policy.traces || ending.is_err()).for_each(say);
        for (service, cause) in outages {
            say(format_args!("{service} stopped working during the run: {cause}; start a new run"));
        }
        output::report(&settled);
        let ending = ending?;
        Ok((ending, refused, untraced))
    })?;
    let status = match ending.status() {
        Ok(status) => status,
        // Only the check at the exec can have refused anything by then, and that is said.
        Err(_) if refused.untold.iter().next().is_some() => NOT_EXECUTABLE,
        Err(cause) => explain_failed_start(
            arguments.command.first().map_or(OsStr::new(""), |word| word),
            cause,
            &policy,
        ),
    };
    std::mem::forget(launcher);
    Ok(Finished { policy, plan, profile, ending, status, refusals: refused.all, untraced })
}

/// The lines on what falls short, or a refusal if the run is strict.
fn announcements(policy: &Policy, plan: &Plan, is_dry_run: bool) -> Result<Vec<String>, Error> {
    let shortfalls = plan.guarantees.shortfalls();
    if policy.strict && !shortfalls.is_empty() {
        return Err(Error::NotStrict(plan.guarantees.clone().into()));
    }
    // The plan shows them all.
    let unknown = shortfalls.iter().filter(|(reason, lowered)| {
        !is_dry_run
            && plan.guarantees.is_worth_a_line(reason)
            && !lowered.iter().all(|(guarantee, _)| policy.acknowledged.contains(guarantee))
    });
    let hint = " (config key `acknowledge` silences this)";
    let mut lines: Vec<_> = match policy.backend {
        Backend::Native => unknown
            .map(|(reason, lowered)| shortfall(reason, lowered) + if lowered.len() == 1 { hint } else { "" })
            .collect(),
        backend => {
            let unknown: Vec<_> = unknown.collect();
            let of_one = |alike: &[&(&str, Vec<_>)]| {
                shortfall(
                    &alike.iter().map(|(reason, _)| *reason).collect::<Vec<_>>().join("; "),
                    &alike[0].1,
                )
            };
            let all: Vec<_> = unknown.chunk_by(|a, b| a.1 == b.1).map(of_one).collect();
            let line = format!("on the {backend} backend, {}; see `pinfold doctor`{hint}", all.join("; "));
            Vec::from_iter((!all.is_empty()).then_some(line))
        }
    };
    lines.extend(policy.refusals.lines().chain(policy.notices.iter().map(ToString::to_string)));
    Ok(lines)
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
