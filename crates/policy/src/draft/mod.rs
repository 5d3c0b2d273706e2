//! Builds a [`Policy`] in steps. What the user names comes first, and nothing built in overrides it.

mod agent_command;
mod agent_needs;
mod agent_state;
mod authorities;
mod git_covers;
mod git_filter;
mod git_names;
mod git_reads;
mod git_records;
mod git_settings;
mod git_switches;
mod git_watch;
mod keychain;
mod lending;
mod limits;
mod network;
mod offer;
mod own;
mod placeholders;
mod places;
mod programs;
mod repository;
mod signing;
mod ssh;
mod ssh_agent;
mod start_up_watch;
mod system;
mod task;
mod toolchains;
mod user;
mod weak_grants;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::path::Path;

pub(crate) use places::Places;
pub use places::{DATA_VOLUME, TEMPORARY_FOLDERS};
pub(crate) use weak_grants::is_control_socket;

use self::agent_needs::Needs;
use self::agent_state::AgentState;
use self::own::Own;
use crate::explain::Sources;
use crate::git::OwnBranch;
use crate::git::syntax::Setting;
use crate::layers::Layers;
use crate::lending::Lender;
use crate::profile::Profile;
use crate::{
    Access, Backend, BackendChoice, Config, Error, Facts, GitFilter, Guarantee, Guarantees, Host, Kind, Link,
    Origin, Policy, Project, RealPath, Refusals, Resolver, Response, Seed, Settings, VariableRule, Variables,
    Watch, environment, project,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Command,
    /// pinfold's own work with the command's files. It has no network, and is neither traced nor held to deny rules.
    Errand {
        may_write: bool,
    },
}

/// One `pinfold run`, as asked for.
pub struct Request<'a> {
    pub purpose: Purpose,
    pub flags: &'a Settings,
    pub project: Option<&'a Path>,
    pub profile: &'a Profile,
    pub command: &'a [OsString],
    pub config: &'a Config,
    /// With one, the run is a task's.
    pub task: Option<&'a OwnBranch>,
    /// Whether any saved deny rule names a program.
    pub denies_programs: bool,
    /// What `auto` stands for in this try.
    pub automatic: Backend,
    /// What a backend can have each write to a git dir judged by, on this host. It is asked only in a repository.
    pub git_filter: &'a dyn Fn(Backend) -> GitFilter,
    /// Without one, no login is lent.
    pub lender: Option<&'a dyn Lender>,
}

struct Draft<'a> {
    facts: &'a Facts,
    /// The user's, with those that a flag, the config or the profile sets.
    variables: Cow<'a, Variables>,
    resolver: Resolver<'a>,
    places: Places,
    /// The well-known secrets, as they are spelt and where that leads. They are looked up when first needed.
    secrets: OnceCell<Vec<RealPath>>,
    /// The project and the writable grants. An earlier run may have left anything in them.
    writable: Vec<RealPath>,
    git_filter: &'a dyn Fn(Backend) -> GitFilter,
    /// Links that must not be replaced, and the guarantee that depends on each.
    fixed_links: Vec<(RealPath, Guarantee)>,
    /// The repository's worktrees that the run cannot see.
    hidden_worktrees: Vec<RealPath>,
    /// Git's global settings, each with the conditions of the includes that led to it.
    global_settings: Vec<(Vec<String>, Setting)>,
    /// The git dir of the project's work tree, and the repository's own settings.
    repository_settings: Option<(RealPath, Vec<Setting>)>,
    covered_git_dirs: Vec<RealPath>,
    /// The common dirs of the project and of the writable grants.
    given_git_dirs: Vec<RealPath>,
    alternates_read: Vec<RealPath>,
    has_ssh_agent: bool,
    /// ssh's config, where ssh would not find it unless told.
    ssh_config_for_git: Option<RealPath>,
    has_proxy: bool,
    pip_names_proxy: bool,
    named_certificates: Vec<authorities::Named>,
    agent: AgentState,
    needs: Vec<Needs>,
    policy: Policy,
}

