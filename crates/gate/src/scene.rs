//! Where a call is made, and what its paths lead to. Nothing is looked up until a call needs it.

use std::cell::{Cell, OnceCell};
use std::io;
use std::path::{Path, PathBuf};

use pinfold_policy::text::shown;
use pinfold_policy::{Error, Facts, Host, RealPath, Resolver, TEMPORARY_FOLDERS, find_project};

use crate::{Agent, Question};

/// The kernel's own limit.
const LONGEST_PATH: usize = 4096;
/// How many file names one call may have looked up, which keeps the time for a long line linear.
pub const MOST_NAMES: usize = 200_000;

/// The run that the question comes from.
#[derive(Clone, Debug)]
pub struct Run {
    pub project: RealPath,
    pub writable: Vec<RealPath>,
    /// The deny rules are checked at each exec.
    pub checks_execs: bool,
}

pub struct Scene<'a> {
    pub facts: &'a Facts,
    pub run: Option<&'a Run>,
    pub question: &'a Question,
    pub resolver: Resolver<'a>,
    names_left: Cell<usize>,
    working_directory: OnceCell<RealPath>,
    project: OnceCell<Option<RealPath>>,
    guarded: OnceCell<Vec<RealPath>>,
}

/// Why a call cannot be judged.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("cannot tell where {} leads: {source}; check the path", crate::excerpt(&.path.to_string_lossy()))]
    Path { path: PathBuf, source: io::Error },
    #[error("cannot use a rule's pattern: {}; make it simpler", shown(.0))]
    Pattern(String),
    #[error(transparent)]
    Project(Box<Error>),
    #[error("its paths hold more than {MOST_NAMES} names")]
    TooManyNames,
}

/// A path that a call names.
#[derive(Clone, Debug)]
pub struct Place {
    /// With `..` taken out by its spelling, as agents do before they open it.
    pub spelt: RealPath,
    /// Where that leads, and where the path as given does, if that is elsewhere.
    pub targets: Vec<RealPath>,
    /// The symlinks on the way.
    pub links: Vec<RealPath>,
}

impl Place {
    pub fn names(&self) -> impl Iterator<Item = &RealPath> {
        std::iter::once(&self.spelt).chain(&self.targets)
    }
}

impl<'a> Scene<'a> {
    pub fn new(question: &'a Question, facts: &'a Facts, host: &'a dyn Host, run: Option<&'a Run>) -> Self {
        Self {
            facts,
            run,
            question,
            resolver: Resolver::new(host),
            names_left: Cell::new(MOST_NAMES),
            working_directory: OnceCell::new(),
            project: OnceCell::new(),
            guarded: OnceCell::new(),
        }
    }

    /// `None` if the user cannot get there, and then neither can a call.
    pub fn follow(&self, path: &Path) -> Option<RealPath> {
        self.resolver.resolve(path).ok().map(|found| found.path)
    }

    fn real(&self, path: &Path) -> RealPath {
        self.follow(path).unwrap_or_else(|| RealPath::assume(path))
    }

    pub fn real_home(&self) -> RealPath {
        self.real(&self.facts.home)
    }

    pub fn working_directory(&self) -> &RealPath {
        self.working_directory.get_or_init(|| self.real(&self.question.working_directory))
    }

    /// `None` in a folder that cannot be one, such as home.
    pub fn project(&self) -> Result<Option<&RealPath>, Trouble> {
        if let Some(run) = self.run {
            return Ok(Some(&run.project));
        }
        if let Some(project) = self.project.get() {
            return Ok(project.as_ref());
        }
        let start = self.question.start.as_ref().map(|start| self.real(start));
        let working_directory = start.unwrap_or_else(|| self.working_directory().clone());
        let found =
            match find_project(None, &Facts { working_directory, ..self.facts.clone() }, &self.resolver) {
                Ok(project) => Some(project.root),
                Err(Error::UnusableProject { .. }) => None,
                Err(error) => return Err(Trouble::Project(error.into())),
            };
        Ok(self.project.get_or_init(|| found).as_ref())
    }

    pub fn spend(&self, names: usize) -> Result<(), Trouble> {
        self.names_left.set(self.names_left.get().checked_sub(names).ok_or(Trouble::TooManyNames)?);
        Ok(())
    }

    /// For a text that is copied. A long one counts as several names.
    pub fn spend_on_text(&self, bytes: usize) -> Result<(), Trouble> {
        self.spend(bytes / 256)
    }

    /// `path` must be absolute.
    pub fn place(&self, path: &Path) -> Result<Place, Trouble> {
        let unreachable = |source| Trouble::Path { path: path.to_owned(), source };
        if path.as_os_str().len() > LONGEST_PATH {
            return Err(unreachable(io::ErrorKind::InvalidFilename.into()));
        }
        self.spend(path.components().count())?;
        self.spend_on_text(path.as_os_str().len())?;
        let mut place = Place { spelt: RealPath::assume(path), targets: Vec::new(), links: Vec::new() };
        for path in [&*place.spelt].into_iter().chain((path != &*place.spelt).then_some(path)) {
            let found = self.resolver.resolve(path).map_err(unreachable)?;
            place.targets.push(found.path);
            place.links.extend(found.links.into_iter().map(|link| link.path));
        }
        Ok(place)
    }

    /// pinfold's rules, config and program, and the agents' files that hold its hook.
    pub fn guarded(&self) -> &[RealPath] {
        self.guarded.get_or_init(|| {
            let Facts { home, variables, own, .. } = self.facts;
            let hooks = Agent::ALL.into_iter().flat_map(|agent| agent.hook_files(home, variables));
            let own = own.config.iter().chain(&own.config_files).chain(&own.program).cloned();
            own.chain(hooks).flat_map(|path| [RealPath::assume(&path), self.real(&path)]).collect()
        })
    }

    /// Whether a write tool may be aimed at `target` with no rule for it.
    pub fn is_open_to_writes(&self, target: &RealPath) -> Result<bool, Trouble> {
        let granted = self.run.into_iter().flat_map(|run| &run.writable);
        if self.project()?.into_iter().chain(granted).any(|folder| target.within(folder)) {
            return Ok(true);
        }
        let Facts { home, variables, .. } = self.facts;
        let agents =
            Agent::ALL.into_iter().filter(|agent| self.question.agent.is_none_or(|asking| asking == *agent));
        let state = agents.flat_map(|agent| agent.state_folders(home, variables));
        let temporary =
            TEMPORARY_FOLDERS.iter().map(|folder| folder.as_ref()).chain(self.facts.variable("TMPDIR"));
        let home = self.real_home();
        let mut folders = state.chain(temporary.map(PathBuf::from)).filter(|folder| folder.is_absolute());
        Ok(folders.any(|folder| {
            let folder = self.real(&folder);
            // A home that lies in a temporary folder is still home.
            target.within(&folder) && !folder.is_root() && !(home.within(&folder) && target.within(&home))
        }))
    }
}
