//! Finds what would make git run a program, by going where git goes: to the git dir, into each submodule that
//! the index names, to the other worktrees and to remotes on this machine. It runs nothing.
//!
//! A survey before a run and another after it show what the run planted. `pinfold audit` is one survey, and a
//! walk of the tree.

mod bounds;
mod git_dir;
#[cfg(test)]
mod tests;
mod work_tree_paths;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use bounds::Bounds;
pub use git_dir::orders_in;

use super::config;
use super::keys::{Url, Value, harmless_value};
use super::layout::{GitDirs, admin_dirs, back_pointer, declared_submodules, is_gits_place};
use super::syntax::Setting;
use super::{Danger, Hazard, Mark, hook_sources};
use crate::{Disk, Entry, Facts, Kind, RealPath, Resolver, is_missing};

#[derive(Debug, Default)]
pub struct Survey {
    pub hazards: Vec<Hazard>,
    /// The filtered git dirs that git would have come to.
    reached: Vec<Mark>,
}

struct Surveyor<'a> {
    resolver: &'a Resolver<'a>,
    bounds: &'a Bounds,
    /// It lists only what is known to run a program, and looks at git dirs wherever they lie.
    is_audit: bool,
    /// What the global config gives for `core.hooksPath`.
    hook_paths: Vec<Setting>,
    pending: Vec<RealPath>,
    seen_trees: BTreeSet<RealPath>,
    seen_git_dirs: BTreeSet<RealPath>,
    survey: Survey,
}

impl Survey {
    /// Starts from each writable folder.
    pub fn of(bounds: &Bounds, resolver: &Resolver<'_>) -> Self {
        let mut surveyor = Surveyor::new(resolver, bounds, false);
        surveyor.pending.clone_from(&bounds.writable);
        surveyor.finish()
    }

    pub fn marks(self) -> Vec<Mark> {
        self.hazards.into_iter().map(|hazard| hazard.mark).chain(self.reached).collect()
    }
}

/// All in the checkout at `root` that would make git run a program, in path order.
pub fn audit(root: &RealPath, facts: &Facts, resolver: &Resolver<'_>) -> Vec<Hazard> {
    let bounds = Bounds {
        home: RealPath::assume(&facts.home),
        writable: vec![root.clone()],
        filtered: Vec::new(),
        covered: Vec::new(),
        private: Vec::new(),
        closed: Vec::new(),
    };
    let mut surveyor = Surveyor::new(resolver, &bounds, true);
    let global = config::with_includes(resolver.host, config::global_files(facts), &facts.home);
    for file in global {
        // A global file that lies in the checkout is part of it.
        if resolver.resolve(&file.path).is_ok_and(|found| found.path.within(root)) {
            surveyor.config_file(&file, false);
        }
        surveyor
            .hook_paths
            .extend(file.settings.into_iter().flatten().filter(|setting| setting.is("core", "hookspath")));
    }
    surveyor.pending.push(root.clone());
    surveyor.walk_tree(root);
    let mut hazards = surveyor.finish().hazards;
    // The files of husky, pre-commit and lefthook do nothing until a hook is installed.
    if hazards.iter().any(|hazard| matches!(hazard.danger, Danger::Hook | Danger::HookSource)) {
        hazards.extend(hook_sources::list(root, &[], resolver));
    }
    hazards.sort_by(|a, b| (&a.path, a.danger.name()).cmp(&(&b.path, b.danger.name())));
    hazards.dedup_by(|a, b| a.path == b.path && a.danger == b.danger);
    hazards
}

/// Stands in a mark for contents that cannot be read.
fn time_of_change(entry: Entry) -> Vec<u8> {
    format!("{}.{:09}", entry.changed.0, entry.changed.1).into()
}

/// Stands in a mark for where a pointer leads.
fn targets(dirs: &GitDirs) -> Vec<u8> {
    [&dirs.own, &dirs.common].map(|path| path.as_os_str().as_bytes()).join(&0)
}

fn unreadable(disk: &dyn Disk, path: &RealPath, error: &io::Error) -> Option<Hazard> {
    let changed = || disk.entry(path).ok().flatten().map(time_of_change).unwrap_or_default();
    (!is_missing(error)).then(|| Hazard::new(path.clone(), Danger::Unreadable(error.to_string()), &changed()))
}

