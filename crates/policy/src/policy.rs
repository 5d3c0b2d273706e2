//! The decision for one run.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::draft::Places;
use crate::exchange::Exchange;
use crate::explain::Sources;
use crate::git::{Scope, WritableNames};
use crate::network::{Mode, Network};
use crate::{
    Backend, GitFilter, Grants, Guarantee, Guarantees, Link, Project, RealPath, Refusals, Response, Source,
    Variables, Watch,
};

#[derive(Clone, Debug)]
pub struct Policy {
    pub backend: Backend,
    /// The user named the backend, so no other may take its place.
    pub is_backend_chosen: bool,
    pub project: Project,
    /// The profile whose agent has a private home of its own.
    pub agent: Option<String>,
    /// With the flags that the profile adds.
    pub command: Vec<OsString>,
    pub working_directory: RealPath,
    /// The user's real home. The private home takes its place.
    pub home: RealPath,
    /// Every home directory, under each of its names.
    pub homes: Vec<RealPath>,
    pub grants: Grants,
    /// Symlinks in hidden places that lead to something readable, and so must still resolve.
    pub links: Vec<Link>,
    /// Names in a writable tree that may be neither renamed nor removed, or a carve-out would slip.
    pub fixed_names: Vec<RealPath>,
    /// pinfold's own folders that do not exist yet, and that a grant would let the command create.
    pub folders_to_claim: Vec<RealPath>,
    /// The folders in which each write is to be judged. Each has a writable grant of its own.
    pub git_scopes: Vec<Scope>,
    pub git_filter: GitFilter,
    /// All that may be written in the scopes, for a filter that sees only paths.
    pub git_names: Vec<WritableNames>,
    /// Hidden files that must be seen to exist, for a backend that can show that alone.
    pub shown_names: Vec<RealPath>,
    /// The keychain's services may be asked, where there is one.
    pub has_keychain: bool,
    pub network: Network,
    pub environment: Variables,
    /// The variables in which a path may be rewritten to lead to its private stand-in.
    pub redirectable: Vec<OsString>,
    /// What is wrong with the command's program, if the policy itself hides it.
    pub hidden_program: Option<crate::Refusal>,
    /// Each program is to be checked against the deny rules as it starts.
    pub denies_programs: bool,
    pub watches: Vec<Watch>,
    /// What holds at best. A backend lowers it further.
    pub guarantees: Guarantees,
    pub acknowledged: Vec<Guarantee>,
    pub strict: bool,
    pub read_only: bool,
    /// Each refused call is to be noted.
    pub traces: bool,
    /// What was asked for, or would be expected, and is not given.
    pub refusals: Refusals,
    /// What works, but not as it does outside.
    pub notices: Vec<&'static str>,
    /// The settings as they were given, by which the rest is explained and the log is masked.
    pub(crate) sources: Sources,
    pub(crate) places: Places,
    /// These two only serve to explain the rest.
    pub(crate) own_folders: Vec<RealPath>,
    pub(crate) ssh_agent_socket: Option<PathBuf>,
}

impl Policy {
    /// The number of the git scope whose folder is `path`.
    pub fn scope_at(&self, path: &RealPath) -> Option<usize> {
        self.git_scopes.iter().position(|scope| scope.folder == *path)
    }

    pub fn network_without_flags(&self) -> Mode {
        self.sources.layers.network_mode_by(|source| *source != Source::Flag)
    }

    /// What the log must hide: the variables to which a flag, the config or the profile gives a value, and each lent
    /// secret as one.
    pub fn secret_variables(&self) -> Variables {
        let set =
            self.sources.layers.list(|settings| &settings.env).filter_map(|(_, rule)| rule.assignment());
        let lent = self.network.lending.iter().flat_map(|lending| &lending.logins).enumerate();
        set.chain(lent.map(|(number, it)| (format!("secret {number}").into(), (&it.secret.0).into())))
            .collect()
    }

    pub fn exchange(&self) -> Option<&Exchange> {
        self.watches.iter().find_map(|watch| match &watch.response {
            Response::Exchange(exchange) => Some(&**exchange),
            _ => None,
        })
    }
}
