//! Access to paths, and where each decision came from.

use std::fmt;

use crate::{Backend, Kind, RealPath, Source};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access {
    None,
    Read,
    Write,
    /// A copy that never reaches the real file.
    Private(Seed),
}

/// What a private copy starts from, and how long it lasts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seed {
    /// Empty, and gone when the run ends.
    Scratch,
    /// Empty at first, and kept for the project's next run.
    Kept,
    /// The real folder, with changes kept. A backend that cannot do that starts from an empty one.
    Cache,
    /// The real folder, with changes kept. A backend that cannot do that makes it read-only.
    Toolchain,
    /// These bytes, read-only.
    Text(Vec<u8>),
    /// The run's own devices.
    Devices,
    /// The run's own processes.
    Processes,
}

impl Access {
    pub fn name(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Read => "read",
            Self::Write => "write",
            Self::Private(_) => "private",
        }
    }

    /// What it comes to where no real folder can be shown with its changes kept apart.
    pub fn without_layers(&self) -> &Self {
        match self {
            Self::Private(Seed::Cache) => &Self::Private(Seed::Kept),
            Self::Private(Seed::Toolchain) => &Self::Read,
            other => other,
        }
    }

    /// What it comes to on `backend`, if each overlay mounts.
    pub(crate) fn on(&self, backend: Backend) -> &Self {
        if backend.can_layer() { self } else { self.without_layers() }
    }

    /// Whether the real files' contents can be read.
    pub fn shows_real_files(&self) -> bool {
        matches!(self, Self::Read | Self::Write | Self::Private(Seed::Cache | Seed::Toolchain))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    System,
    Home,
    Temporary,
    Runtime,
    Project,
    ProjectParent,
    Granted(Source),
    Hidden(Source),
    Protected(Source),
    Tool(&'static str),
    /// A login that lies among a tool's readable files.
    ToolSecret(&'static str),
    Program,
    Certificates,
    Ssh,
    GitSettings,
    GitDir,
    GitObjects,
    GitHooks,
    GitControl,
    OtherWorktree,
    AgentState,
    AgentSettings,
    /// A file that pinfold writes for the agent.
    ForAgent,
    /// It holds the placeholder of a lent login, or the authorities that go with that.
    Lent,
    Pinfold,
}

impl Origin {
    /// Whether this takes access away from a tree that is otherwise open.
    pub fn carves_out(&self) -> bool {
        matches!(
            self,
            Self::Hidden(_)
                | Self::Protected(_)
                | Self::ToolSecret(_)
                | Self::GitControl
                | Self::OtherWorktree
                | Self::Pinfold
        )
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System => f.write_str("the system"),
            Self::Home => f.write_str("a home directory"),
            Self::Temporary => f.write_str("temporary files"),
            Self::Runtime => f.write_str("the host's runtime state"),
            Self::Project => f.write_str("the project"),
            Self::ProjectParent => f.write_str("the project's parent"),
            Self::Granted(source) => write!(f, "granted by {source}"),
            Self::Hidden(source) => write!(f, "hidden by {source}"),
            Self::Protected(source) => write!(f, "protected by {source}"),
            Self::Tool(name) => f.write_str(name),
            Self::ToolSecret(name) => write!(f, "may hold a login of {name}"),
            Self::Program => f.write_str("a program on PATH"),
            Self::Certificates => f.write_str("trusted certificates"),
            Self::Ssh => f.write_str("what ssh needs to reach a remote"),
            Self::GitSettings => f.write_str("git's configuration"),
            Self::GitDir => f.write_str("the repository's git dir"),
            Self::GitObjects => f.write_str("objects that the repository borrows"),
            Self::GitHooks => f.write_str("the repository's hooks"),
            Self::GitControl => f.write_str("can make git run a program"),
            Self::OtherWorktree => f.write_str("another worktree"),
            Self::AgentState => f.write_str("the agent's state"),
            Self::AgentSettings => f.write_str("the agent's settings, or named by them"),
            Self::ForAgent => f.write_str("what pinfold tells the agent"),
            Self::Lent => f.write_str("stands for a lent login"),
            Self::Pinfold => f.write_str("pinfold's own files"),
        }
    }
}

/// A decision for a path and all that lies below it, unless a deeper grant says otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub path: RealPath,
    pub kind: Kind,
    pub access: Access,
    pub origin: Origin,
}

/// Grants in path order, at most one for a path. The first is always for `/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grants(Vec<Grant>);

impl Grants {
    pub(crate) fn new(access: Access) -> Self {
        Self(vec![Grant { path: RealPath::root(), kind: Kind::Folder, access, origin: Origin::System }])
    }

    /// The grant that decides `path`: the deepest one at or above it.
    pub fn governing(&self, path: &RealPath) -> &Grant {
        self.0.iter().rfind(|grant| path.within(&grant.path)).unwrap_or(&self.0[0])
    }

    /// The grant that would decide `path` if it had none of its own.
    pub fn enclosing(&self, path: &RealPath) -> &Grant {
        self.0.iter().rfind(|grant| grant.path != *path && path.within(&grant.path)).unwrap_or(&self.0[0])
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Grant> {
        self.0.iter()
    }

    pub(crate) fn iter_mut(&mut self) -> std::slice::IterMut<'_, Grant> {
        self.0.iter_mut()
    }

    pub(crate) fn set(&mut self, path: RealPath, kind: Kind, access: Access, origin: Origin) {
        let grant = Grant { path, kind, access, origin };
        match self.0.binary_search_by(|other| other.path.cmp(&grant.path)) {
            Ok(index) => self.0[index] = grant,
            Err(index) => self.0.insert(index, grant),
        }
    }

    pub(crate) fn remove(&mut self, path: &RealPath) {
        self.0.retain(|grant| grant.path != *path);
    }

    pub(crate) fn drop_below(&mut self, folder: &RealPath) {
        self.0.retain(|grant| grant.path == *folder || !grant.path.within(folder));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_layers_a_cache_starts_empty_and_a_toolchain_is_read_only() {
        let [cache, toolchain, kept] = [Seed::Cache, Seed::Toolchain, Seed::Kept].map(Access::Private);
        for backend in Backend::ALL {
            let expected =
                if backend == Backend::Native { [&cache, &toolchain] } else { [&kept, &Access::Read] };
            assert_eq!([cache.on(backend), toolchain.on(backend)], expected, "{backend}");
            assert_eq!(Access::Write.on(backend), &Access::Write);
        }
    }
}