impl<'a> Surveyor<'a> {
    fn new(resolver: &'a Resolver<'a>, bounds: &'a Bounds, is_audit: bool) -> Self {
        Self {
            resolver,
            bounds,
            is_audit,
            hook_paths: Vec::new(),
            pending: Vec::new(),
            seen_trees: BTreeSet::new(),
            seen_git_dirs: BTreeSet::new(),
            survey: Survey::default(),
        }
    }

    fn finish(mut self) -> Survey {
        while let Some(root) = self.pending.pop() {
            if self.seen_trees.insert(root.clone()) {
                self.work_tree(&root);
            }
        }
        self.survey
    }

    fn note(&mut self, path: &RealPath, danger: Danger, contents: &[u8]) {
        self.survey.hazards.push(Hazard::new(path.clone(), danger, contents));
    }

    /// What cannot be read is a hazard: git may get further, or the user may give it the rights.
    fn unreadable(&mut self, path: &RealPath, error: &io::Error) {
        self.survey.hazards.extend(unreadable(self.resolver.host, path, error));
    }

    fn or_note<T>(&mut self, path: &RealPath, result: io::Result<T>) -> Option<T> {
        result.inspect_err(|error| self.unreadable(path, error)).ok()
    }

    fn kind(&mut self, path: &RealPath) -> Option<Kind> {
        self.or_note(path, self.resolver.entry(path)).flatten().map(|entry| entry.kind)
    }

