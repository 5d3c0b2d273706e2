//! How one backend is to carry out a policy on this host, as plain data.

use std::ffi::OsString;
use std::path::PathBuf;

use pinfold_policy::{
    Backend, Grants, Guarantee, Guarantees, Level, Policy, RealPath, Redirected, Variables,
};
use pinfold_store::{Placeholder, ProjectState, Shape, Store};

use crate::passages::Proxy;
use crate::scratch::Scratch;
use crate::seatbelt::{self, Profile};
use crate::{Abilities, Error, Machine};

pub struct Plan {
    pub guarantees: Guarantees,
    /// Holds the private home.
    pub state: ProjectState,
    /// Each exec goes to the supervisor, which applies the deny rules.
    pub checks_execs: bool,
    /// Those in the project's state that must exist.
    pub(crate) private_folders: Vec<PathBuf>,
    pub(crate) placeholders: Vec<Placeholder>,
    pub(crate) redirect: Option<Redirect>,
    pub(crate) means: Means,
    pub(crate) proxy: Option<Proxy>,
    /// The command's variables, where they lead to the proxy.
    proxied: Option<Variables>,
}

/// For a backend that shows every file at its real path.
pub(crate) struct Redirect {
    pub policy: Redirected,
    pub scratch: Scratch,
}

pub(crate) enum Means {
    /// Only until the backend has had its say.
    Undecided,
    #[cfg(target_os = "linux")]
    Linux(crate::linux::Setup),
    Seatbelt(Profile),
}

impl Redirect {
    fn profile(&self, policy: &Policy, proxy: Option<&Proxy>) -> Profile {
        #[cfg(target_os = "macos")]
        let streams = &crate::macos::streams::observe();
        #[cfg(target_os = "linux")]
        let streams = &seatbelt::Streams::default();
        let (id, control_socket) = (self.scratch.id, &self.scratch.socket());
        let (grants, proxy_port) = (&self.policy.grants, proxy.map(|proxy| proxy.address.port));
        Profile::new(policy, &seatbelt::Run { id, grants, control_socket, streams, proxy_port })
    }
}

impl Plan {
    #[cfg_attr(target_os = "macos", expect(unused_variables))]
    pub fn new(policy: &Policy, machine: &Machine, abilities: &Abilities) -> Result<Self, Error> {
        let state_in =
            |store: &Store| store.project(policy.project.identity()).of_agent(policy.agent.as_deref());
        let mut plan = Self {
            guarantees: policy.guarantees.clone(),
            state: state_in(&machine.store),
            checks_execs: false,
            private_folders: Vec::new(),
            placeholders: Vec::new(),
            redirect: None,
            means: Means::Undecided,
            proxy: Proxy::plan(policy, &machine.facts)?,
            proxied: None,
        };
        if !policy.backend.can_substitute() {
            plan.state = state_in(&machine.store.canonical()?).redirected();
            let scratch = Scratch::choose()?;
            let (backend, network) = (policy.backend, &policy.network);
            let mut policy = policy.redirected(&plan.state.stand_ins(scratch.temporary()));
            if backend == Backend::Seatbelt {
                seatbelt::steer_java(network, &mut policy.environment);
            }
            plan.private_folders.extend(policy.folders.iter().map(|folder| folder.to_path_buf()));
            plan.placeholders.extend(policy.links.iter().map(|link| Placeholder {
                path: link.path.to_path_buf(),
                shape: Shape::Link(link.text.clone()),
            }));
            plan.redirect = Some(Redirect { policy, scratch });
        }
        if let Some(proxy) = &plan.proxy {
            let mut variables = plan.environment(policy).clone();
            policy.network.lead_to(&proxy.address, &mut variables);
            plan.proxied = Some(variables);
        }
        plan.means = match (policy.backend, &plan.redirect) {
            (Backend::Seatbelt, Some(redirect)) => {
                seatbelt::lower_guarantees(policy, &mut plan.guarantees);
                Means::Seatbelt(redirect.profile(policy, plan.proxy.as_ref()))
            }
            #[cfg(target_os = "linux")]
            _ => Means::Linux(crate::linux::Setup::new(&mut plan, policy, machine, abilities)?),
            #[cfg(target_os = "macos")]
            (backend, _) => return Err(Error::OtherSystem(backend)),
        };
        if !policy.network.is_open() && plan.guarantees.level(Guarantee::Sockets) != Level::Enforced {
            let reason = "a service behind one of the host's sockets could use the network for the command";
            plan.guarantees.lower(Guarantee::Network, Level::Partial, reason);
        }
        Ok(plan)
    }

    /// What the command gets.
    pub fn environment<'a>(&'a self, policy: &'a Policy) -> &'a Variables {
        let redirected = self.redirect.as_ref().map(|redirect| &redirect.policy.environment);
        self.proxied.as_ref().or(redirected).unwrap_or(&policy.environment)
    }

    pub fn command<'a>(&'a self, policy: &'a Policy) -> &'a [OsString] {
        self.redirect.as_ref().map_or(&policy.command, |redirect| &redirect.policy.command)
    }

    /// The access to each path as the command names it.
    pub(crate) fn grants<'a>(&'a self, policy: &'a Policy) -> &'a Grants {
        self.redirect.as_ref().map_or(&policy.grants, |redirect| &redirect.policy.grants)
    }

    pub fn profile(&self) -> Option<&Profile> {
        if let Means::Seatbelt(profile) = &self.means { Some(profile) } else { None }
    }

    /// What the backend works with, for a person to read.
    pub fn summary(&self) -> Option<String> {
        match &self.means {
            #[cfg(target_os = "linux")]
            Means::Linux(setup) => Some(format!("with Landlock ABI {}", setup.landlock_abi)),
            Means::Seatbelt(_) | Means::Undecided => None,
        }
    }

    /// How the grant of `path` is carried out, where there is more to say than its access.
    #[cfg_attr(target_os = "macos", expect(unused_variables))]
    pub fn method_at(&self, path: &RealPath) -> Option<String> {
        match &self.means {
            #[cfg(target_os = "linux")]
            Means::Linux(setup) => setup.method_at(path),
            Means::Seatbelt(_) | Means::Undecided => None,
        }
    }
}