pub fn decide(request: &Request<'_>, facts: &Facts, host: &dyn Host) -> Result<Policy, Error> {
    let resolver = Resolver::new(host);
    let places = Places::find(facts, &resolver)?;
    let project = project::find(request.project, facts, &resolver, &places)?;
    let layers = Layers::select(request, &project, facts, &resolver)?;
    let mut draft = Draft::new(request, &layers, project, places, facts, resolver)?;
    let own = draft.find_own_folders()?;
    draft.open(request, &layers, &own)?;
    draft.restrict(request, &layers, &own)?;
    draft.watch()?;
    draft.set_variables(request, &layers)?;
    draft.policy.sources.layers = layers;
    Ok(draft.finish())
}

impl<'a> Draft<'a> {
    fn new(
        request: &Request<'a>,
        layers: &Layers,
        project: Project,
        places: Places,
        facts: &'a Facts,
        resolver: Resolver<'a>,
    ) -> Result<Self, Error> {
        let (grants, links) = places.base_grants(layers.switch(|set| set.read_confine), facts, &resolver)?;
        let chosen = match layers.value(|set| set.backend) {
            Some(BackendChoice::Only(backend)) => Some(backend),
            _ => None,
        };
        let policy = Policy {
            backend: chosen.unwrap_or(request.automatic),
            is_backend_chosen: chosen.is_some(),
            agent: request.profile.name.clone().filter(|_| request.profile.agent.is_some()),
            command: request.command.to_vec(),
            working_directory: facts.working_directory.clone(),
            home: places.home.clone(),
            homes: places.homes.clone(),
            grants,
            links,
            fixed_names: Vec::new(),
            folders_to_claim: Vec::new(),
            git_scopes: Vec::new(),
            git_filter: GitFilter::None,
            git_names: Vec::new(),
            shown_names: Vec::new(),
            has_keychain: false,
            network: network::choose(layers, request)?,
            environment: environment::listed(&facts.variables),
            redirectable: Vec::new(),
            hidden_program: None,
            denies_programs: request.denies_programs && request.purpose == Purpose::Command,
            watches: Vec::new(),
            guarantees: Guarantees::default(),
            acknowledged: layers.list(|set| &set.acknowledge).map(|(_, name)| *name).collect(),
            strict: layers.switch(|set| set.strict),
            read_only: layers.switch(|set| set.read_only),
            traces: layers.switch(|set| set.trace),
            refusals: Refusals::default(),
            notices: Vec::new(),
            sources: Sources {
                config_file: facts.own.config_files.first().cloned().unwrap_or_default(),
                config_text: request.config.text.clone(),
                ..Sources::default()
            },
            places: places.clone(),
            own_folders: Vec::new(),
            ssh_agent_socket: facts.variable(ssh_agent::SOCKET_VARIABLE).map(Into::into),
            project,
        };
        let mut variables = Cow::Borrowed(&facts.variables);
        for (name, value) in layers.list(|set| &set.env).filter_map(|(_, rule)| rule.assignment()) {
            variables.to_mut().insert(name, value);
        }
        Ok(Self {
            facts,
            variables,
            resolver,
            places,
            secrets: OnceCell::new(),
            writable: vec![policy.project.root.clone()],
            git_filter: request.git_filter,
            fixed_links: Vec::new(),
            hidden_worktrees: Vec::new(),
            global_settings: Vec::new(),
            repository_settings: None,
            covered_git_dirs: Vec::new(),
            given_git_dirs: Vec::new(),
            alternates_read: Vec::new(),
            has_ssh_agent: false,
            ssh_config_for_git: None,
            has_proxy: lending::has_proxy(layers),
            pip_names_proxy: false,
            named_certificates: Vec::new(),
            agent: AgentState::default(),
            needs: Vec::new(),
            policy,
        })
    }

