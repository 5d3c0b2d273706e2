//! Gets from run flags to a launch on the strongest backend that works.

use std::ffi::{OsStr, OsString};
use std::sync::{Arc, Mutex};

use pinfold_policy::git::OwnBranch;
use pinfold_policy::profile::Profile;
use pinfold_policy::text::quoted;
use pinfold_policy::{Config, Policy, Purpose, Request, decide};
use pinfold_sandbox::{AUTOMATIC, Abilities, Ending, HostLender, Inherited, Launch, Machine, Plan};
use pinfold_store::{LiveRules, Log};

use crate::error::Error;
use crate::run_flags::RunFlags;
use crate::{agent_hook, output};

pub struct Launcher<'a> {
    machine: &'a Machine,
    flags: &'a RunFlags,
    pub config: Config,
    pub profile: Profile,
    /// With what the profile adds.
    command: Vec<OsString>,
    rules: Arc<Mutex<LiveRules>>,
    denies_programs: bool,
    task: Option<&'a OwnBranch>,
    purpose: Purpose,
}

impl<'a> Launcher<'a> {
    pub fn new(machine: &'a Machine, flags: &'a RunFlags, command: &[OsString]) -> Result<Self, Error> {
        Self::for_task(machine, flags, command, None)
    }

    pub fn for_task(
        machine: &'a Machine,
        flags: &'a RunFlags,
        command: &[OsString],
        task: Option<&'a OwnBranch>,
    ) -> Result<Self, Error> {
        let store = &machine.store;
        let program = command.first().map_or(OsStr::new(""), |word| word);
        let (config, rules) = (store.load_config()?, LiveRules::load(store)?);
        let mut profile = Profile::select(&config, flags.profile.as_deref(), program)?;
        let mut command = command.to_vec();
        agent_hook::add_for_run(&mut profile, &mut command, task.is_some(), machine)?;
        let denies_programs = rules.get().is_ok_and(|rules| rules.denied_programs().next().is_some());
        store.create_state(&machine.facts.home)?;
        Ok(Self {
            machine,
            flags,
            config,
            profile,
            command,
            rules: Arc::new(Mutex::new(rules)),
            denies_programs,
            task,
            purpose: Purpose::Command,
        })
    }

    /// Calls `launch` for one backend after another, until the host refuses nothing. What it is given starts no command.
    pub fn on_some_backend<T>(
        &self,
        log: &Arc<Log>,
        inherited: Inherited,
        launch: impl Fn(Launch<'_>) -> Result<T, Error>,
    ) -> Result<(Policy, Plan, T), Error> {
        let Self { machine, flags, profile, command, rules, .. } = self;
        let (facts, store, abilities) = (&machine.facts, &machine.store, Abilities::new(&machine.facts));
        let (settings, lender) = (flags.settings(), HostLender::default());
        let mut request = Request {
            purpose: self.purpose,
            flags: &settings,
            task: self.task,
            project: flags.project.folder.as_deref(),
            profile,
            command,
            config: &self.config,
            denies_programs: self.denies_programs,
            automatic: AUTOMATIC[0],
            git_filter: &|backend| abilities.git_filter(backend),
            lender: Some(&lender),
        };
        let resume = &|| match self.task {
            Some(task) => Some(task_resume_line(&task.name)),
            None => profile.resume_line(&flags.words(), command.first()?),
        };
        let mut passed_over = Vec::new();
        loop {
            request.automatic = AUTOMATIC[passed_over.len()];
            let policy = match decide(&request, facts, &machine.files) {
                Ok(policy) => policy,
                Err(error) => return Err(Error::from(error).after(passed_over)),
            };
            let has_next = !policy.is_backend_chosen && passed_over.len() + 1 < AUTOMATIC.len();
            let launched = Plan::new(&policy, machine, &abilities).map_err(Error::from).and_then(|plan| {
                let (policy, command, preamble) = (&policy, None, "");
                launch(Launch {
                    policy,
                    plan: &plan,
                    facts,
                    store,
                    rules,
                    log,
                    resume,
                    command,
                    preamble,
                    inherited,
                })
                .map(|done| (plan, done))
            });
            match launched {
                Ok((plan, done)) => return Ok((policy, plan, done)),
                Err(Error::Sandbox(error)) if abilities.learn_from(&error) => {}
                Err(Error::Sandbox(error)) if has_next && error.is_host_refusal() => {
                    passed_over.push((policy.backend, error))
                }
                Err(error) => return Err(error.after(passed_over)),
            }
        }
    }

    /// Runs another command with this one's files, and with no network. It is not logged.
    pub fn run_errand(
        self,
        command: impl Fn(&Policy) -> Vec<OsString>,
        may_write: bool,
        inherited: Inherited,
    ) -> Result<Ending, Error> {
        let log = Arc::new(Log::new(&self.machine.store, &self.machine.facts));
        let launch = |launch: Launch<'_>| {
            Ok(run_and_report(&Launch { command: Some(&command(launch.policy)), ..launch })?)
        };
        Ok(Self { purpose: Purpose::Errand { may_write }, ..self }
            .on_some_backend(&log, inherited, launch)?
            .2)
    }

    /// What a run would get. Only trying the set-up tells which backend that would be.
    pub fn rehearse(&self, inherited: Inherited) -> Result<(Policy, Plan), Error> {
        let log = Arc::new(Log::new(&self.machine.store, &self.machine.facts));
        let (policy, plan, ()) = self.on_some_backend(&log, inherited, |launch| {
            match run_and_report(&launch) {
                // The run that the user is asking about may be going, and have the published port.
                Ok(_) | Err(pinfold_sandbox::Error::CannotListen { .. }) => Ok(()),
                Err(error) => Err(error.into()),
            }
        })?;
        Ok((policy, plan))
    }
}

fn run_and_report(launch: &Launch<'_>) -> Result<Ending, pinfold_sandbox::Error> {
    let report = pinfold_sandbox::run(launch)?;
    report.refused.untold.lines().for_each(output::say);
    output::report(&report.settled);
    report.ending
}

pub fn task_resume_line(name: &str) -> String {
    format!("pinfold task resume {}", quoted(name))
}
