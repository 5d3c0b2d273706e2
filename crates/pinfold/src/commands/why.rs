//! `pinfold why`

use std::ffi::OsString;

use pinfold_policy::explain::{Offer, Query};
use pinfold_policy::network::Destination;
use pinfold_policy::profile::Profile;
use pinfold_policy::text::{quoted, shown};
use pinfold_policy::{Config, Policy, RealPath, VariableRule, is_masked};
use pinfold_sandbox::inside::{self, Explanation};
use pinfold_sandbox::{Explainer, Inherited, Machine, working_directory};
use pinfold_store::log::Event;
use serde_json::json;

use super::allow;
use super::task;
use crate::cli::Why;
use crate::error::Error;
use crate::launcher::{Launcher, task_resume_line};
use crate::output;
use crate::run_flags::RunFlags;

pub fn run(arguments: &Why, inherited: Inherited) -> Result<i32, Error> {
    let (flags, is_inside) = (&arguments.flags, inside::is_inside());
    let explanation = match is_inside {
        true if *flags != RunFlags::default() => return Err(Error::FlagsInside),
        true => inside::why(query(arguments)?)?,
        false => ask_outside(flags, &query(arguments)?, inherited)?,
    };
    let Explanation { answer, project, resume } = &explanation;
    // The user's own terminal may be anywhere.
    let project = (is_inside || flags.project.folder.is_some()).then_some(project);
    let resume = resume.as_ref().filter(|_| !answer.offers.is_empty());
    if arguments.json {
        let offer = |Offer { flag, caution, .. }: &Offer| json!({ "flag": flag, "allow": allow::line(flag, project), "caution": caution });
        let (access, reason, advice) = (&answer.access, &answer.reason, &answer.advice);
        let offers: Vec<_> = answer.offers.iter().map(offer).collect();
        let lent = arguments.host.as_deref().filter(|_| !answer.logins.is_empty());
        let lent = lent.map(Destination::as_typed).transpose()?;
        let credentials =
            Vec::from_iter(lent.map(|to| json!({ "host": to.authority(), "from": answer.logins })));
        let fields = json!({
            "access": access,
            "reason": reason,
            "offers": offers,
            "advice": advice,
            "credentials": credentials,
            "resume": resume,
        });
        return output::print_json(&fields).map(|()| 0);
    }
    let mut lines = vec![format!("{}: {}", answer.access, answer.reason)];
    if is_inside && !answer.offers.is_empty() {
        lines.push(
            "  only the user can change that, in a terminal outside the sandbox, and for the next run".into(),
        );
    }
    let labelled = |label: &str, text: &str| format!("  {:13} {text}", format!("{label}:"));
    for Offer { purpose, flag, caution } in &answer.offers {
        lines.extend(caution.map(|caution| labelled("take care", &caution.to_string())));
        lines.push(labelled(&format!("to {purpose}"), flag));
        lines.push(labelled("to save that", &allow::line(flag, project)));
    }
    lines.extend(answer.advice.iter().map(|advice| format!("  {advice}")));
    lines.extend(resume.map(|resume| labelled("then resume", resume)));
    output::print(lines.join("\n") + "\n").map(|()| 0)
}

fn query(arguments: &Why) -> Result<Query, Error> {
    Ok(match (&arguments.path, &arguments.host, &arguments.variable) {
        (Some(path), ..) => {
            let home = pinfold_sandbox::home_directory(&std::env::vars_os().collect())?;
            Query::Path(pinfold_policy::expand(path, &home, &working_directory()?).into())
        }
        (_, Some(host), _) => Query::Host(host.clone()),
        (.., name) => match name.as_deref().map(VariableRule::parse) {
            Some(Ok(VariableRule::Pass(name))) => Query::Variable(name),
            _ => return Err(Error::NoVariableName),
        },
    })
}

fn ask_outside(given: &RunFlags, query: &Query, inherited: Inherited) -> Result<Explanation, Error> {
    let machine = super::begin()?;
    let launcher = Launcher::new(&machine, given, &[])?;
    let (policy, plan) = launcher.rehearse(inherited)?;
    let mut answer = Explainer::new(&policy, &plan, Some(machine.files.clone())).answer(query, None)?;
    let mut resume = None;
    if let Some(Start { profile, flags, program, folder }) =
        (!answer.offers.is_empty()).then(|| last_start(&machine, &launcher.config, given, &policy)).flatten()
    {
        if !flags.is_empty() && *given == RunFlags::default() {
            answer
                .advice
                .push("the agent's last run had flags; give them here too, to ask about that run".into());
        }
        // A line with less than the user gave could drop a restriction.
        if let Some(name) = task::name_at(&folder, &machine) {
            resume = Some(task_resume_line(name.as_str()));
        } else if flags.iter().chain([&program]).any(|word| is_masked(&word.to_string_lossy())) {
            let arguments = profile.agent.and_then(|agent| agent.resume);
            answer.advice.extend(arguments.map(|words| {
                format!("to resume, start the agent as you did, and add: {}", shown(&words.join(" ")))
            }));
        } else {
            let change =
                (folder != machine.facts.working_directory).then(|| format!("cd {} && ", quoted(&folder)));
            resume = profile.resume_line(&flags, &program).map(|line| change.unwrap_or_default() + &line);
        }
    }
    Ok(Explanation { answer, project: policy.project.root.clone(), resume })
}

/// How an agent is started.
struct Start {
    profile: Profile,
    flags: Vec<OsString>,
    program: OsString,
    folder: RealPath,
}

/// That of the agent which last ran in this work tree, or else that of the profile's.
fn last_start(machine: &Machine, config: &Config, given: &RunFlags, policy: &Policy) -> Option<Start> {
    let start = |name: &str, flags, program: OsString, folder: &RealPath| {
        let profile = Profile::select(config, Some(name), &program).ok().filter(|it| it.starts_the_agent)?;
        Some(Start { profile, flags, program, folder: folder.clone() })
    };
    let logged = machine.store.read_log().map_err(output::say).unwrap_or_default();
    let last = logged.entries.iter().rev().find_map(|entry| {
        let Event::Run(run) = &entry.event else { return None };
        let name =
            run.profile.as_ref().filter(|name| given.profile.as_ref().is_none_or(|asked| asked == *name))?;
        let is_here = entry.project.as_ref() == Some(policy.project.identity())
            && entry.folder.within(&policy.project.root);
        let program = run.command.first().filter(|_| is_here && run.error.is_none())?;
        start(name, run.flags.iter().map(OsString::from).collect(), program.into(), &entry.folder)
    });
    last.or_else(|| {
        let name = given.profile.as_deref()?;
        let program = Profile::select(config, Some(name), "".as_ref()).ok()?.program()?.into();
        start(name, given.words(), program, &machine.facts.working_directory)
    })
}