    /// The user's grants, and then each built-in entry.
    fn open(&mut self, request: &Request<'_>, layers: &Layers, own: &Own) -> Result<(), Error> {
        self.apply_grants(layers, own)?;
        self.close_project_parent();
        self.open_toolchains()?;
        let agent = request.profile.agent.as_ref();
        // Programs may lie in the agent's folders, and its scripts among programs.
        if let Some(agent) = agent {
            self.open_agent_state(agent)?;
        }
        self.open_programs(request.command.first().map_or(OsStr::new(""), |program| program))?;
        self.open_own_program();
        if let Some(agent) = agent.filter(|_| request.profile.takes_flags(request.command)) {
            self.add_agent_flags(agent)?;
        }
        self.open_agent_scripts()?;
        // It goes by the links that the scripts have brought.
        self.show_linked_settings()?;
        self.open_system_files()?;
        let is_by_flag = request.flags.ssh_agent.is_some();
        let aliases =
            layers.switch(|set| set.ssh_agent).then(|| self.open_ssh_agent(is_by_flag)).transpose()?;
        self.configure_ssh(aliases.unwrap_or_default())?;
        if layers.switch(|set| set.keychain) {
            self.open_keychain()?;
        }
        self.open_git_settings()?;
        self.open_git_dir()?;
        self.open_signing_keys()
    }

    /// All that takes access away from what is open.
    fn restrict(&mut self, request: &Request<'_>, layers: &Layers, own: &Own) -> Result<(), Error> {
        self.guard_checkouts()?;
        self.apply_protections(layers)?;
        self.guard_own_folders(own);
        self.record_open_controls();
        if let Some(task) = request.task {
            self.narrow_to_branch(task);
        }
        Ok(())
    }

    /// What the grants come to on this backend, and what is to be compared afterwards.
    fn watch(&mut self) -> Result<(), Error> {
        self.watch_checkouts();
        self.fit_to_backend()?;
        // A tool's start-up files are sought from there.
        self.choose_working_directory()?;
        self.watch_start_up_files();
        self.note_weak_grants();
        Ok(())
    }

    /// The defaults, then the user's, and then those that add to or overrule the user's.
    fn set_variables(&mut self, request: &Request<'_>, layers: &Layers) -> Result<(), Error> {
        // A read grant on `/tmp` puts the host's own in its place, read-only.
        let [first, second] = &places::real_temporary_folders(self.facts);
        let temporary = if *self.access(&RealPath::assume(first)) == Access::Read { second } else { first };
        environment::add_defaults(&mut self.policy.environment, temporary, self.facts);
        if !self.policy.backend.can_substitute() {
            self.policy.redirectable.extend(self.policy.environment.keys().cloned());
        }
        for (_, rule) in layers.list(|set| &set.env) {
            self.policy.redirectable.retain(|name| !matches!(rule, VariableRule::Set(set, _) if set == name));
            environment::apply(rule, &self.facts.variables, &mut self.policy.environment);
        }
        if let Some(agent) = &request.profile.agent {
            self.finish_agent_state(agent);
            self.add_agent_plugin(agent)?;
            self.serve_agent_needs(agent)?;
        }
        // It looks for its secrets in all the variables above.
        self.lend(layers, request)?;
        self.override_other_proxies();
        self.name_ssh_config_to_git();
        self.switch_signing_off();
        self.spare_read_only_config();
        if request.task.is_some() {
            self.keep_objects_loose();
        }
        Ok(())
    }

    fn access(&self, path: &RealPath) -> &Access {
        &self.policy.grants.governing(path).access
    }

    /// As the command will have it, if it gets it at all. An empty one counts as unset.
    ///
    /// The table of tools and git's settings go by [`Facts::variable`]: they hide logins, and watch what git obeys, in
    /// the places that are used outside.
    fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The global ones, whatever their conditions, and then the repository's.
    fn git_settings(&self) -> impl Iterator<Item = &Setting> {
        let own = self.repository_settings.iter().flat_map(|(_, settings)| settings);
        self.global_settings.iter().map(|(_, setting)| setting).chain(own)
    }