    /// Has the folder at `path` looked at, if a run could write it. Returns a file that lies there instead.
    fn visit(&mut self, path: &Path) -> Option<RealPath> {
        match self.resolver.resolve(path) {
            Ok(found) if self.bounds.holds(&found.path) => match found.kind()? {
                Kind::Folder => self.pending.push(found.path),
                _ => return Some(found.path),
            },
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let path = RealPath::assume(path);
                if self.bounds.holds(&path) {
                    self.unreadable(&path, &error);
                }
            }
            // Git cannot follow a loop or an overlong name either.
            _ => {}
        }
        None
    }

    /// Git takes any folder with these names for a git dir, if `.git` there is missing or damaged.
    fn looks_bare(&mut self, folder: &RealPath) -> bool {
        let mut has = |name| self.kind(&folder.child(name)).is_some();
        has("HEAD") && (has("objects") && has("refs") || has("commondir"))
    }

    fn work_tree(&mut self, root: &RealPath) {
        // The next launch goes there, and so does `git submodule update`.
        for folder in declared_submodules(self.resolver.host, root) {
            self.visit(&folder);
        }
        if self.looks_bare(root) {
            if let Ok(dirs) = GitDirs::behind(root, self.resolver) {
                self.git_dir(&dirs.common);
            }
            self.git_dir(root);
        }
        let dot_git = root.child(".git");
        let Some(kind) = self.kind(&dot_git) else { return };
        let followed = GitDirs::behind(&dot_git, self.resolver);
        if kind != Kind::Folder {
            self.pointer(&dot_git, kind, &followed);
        }
        let dirs = match followed {
            Ok(dirs) => dirs,
            Err(_) if kind == Kind::Folder => {
                GitDirs { own: dot_git.clone(), common: dot_git, links: Vec::new() }
            }
            Err(_) => return,
        };
        self.git_dir(&dirs.common);
        self.git_dir(&dirs.own);

        let files = config::with_includes(
            self.resolver.host,
            config::repository_files(&dirs.own, &dirs.common),
            &self.bounds.home,
        );
        let hash = config::hash_kind(files[0].settings.as_deref().unwrap_or_default());
        let settings: Vec<_> = files.into_iter().flat_map(|file| file.settings).flatten().collect();
        self.local_remotes(&settings, root);
        if self.is_audit {
            self.hooks_by_path(&settings, root);
        }
        for admin_dir in admin_dirs(self.resolver.host, &dirs.common).unwrap_or_default() {
            if let Some(pointer) =
                back_pointer(self.resolver.host, &admin_dir).ok().filter(|path| self.bounds.may_cure(path))
            {
                self.visit(&pointer.child(".."));
            }
        }

        let index = dirs.own.child("index");
        // The filter checks each half of a split index, but not that they fit together.
        let Some(nested) = self.or_note(&index, self.resolver.host.nested(&index, hash)) else { return };
        let moved = settings.iter().filter(|setting| setting.is("core", "worktree"));
        for root in moved.map(|setting| dirs.own.join(setting.path())).chain([root.to_path_buf()]) {
            for gitlink in &nested.gitlinks {
                self.visit(&root.join(gitlink));
            }
            // The gitlinks in these are listed only in git's objects. They are absent unless something made them.
            for folder in &nested.sparse_folders {
                if let Ok(found) = self.resolver.resolve(&root.join(folder))
                    && found.kind() == Some(Kind::Folder)
                    && self.bounds.holds(&found.path)
                {
                    self.walk_tree(&found.path);
                }
            }
        }
    }

    /// Git makes a `.git` file only for a linked worktree or a submodule, by a path with no link in it.
    fn pointer(&mut self, dot_git: &RealPath, kind: Kind, followed: &io::Result<GitDirs>) {
        let (why, target) = match followed {
            Err(error) => (format!("it cannot be followed: {error}"), None),
            Ok(dirs) => match dirs.tie(dot_git, self.resolver) {
                _ if kind != Kind::File || !dirs.links.is_empty() => {
                    ("it leads through a link".into(), Some(dirs))
                }
                // As beside `.bare`. What is in it is listed for itself.
                Err(_) if self.is_audit && dirs.own.folder() == dot_git.folder() && dirs.own != *dot_git => {
                    return;
                }
                Err(error) => (error.to_string(), Some(dirs)),
                Ok(_) if self.is_imitation(&dirs.common) => {
                    (format!("{} is only made to look like a git dir", dirs.common), Some(dirs))
                }
                Ok(_) => return,
            },
        };
        self.note(dot_git, Danger::Pointer(why), &target.map(targets).unwrap_or_default());
    }

    /// In a filtered git dir, only the config at one of git's own places has been checked.
    fn is_imitation(&self, git_dir: &RealPath) -> bool {
        self.bounds.filter_of(git_dir).is_some_and(|outer| !is_gits_place(outer, git_dir, self.resolver))
    }

    /// A push runs the hooks of a remote on this machine. A remote with no URL is a path, `origin` too.
    fn local_remotes(&mut self, settings: &[Setting], root: &RealPath) {
        let known = super::config_change::remotes(settings);
        let names_remote =
            |setting: &&Setting| matches!(harmless_value(setting), Some(Value::Url | Value::Remote));
        let places = settings.iter().filter(names_remote).map(Setting::text).chain([&b"origin"[..]]);
        let sections = settings.iter().filter(|setting| setting.section == "remote");
        let places = places.chain(sections.filter_map(|setting| setting.subsection.as_deref()));
        for place in places.filter(|place| !known.contains(place) && Url::of(place) == Url::Local) {
            let path = Path::new(OsStr::from_bytes(place.strip_prefix(b"file://").unwrap_or(place)));
            let path = config::expand(path, &self.bounds.home, root);
            let mut with_ending = path.components().collect::<PathBuf>().into_os_string();
            with_ending.push(".git");
            for path in [path, with_ending.into()] {
                if let Some(file) = self.visit(&path)
                    && let Ok(dirs) = GitDirs::behind(&file, self.resolver)
                {
                    let why = format!("git takes it for a remote, and would push to {}", dirs.own);
                    self.note(&file, Danger::Pointer(why), &targets(&dirs));
                }
            }
        }
    }

    fn hooks_by_path(&mut self, settings: &[Setting], root: &RealPath) {
        let own = config::last(settings, "core", "hookspath");
        let Some(setting) = own.or(self.hook_paths.last()) else { return };
        let folder = self.resolver.resolve(&config::expand(setting.path(), &self.bounds.home, root));
        if let Some(folder) = folder.ok().filter(|folder| own.is_some() || self.bounds.holds(&folder.path)) {
            self.hooks(&folder.path, &Danger::HookSource);
        }
    }

    /// Has each repository below `top` looked at. It follows no link.
    fn walk_tree(&mut self, top: &RealPath) {
        let mut folders = vec![top.clone()];
        while let Some(folder) = folders.pop() {
            for (name, kind) in self.or_note(&folder, self.resolver.host.list(&folder)).unwrap_or_default() {
                if name == ".git" || name == "HEAD" {
                    self.pending.push(folder.clone());
                } else if kind == Kind::Folder {
                    folders.push(folder.child(name));
                }
            }
        }
    }
}
