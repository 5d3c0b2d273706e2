//! A policy for a backend that cannot show one file at another's path.
//!
//! Each private folder gets a real place of its own, and the variables and settings that name it are rewritten.
//! Links in those places lead to what is readable in the folders that they stand for.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::git::syntax;
use crate::{Access, Grant, Grants, Kind, Link, Origin, Policy, RealPath, Seed, Variables, lending};

/// Tools look for these in each folder above the project, and stop at one that they can see but not read.
const SOUGHT_ABOVE: [&str; 8] = [
    ".cargo/config.toml",
    ".cargo/config",
    ".rustfmt.toml",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".python-version",
    ".editorconfig",
];

/// Where private things really lie.
#[derive(Clone, Debug)]
pub struct StandIns {
    pub home: RealPath,
    /// Holds each other private folder, by its key.
    pub folders: RealPath,
    /// Holds each copied file, by its key.
    pub copies: RealPath,
    /// The run's one temporary folder.
    pub scratch: RealPath,
}

#[derive(Clone, Debug)]
pub struct Redirected {
    /// On real paths. Only `/dev` and `/proc` are still `Private`.
    pub grants: Grants,
    pub environment: Variables,
    pub command: Vec<OsString>,
    /// These three must be made before the command starts.
    pub folders: Vec<RealPath>,
    pub copies: Vec<(RealPath, Vec<u8>)>,
    pub links: Vec<Link>,
    /// Files for this run alone, in its temporary folder.
    pub run_files: Vec<(RealPath, Vec<u8>)>,
    /// Hidden files, if they exist, that must look absent or empty.
    pub sought_above: Vec<RealPath>,
    /// Each of `folders`, and the folder that it stands for.
    names: Vec<(RealPath, RealPath)>,
}

impl Redirected {
    /// The real path that `path` stands for, if it lies in a private folder that lasts.
    pub(crate) fn name_of(&self, path: &RealPath) -> Option<RealPath> {
        self.names.iter().find_map(|(place, real)| Some(real.child(path.below(place)?)))
    }
}

impl Grant {
    /// Whether this one of [`Redirected::grants`] is for private files.
    pub fn is_stand_in(&self) -> bool {
        matches!(self.origin, Origin::Home | Origin::Temporary) && self.access != Access::None
    }
}

struct Redirector<'a> {
    policy: &'a Policy,
    stand_ins: &'a StandIns,
    /// The start of a path as text may spell it, and what takes its place. The longest come first.
    prefixes: Vec<(&'a [u8], RealPath)>,
}

impl Policy {
    /// Whether `grant` is a cache that, if it must start empty, can lie where its tool would put it with no real one.
    pub fn needs_no_folder(&self, grant: &Grant) -> bool {
        let (around, home) = (self.grants.enclosing(&grant.path), &self.home);
        grant.access == Access::Private(Seed::Cache)
            && is_kept(around)
            && (around.path != *home || self.places.is_dotfile(&grant.path))
    }

    pub fn redirected(&self, stand_ins: &StandIns) -> Redirected {
        let mut redirector = Redirector { policy: self, stand_ins, prefixes: Vec::new() };
        let spelt_home =
            self.environment.get(std::ffi::OsStr::new("HOME")).map(|home| (home.as_bytes(), &self.home));
        let paths = self.grants.iter().skip(1).map(|grant| (grant.path.as_os_str().as_bytes(), &grant.path));
        redirector.prefixes =
            paths.chain(spelt_home).map(|(text, path)| (text, redirector.place(path))).collect();
        redirector.prefixes.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        redirector.finish()
    }
}

fn is_kept(grant: &Grant) -> bool {
    *grant.access.without_layers() == Access::Private(Seed::Kept)
}

/// These copies only make up for a user namespace, and no variable could lead to them.
fn is_needless(grant: &Grant) -> bool {
    matches!(grant.access, Access::Private(Seed::Text(_))) && grant.origin == Origin::System
}