    /// A write beside the project would otherwise land in a private folder, and seem to have worked.
    fn close_project_parent(&mut self) {
        let root = &self.policy.project.root;
        let enclosing = self.policy.grants.enclosing(root);
        if !matches!(enclosing.access, Access::Private(Seed::Kept | Seed::Scratch)) {
            return;
        }
        // Tools write to `~/.config` and its like, whichever project lies there.
        let is_base = |folder: &RealPath| {
            folder.within(&self.places.home)
                && self.places.bases.iter().any(|base| base.within(folder) && self.places.is_dotfile(base))
        };
        let parents =
            root.lineage().skip(1).take_while(|folder| *folder != enclosing.path && !is_base(folder));
        if let Some(outermost) = parents.last() {
            self.policy.grants.set(outermost, Kind::Folder, Access::None, Origin::ProjectParent);
        }
    }

    fn choose_working_directory(&mut self) -> Result<(), Error> {
        let start = &self.facts.working_directory;
        let root = self.policy.project.root.clone();
        for path in [&root, start].into_iter().filter(|path| path.within(&root)) {
            if let Origin::Hidden(by) = &self.policy.grants.governing(path).origin {
                return Err(Error::HiddenStart { path: path.clone(), by: by.clone() });
            }
        }
        if !self.access(start).shows_real_files() {
            self.policy.working_directory = root;
        }
        // The shell's own spelling is kept where it leads to the same place.
        let spelling = self.facts.variable("PWD").map(Path::new).filter(|path| path.is_absolute());
        match spelling.map(|path| self.resolver.resolve(path)) {
            Some(Ok(found)) if found.path == self.policy.working_directory => {
                self.policy.links.extend(found.links)
            }
            _ => drop(
                self.policy
                    .environment
                    .insert("PWD".into(), self.policy.working_directory.as_os_str().into()),
            ),
        }
        Ok(())
    }

    fn finish(self) -> Policy {
        let mut policy = self.policy;
        let grants = &policy.grants;

        let is_missing_inside = |link: &Link| {
            let grant = grants.governing(&link.path);
            let is_empty = matches!(
                grant.access.on(policy.backend),
                Access::None | Access::Private(Seed::Kept | Seed::Scratch | Seed::Devices)
            );
            is_empty && !grant.origin.carves_out()
        };
        policy.links.retain(is_missing_inside);
        policy.links.sort();
        policy.links.dedup();

        let is_writable = |path: &RealPath| grants.enclosing(path).access == Access::Write;
        let carved = grants.iter().filter(|grant| grant.access != Access::Write && is_writable(&grant.path));
        for grant in carved {
            // Renaming a folder above a carve-out would free its path for another file.
            policy.fixed_names.extend(grant.path.folder());
            policy.watches.push(Watch { path: grant.path.clone(), response: Response::ReportReplaced });
        }
        policy.fixed_names =
            policy.fixed_names.iter().flat_map(RealPath::lineage).filter(is_writable).collect();
        policy.fixed_names.retain(|path| !path.is_root());
        if policy.backend.covers_by_path() {
            policy.watches.retain(|watch| watch.response != Response::ReportReplaced);
        }
        policy.fixed_names.sort();
        policy.fixed_names.dedup();

        if grants.governing(&policy.home).access == Access::Private(Seed::Kept) {
            policy.watches.push(Watch { path: policy.home.clone(), response: Response::ReportLeftovers });
        }
        if !policy.read_only {
            let is_private = |access: &Access| {
                matches!(access, Access::Private(Seed::Kept | Seed::Scratch | Seed::Cache | Seed::Toolchain))
            };
            let outermost = grants.iter().filter(|grant| {
                is_private(&grant.access) && !is_private(&grants.enclosing(&grant.path).access)
            });
            let response = Response::ReportLinksInto(outermost.map(|grant| grant.path.clone()).collect());
            policy.watches.push(Watch { path: policy.project.root.clone(), response });
        }
        policy
    }
}
