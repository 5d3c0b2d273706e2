//! What in one git dir would make git run a program.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{Surveyor, time_of_change, unreadable};
use crate::git::config::{self, File};
use crate::git::config_change::{doubt, remotes};
use crate::git::hook_sources::is_hook_name;
use crate::git::keys::{Url, Value, harmless_value, names_program};
use crate::git::names::{self, Content, Name};
use crate::git::syntax::{self, Setting};
use crate::git::{Danger, Hazard, Mark, content, rebase};
use crate::secrets::{is_secret_name, without_url_logins};
use crate::{Disk, Kind, RealPath};

/// What a stopped rebase, `am` or cherry-pick in `git_dir` would run when it continues.
pub fn orders_in(git_dir: &RealPath, host: &dyn Disk) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for file in rebase::FILES {
        let path = git_dir.child(file);
        match host.read(&path) {
            Ok(text) => {
                hazards.extend(rebase::orders(file, &text).into_iter().map(|order| {
                    Hazard::new(path.clone(), Danger::Order { file, text: order.clone() }, &order)
                }))
            }
            Err(error) => hazards.extend(unreadable(host, &path, &error)),
        }
    }
    hazards
}

impl Surveyor<'_> {
    pub(super) fn git_dir(&mut self, git_dir: &RealPath) {
        if let Some(filtered) = self.bounds.filter_of(git_dir).filter(|_| !self.is_imitation(git_dir)) {
            if self.seen_git_dirs.insert(filtered.clone()) {
                self.survey.reached.push(Mark::of(filtered, &[]));
                self.work_tree_paths(filtered);
            }
            return;
        }
        let mut pending = vec![git_dir.clone()];
        while let Some(git_dir) = pending.pop() {
            if (self.is_audit || self.bounds.holds(&git_dir)) && self.seen_git_dirs.insert(git_dir.clone()) {
                self.one_git_dir(&git_dir, &mut pending);
            }
        }
    }

    /// Adds the git dirs of its worktrees and submodules to `inner`.
    fn one_git_dir(&mut self, git_dir: &RealPath, inner: &mut Vec<RealPath>) {
        let host = self.resolver.host;
        let is_covered = self.bounds.covered.iter().any(|covered| git_dir.within(covered));
        let Some(entries) = self.or_note(git_dir, host.list(git_dir)) else { return };
        for file in config::with_includes(host, config::repository_files(git_dir, git_dir), &self.bounds.home)
        {
            self.config_file(&file, is_covered);
        }
        if let Ok(folder) = self.resolver.resolve(&git_dir.child("hooks")) {
            self.hooks(
                &folder.path,
                if folder.links.is_empty() { &Danger::Hook } else { &Danger::HookSource },
            );
        }
        let head = git_dir.child("HEAD");
        let is_needed = git_dir.ends_with(".git") || entries.iter().any(|(name, _)| name == "HEAD");
        if is_needed && !self.has_head(git_dir) {
            self.note(&head, Danger::Head, b"");
        }
        if entries.iter().any(|(name, _)| name.as_bytes().starts_with(b"rebase-") || name == "sequencer") {
            self.survey.hazards.extend(orders_in(git_dir, host));
        }

        let mut pending: Vec<_> =
            entries.into_iter().map(|(name, kind)| (git_dir.child(name), kind)).collect();
        while let Some((path, kind)) = pending.pop() {
            let names: Vec<_> = path.below(git_dir).into_iter().flatten().map(OsStr::as_bytes).collect();
            let is_searched = match (&names[..], kind) {
                ([b"worktrees" | b"modules" | b"remotes" | b"branches", ..], Kind::Link) => {
                    self.link(&path);
                    false
                }
                // Where they are covered, the run's own are reached through their work trees.
                ([b"worktrees" | b"modules", ..], _) if is_covered => false,
                ([b"worktrees", _], Kind::Folder) => {
                    self.back_pointer(&path);
                    inner.push(path.clone());
                    false
                }
                // A later run can finish one that is half made, and git refuses only to go inside a whole one.
                ([b"modules", _, ..], Kind::Folder) if self.holds_control_file(&path) => {
                    inner.push(path.clone());
                    !(self.has_head(&path) && self.looks_whole(&path))
                }
                ([b"modules", _, .., b"hooks"], Kind::Folder) => {
                    self.hooks(&path, &Danger::Hook);
                    true
                }
                ([b"remotes" | b"branches", _], Kind::File) => {
                    let contents = host.read(&path).unwrap_or_default();
                    self.note(
                        &path,
                        Danger::Pointer("it defines a remote in an old format".into()),
                        &contents,
                    );
                    false
                }
                ([b"worktrees" | b"modules" | b"remotes" | b"branches", ..], _) => true,
                // Git never writes through the name of an object, and there are many.
                ([b"objects", _] | [b"lfs", b"objects"], Kind::Folder) if names[1] != b"info" => false,
                ([b"hooks", _], _) => false,
                _ => {
                    self.entry(git_dir, &path, names::classify(&names), kind)
                        && !(is_covered && names.len() > 1)
                }
            };
            if is_searched && kind == Kind::Folder {
                let entries = self.or_note(&path, host.list(&path)).unwrap_or_default();
                pending.extend(entries.into_iter().map(|(name, kind)| (path.child(name), kind)));
            }
        }
    }

    fn has_head(&self, git_dir: &RealPath) -> bool {
        self.resolver.host.read(&git_dir.child("HEAD")).is_ok_and(|text| content::is_head(&text))
    }

    /// Without one, a folder below `modules` is only the first part of a submodule's name.
    fn holds_control_file(&self, folder: &RealPath) -> bool {
        self.resolver.host.list(folder).unwrap_or_default().iter().any(|(name, kind)| {
            *kind != Kind::Folder && matches!(names::classify(&[name.as_bytes()]), Name::Checked(_))
        })
    }

    fn looks_whole(&self, git_dir: &RealPath) -> bool {
        ["objects", "refs"].iter().all(|name| self.resolver.host.list(&git_dir.child(name)).is_ok())
    }

    /// Returns whether git has any use for the name.
    fn entry(&mut self, git_dir: &RealPath, path: &RealPath, name: Name, kind: Kind) -> bool {
        let checked = match (name, kind) {
            // What has such a name in a bare repository may be a work tree's own file.
            (Name::Unknown, _) => return false,
            (_, Kind::Link) => {
                self.link(path);
                return false;
            }
            (Name::Refs, Kind::File) => Content::Ref,
            (
                Name::Checked(checked @ (Content::Ref | Content::Conflicts | Content::CommonDir)),
                Kind::File,
            ) => checked,
            _ => return true,
        };
        let Some(text) = self.or_note(path, self.resolver.host.read(path)) else { return false };
        if let Some(why) = content::fault(checked, &text, git_dir) {
            self.note(path, Danger::Pointer(why.into()), &text);
        }
        false
    }

    fn link(&mut self, path: &RealPath) {
        let text = self.resolver.host.link_text(path).unwrap_or_default();
        self.note(path, Danger::Link, text.as_os_str().as_bytes());
    }

    pub(super) fn hooks(&mut self, folder: &RealPath, danger: &Danger) {
        for (name, kind) in self.or_note(folder, self.resolver.host.list(folder)).unwrap_or_default() {
            // A file system that ignores case finds `pre-commit` under any spelling.
            if !is_hook_name(names::folded(name.as_bytes()).as_ref()) {
                continue;
            }
            let path = folder.child(name);
            if kind == Kind::Link {
                // It is a hook as soon as its target is a program. Changes to that are the work tree's.
                let text = self.resolver.host.link_text(&path).unwrap_or_default();
                self.note(&path, danger.clone(), text.as_os_str().as_bytes());
            } else if let Some(entry) = self.or_note(&path, self.resolver.entry(&path)).flatten()
                && entry.executable
                && kind == Kind::File
            {
                let contents = self.resolver.host.read(&path).unwrap_or_else(|_| time_of_change(entry));
                self.note(&path, danger.clone(), &contents);
            }
        }
    }

    /// In a config that `is_covered`, a change may well be the user's, so only known programs count.
    pub(super) fn config_file(&mut self, file: &File, is_covered: bool) {
        let path = self
            .resolver
            .resolve(&file.path)
            .map_or_else(|_| RealPath::assume(&file.path), |found| found.path);
        let settings = match &file.settings {
            Ok(settings) => settings,
            Err(error) => return self.unreadable(&path, error),
        };
        let remotes = remotes(settings);
        for setting in settings {
            if self.is_audit && holds_login(setting) {
                self.note(&path, Danger::Login(setting.shown_name()), setting.shown_name().as_bytes());
            }
            let kind = harmless_value(setting);
            let names_path = kind == Some(Value::Remote) && Url::of(setting.text()) != Url::Network;
            let is_certain = names_program(setting) || names_path;
            let is_counted = is_certain || !(self.is_audit || is_covered || kind == Some(Value::Layout));
            if let Some(why) =
                doubt(setting, &remotes, true).filter(|_| is_counted && !self.names_own_tree(setting, &path))
            {
                let why = if names_program(setting) { "can make git run a program" } else { why };
                let contents = syntax::print(std::slice::from_ref(setting));
                self.note(&path, Danger::Setting { setting: setting.clone(), why }, &contents);
            }
        }
    }
}

fn holds_login(setting: &Setting) -> bool {
    let has_login = |text: &[u8]| {
        let text = String::from_utf8_lossy(text);
        without_url_logins(&text) != text
    };
    let is_header =
        setting.section == "http" && is_secret_name(&setting.key) && setting.key.ends_with("header");
    is_header || has_login(setting.text()) || setting.subsection.as_deref().is_some_and(has_login)
}