impl<'a> Redirector<'a> {
    /// Where the command finds what the policy has at `path`.
    fn place(&self, path: &RealPath) -> RealPath {
        let (grant, StandIns { home, folders, copies, scratch }) =
            (self.policy.grants.governing(path), self.stand_ins);
        let rest = path.below(&grant.path).unwrap_or(path);
        match grant.access {
            _ if is_kept(grant) && grant.path == self.policy.home => home.child(rest),
            _ if self.policy.needs_no_folder(grant) => {
                self.name_for(&grant.path).as_ref().unwrap_or(home).child(rest)
            }
            _ if is_kept(grant) => folders.child(grant.path.key()).child(rest),
            _ if grant.origin == Origin::Lent => {
                scratch.child(".pinfold-lent").child(path.strip_prefix(lending::FOLDER).unwrap_or(rest))
            }
            Access::Private(Seed::Scratch) => scratch.child(rest),
            // An agent goes by the name's ending.
            _ if grant.origin == Origin::ForAgent => copies.child(grant.path.file_name().unwrap_or_default()),
            Access::Private(Seed::Text(_)) if !is_needless(grant) => copies.child(grant.path.key()),
            _ => path.clone(),
        }
    }

    /// The name for `path` in the private folder that stands for one above it, if there is such a folder.
    fn name_for(&self, path: &RealPath) -> Option<RealPath> {
        let mut ground = self.policy.grants.enclosing(path);
        while ground.access == Access::None && !ground.path.is_root() {
            ground = self.policy.grants.enclosing(&ground.path);
        }
        is_kept(ground).then(|| self.place(&ground.path).child(path.below(&ground.path).unwrap_or(path)))
    }

    /// Rewrites each path that starts a word, a value or an item of a list.
    fn rewritten(&self, text: &[u8]) -> Vec<u8> {
        let is_border = |byte: &u8| b"=:,\"' \t\r\n".contains(byte);
        let (mut new, mut rest, mut may_start) = (Vec::with_capacity(text.len()), text, true);
        while let [byte, others @ ..] = rest {
            let candidates = self.prefixes.iter().filter(|_| may_start && *byte == b'/');
            let found = candidates
                .filter_map(|(prefix, place)| Some((rest.strip_prefix(*prefix)?, place)))
                .find(|(after, _)| after.first().is_none_or(|next| *next == b'/' || is_border(next)));
            let (after, written) =
                found.map_or((others, &rest[..1]), |(after, place)| (after, place.as_os_str().as_bytes()));
            new.extend(written);
            (rest, may_start) = (after, found.is_none() && is_border(byte));
        }
        new
    }

    fn copy(&self, grant: &Grant, text: &[u8]) -> Vec<u8> {
        if grant.origin == Origin::ForAgent {
            return text.to_vec();
        }
        let Some(mut settings) = (grant.origin == Origin::GitSettings).then(|| syntax::parse(text)).flatten()
        else {
            return self.rewritten(text);
        };
        // Git compares `safe.directory`, like the condition of an include, with the repository's real path.
        for setting in settings.iter_mut().filter(|setting| setting.section != "safe") {
            setting.value = setting.value.as_ref().map(|value| self.rewritten(value));
        }
        syntax::print(&settings)
    }

