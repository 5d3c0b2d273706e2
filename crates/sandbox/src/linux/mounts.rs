//! Turns a policy into mounts, as plain data.

use std::fmt;
use std::path::{Path, PathBuf};

use pinfold_policy::explain::DEVICES;
use pinfold_policy::text::shown;
use pinfold_policy::{Access, Facts, GitFilter, Grant, Kind, Origin, Policy, RealPath, Seed};
use pinfold_store::{Placeholder, ProjectState, Shape};
use rustix::fs::CWD;
use serde::{Deserialize, Serialize};

use super::places::{name_of, open_exact};
use super::streams;
use crate::{Plan, inside};

/// Each is a mount, and for `bwrap` a descriptor too.
const MOST_COVERS_IN_A_FOLDER: usize = 200;
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("ptmx", "pts/ptmx"),
    ("stderr", "/proc/self/fd/2"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
];

/// What appears at a path. Only what decides its Landlock rule crosses to the stage under `bwrap`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The real files.
    Real {
        writable: bool,
        devices: bool,
    },
    /// The real files, through the git filter for this one of the policy's scopes.
    Filtered(usize),
    /// This device. It can be read and written, but its node cannot be changed.
    Device(RealPath),
    /// This folder of the project's state.
    Kept(#[serde(skip)] PathBuf),
    /// A folder of a copy-on-write layer, or `fallback` if that cannot be mounted.
    Layered {
        layer: usize,
        inner: PathBuf,
        fallback: Box<Source>,
    },
    /// An empty folder in memory, for everyone as `/tmp` is, or for the user alone.
    Scratch {
        is_shared: bool,
    },
    /// Nothing but what later steps put in it.
    Empty,
    /// Something that can be neither opened nor listed. If `passable`, later steps put things in it.
    Unreadable {
        passable: bool,
    },
    Text(#[serde(skip)] Vec<u8>),
    Processes {
        writable: bool,
    },
    Terminals,
    Link(#[serde(skip)] PathBuf),
    /// The socket on which the supervisor answers.
    Control,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub target: RealPath,
    pub is_folder: bool,
    pub source: Source,
    /// The step whose mount the target lies on. `None` for the first, which is `/`.
    pub ground: Option<usize>,
    /// It takes access away from real files, so it must be made again if a save from outside undoes it.
    pub is_cover: bool,
}

/// An overlay over `lower`, which keeps its changes in `state`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layer {
    pub lower: RealPath,
    pub state: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Mounts {
    /// In path order, so each comes after the one that it lies on.
    pub steps: Vec<Step>,
    /// In path order, so that runs take their locks in the same one.
    pub layers: Vec<Layer>,
}

impl Mounts {
    /// Adds to `plan` what they need in the project's state.
    pub fn new(policy: &Policy, facts: &Facts, plan: &mut Plan) -> Self {
        let state = &plan.state;
        // An unprivileged overlay may not have a mount below its lower folder.
        let home_is_whole =
            !facts.mounts.iter().any(|mount| mount.point.within(&policy.home) && mount.point != policy.home);
        let lower_of = |path: &RealPath| {
            if home_is_whole && path.within(&policy.home) { policy.home.clone() } else { path.clone() }
        };
        let is_layered =
            |grant: &&Grant| matches!(grant.access, Access::Private(Seed::Cache | Seed::Toolchain));
        let mut lowers: Vec<_> = Vec::new();
        let grants = policy.grants.iter().filter(|_| policy.backend.can_layer());
        for lower in grants.filter(is_layered).map(|grant| lower_of(&grant.path)) {
            if !lowers.iter().any(|outer| lower.within(outer)) {
                lowers.push(lower);
            }
        }
        lowers.sort();

        let mut steps = Vec::new();
        for grant in policy.grants.iter() {
            let source = source_for(grant, policy, facts, state, &lowers);
            let may_be_committed = || {
                grant.path.within(&policy.project.root)
                    || policy.grants.enclosing(&grant.path).access == Access::Write
            };
            if source == Some(Source::Unreadable { passable: true }) && may_be_committed() {
                steps.extend(covers_in(&grant.path, policy));
            }
            steps.extend(
                source.map(|source| Step::new(grant.path.clone(), grant.kind == Kind::Folder, source)),
            );
            if grant.access == Access::Private(Seed::Devices) {
                steps.extend(device_steps(&grant.path));
            }
        }
        let links = policy
            .links
            .iter()
            .map(|link| Step::new(link.path.clone(), false, Source::Link(link.text.clone())));
        steps.extend(links);
        // Of two steps for one path the later stays, so a grant wins over a device of the same name.
        steps.sort_by(|a, b| a.target.cmp(&b.target));
        steps.reverse();
        steps.dedup_by(|a, b| a.target == b.target);
        steps.reverse();

        for index in 1..steps.len() {
            let ground = steps[..index]
                .iter()
                .rposition(|other| other.is_folder && steps[index].target.within(&other.target));
            let (earlier, [step, ..]) = steps.split_at_mut(index) else { break };
            step.ground = ground;
            let Some(ground) = ground.map(|ground| &earlier[ground]) else { continue };
            step.is_cover = match (&ground.source, &step.source) {
                (Source::Real { .. } | Source::Filtered(_), Source::Unreadable { .. } | Source::Text(_)) => {
                    true
                }
                (Source::Filtered(_), Source::Real { writable: false, .. }) => true,
                (Source::Real { writable, .. }, Source::Real { writable: false, .. }) => *writable,
                _ => false,
            };
            if let (Source::Kept(folder), Some(inner)) = (&ground.source, step.target.below(&ground.target)) {
                plan.placeholders.push(Placeholder { path: folder.join(inner), shape: step.shape() });
            }
        }

        plan.private_folders.extend(steps.iter().filter_map(|step| match &step.source {
            Source::Kept(folder) => Some(folder.clone()),
            _ => None,
        }));
        let layers = lowers.into_iter().map(|lower| Layer { state: state.layer(&lower), lower }).collect();
        Self { steps, layers }
    }
}

impl Source {
    pub fn is_writable(&self) -> bool {
        matches!(self, Self::Real { writable: true, .. } | Self::Kept(_) | Self::Scratch { .. })
    }

    /// Nobody else can write such a folder, so there a path means what it says.
    pub fn is_in_memory(&self) -> bool {
        matches!(self, Self::Empty | Self::Scratch { .. } | Self::Unreadable { .. })
    }
}

impl Step {
    fn new(target: RealPath, is_folder: bool, source: Source) -> Self {
        Self { target, is_folder, source, ground: None, is_cover: false }
    }

    fn shape(&self) -> Shape {
        match &self.source {
            Source::Link(text) => Shape::Link(text.clone()),
            _ if self.is_folder => Shape::Folder,
            _ => Shape::File,
        }
    }
}

/// `None` where what lies there already is right.
fn source_for(
    grant: &Grant,
    policy: &Policy,
    facts: &Facts,
    state: &ProjectState,
    lowers: &[RealPath],
) -> Option<Source> {
    let path = &grant.path;
    let around = (!path.is_root()).then(|| policy.grants.enclosing(path));
    if let Some(scope) = policy.scope_at(path) {
        // The broker writes through the supervisor's own mounts.
        let read_only = Source::Real { writable: false, devices: false };
        return Some(if policy.git_filter == GitFilter::Fuse { Source::Filtered(scope) } else { read_only });
    }
    let is_same =
        around.is_some_and(|around| around.access == grant.access && policy.scope_at(&around.path).is_none());
    let devices = path.starts_with("/dev");
    let kept =
        || Source::Kept(if *path == policy.home { state.private_home() } else { state.private_folder(path) });
    Some(match &grant.access {
        Access::Write if grant.kind == Kind::Device => Source::Device(path.clone()),
        // These are there already, and writable.
        Access::Read if devices && DEVICES.iter().any(|name| **path == Path::new("/dev").join(name)) => {
            return None;
        }
        // A mount of its own would only make renames to the rest of the tree fail.
        Access::Read | Access::Write if is_same && !devices => return None,
        Access::Read => Source::Real { writable: false, devices },
        Access::Write => Source::Real { writable: true, devices },
        Access::None if is_same => return None,
        Access::None if grant.origin.carves_out() => {
            Source::Unreadable { passable: opens_within(path, policy) }
        }
        Access::None | Access::Private(Seed::Devices) => Source::Empty,
        Access::Private(Seed::Scratch) => Source::Scratch { is_shared: grant.origin == Origin::Temporary },
        Access::Private(Seed::Kept) => kept(),
        Access::Private(Seed::Text(text)) => Source::Text(text.clone()),
        // Root may write to /proc/sys even with no capability.
        Access::Private(Seed::Processes) => Source::Processes { writable: !facts.is_root },
        // Each bind costs bwrap a reading of the mount table.
        Access::Private(_) if lowers.is_empty() && policy.needs_no_folder(grant) => return None,
        Access::Private(Seed::Cache | Seed::Toolchain) => {
            let fallback = match grant.access.without_layers() {
                Access::Read => Source::Real { writable: false, devices: false },
                _ => kept(),
            };
            match lowers.iter().enumerate().find_map(|(layer, lower)| Some((layer, path.below(lower)?))) {
                Some((layer, inner)) => {
                    Source::Layered { layer, inner: inner.into(), fallback: fallback.into() }
                }
                None => fallback,
            }
        }
    })
}

fn opens_within(path: &RealPath, policy: &Policy) -> bool {
    policy.grants.iter().any(|inner| inner.path.within(path) && inner.access != Access::None)
}

/// A hidden folder that can be passed through would show its other files as absent, and git would commit their loss.
fn covers_in(folder: &RealPath, policy: &Policy) -> Vec<Step> {
    // What cannot be listed is hidden all the same.
    let entries = open_exact(CWD, folder).ok().and_then(|place| std::fs::read_dir(name_of(&place)).ok());
    let mut steps = Vec::new();
    for entry in entries.into_iter().flatten().flatten().take(MOST_COVERS_IN_A_FOLDER) {
        let path = folder.child(entry.file_name());
        // Git passes over a submodule with no `.git`, and dies at one that it cannot read.
        if policy.grants.governing(&path).access == Access::None && entry.file_name() != ".git" {
            let passable = opens_within(&path, policy);
            steps.extend(if passable { covers_in(&path, policy) } else { Vec::new() });
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            steps.push(Step::new(path, is_folder, Source::Unreadable { passable }));
        }
    }
    steps
}

fn device_steps(dev: &RealPath) -> impl Iterator<Item = Step> {
    let nodes = DEVICES.iter().map(|name| (dev.child(name), Source::Device(dev.child(name))));
    // The host's /dev/pts is hidden, and ttyname(3) finds the terminal here instead.
    let console = streams::terminal().map(|terminal| (dev.child("console"), Source::Device(terminal)));
    let links = DEVICE_LINKS.iter().map(|(name, text)| (dev.child(name), Source::Link(text.into())));
    let control = [(RealPath::assume(inside::SOCKET), Source::Control)];
    let files = nodes
        .chain(console)
        .chain(links)
        .chain(control)
        .map(|(target, source)| Step::new(target, false, source));
    files.chain([Step::new(dev.child("pts"), true, Source::Terminals)])
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real { writable: true, .. } => f.write_str("bind"),
            Self::Real { .. } => f.write_str("read-only bind"),
            Self::Filtered(_) => f.write_str("git filter"),
            Self::Device(_) => f.write_str("device"),
            Self::Kept(folder) => write!(f, "bind of {}", shown(folder)),
            Self::Layered { .. } => f.write_str("copy-on-write, where an overlay mounts"),
            Self::Scratch { .. } => f.write_str("tmpfs"),
            Self::Empty => f.write_str("empty folder"),
            Self::Unreadable { .. } => f.write_str("unreadable cover"),
            Self::Text(_) => f.write_str("read-only copy"),
            Self::Processes { .. } => f.write_str("procfs"),
            Self::Terminals => f.write_str("devpts"),
            Self::Control => f.write_str("socket"),
            Self::Link(text) => write!(f, "link to {}", shown(text)),
        }
    }
}