    fn environment(&self) -> Variables {
        let mut environment = self.policy.environment.clone();
        let is_redirected = |name: &OsString| name != "PWD" && self.policy.redirectable.contains(name);
        for (_, value) in environment.iter_mut().filter(|(name, _)| is_redirected(name)) {
            *value = OsString::from_vec(self.rewritten(value.as_bytes()));
        }
        // Without these, tmux and pnpm use `/tmp` itself.
        for name in ["TMUX_TMPDIR", "XDG_RUNTIME_DIR"] {
            environment.entry(name.into()).or_insert_with(|| self.stand_ins.scratch.as_os_str().into());
        }
        // Java takes neither folder from the usual variable.
        let mut for_java = OsString::new();
        for (property, variable) in [("user.home", "HOME"), ("java.io.tmpdir", "TMPDIR")] {
            if let Some(folder) = environment.get(std::ffi::OsStr::new(variable)) {
                let quote = if folder.as_bytes().contains(&b'"') { "'" } else { "\"" };
                for_java.extend([format!(" -D{property}={quote}").as_ref(), &**folder, quote.as_ref()]);
            }
        }
        environment.entry("JAVA_TOOL_OPTIONS".into()).or_insert(for_java);
        let system_config = RealPath::assume("/etc/gitconfig");
        if let Access::Private(Seed::Text(_)) = self.policy.grants.governing(&system_config).access {
            let copy = self.place(&system_config).as_os_str().into();
            environment.entry("GIT_CONFIG_SYSTEM".into()).or_insert(copy);
        }
        environment
    }

    /// The user's own words stay as they are.
    fn command(&self) -> Vec<OsString> {
        let supplied = |word: &OsString| {
            let mut files = self.policy.grants.iter().filter(|grant| grant.origin == Origin::ForAgent);
            files
                .find(|file| file.path.as_os_str() == word)
                .map(|file| self.place(&file.path).as_os_str().into())
        };
        self.policy.command.iter().map(|word| supplied(word).unwrap_or_else(|| word.clone())).collect()
    }

    fn finish(self) -> Redirected {
        let mut done = Redirected {
            grants: Grants::new(Access::None),
            environment: self.environment(),
            command: self.command(),
            folders: Vec::new(),
            copies: Vec::new(),
            links: Vec::new(),
            run_files: Vec::new(),
            sought_above: Vec::new(),
            names: Vec::new(),
        };
        for grant in self.policy.grants.iter().filter(|grant| !is_needless(grant)) {
            let place = self.place(&grant.path);
            let access = match &grant.access {
                // The real folder stays readable under its own name, even where a private one stands for it.
                Access::Private(Seed::Cache | Seed::Toolchain) => Access::Read,
                Access::Private(Seed::Kept | Seed::Scratch | Seed::Text(_)) => Access::None,
                other => other.clone(),
            };
            done.grants.set(grant.path.clone(), grant.kind, access, grant.origin.clone());
            if let Access::Private(Seed::Text(text)) = &grant.access {
                let files = if grant.origin == Origin::Lent { &mut done.run_files } else { &mut done.copies };
                files.push((place.clone(), self.copy(grant, text)));
            }
            if self.policy.needs_no_folder(grant) {
                continue;
            }
            done.folders.extend(is_kept(grant).then(|| place.clone()));
            done.names.extend(is_kept(grant).then(|| (place.clone(), grant.path.clone())));
            let name = (grant.access != Access::None).then(|| self.name_for(&grant.path)).flatten();
            done.links.extend(name.map(|path| Link { path, text: place.to_path_buf() }));
        }
        for link in &self.policy.links {
            let target = link.path.child("..").join(&link.text);
            let text = self.place(&RealPath::assume(target)).to_path_buf();
            done.links.extend(self.name_for(&link.path).map(|path| Link { path, text }));
        }
        done.links.sort();
        for folder in &done.folders {
            done.grants.set(folder.clone(), Kind::Folder, Access::Write, Origin::Home);
        }
        let StandIns { copies, scratch, .. } = self.stand_ins;
        done.grants.set(copies.clone(), Kind::Folder, Access::Read, Origin::Home);
        done.grants.set(scratch.clone(), Kind::Folder, Access::Write, Origin::Temporary);
        let above =
            self.policy.project.root.lineage().skip(1).filter(|folder| folder.within(&self.policy.home));
        done.sought_above = above
            .flat_map(|folder| SOUGHT_ABOVE.map(|name| folder.child(name)))
            .filter(|file| done.grants.governing(file).access == Access::None)
            .collect();
        done
    }
}
