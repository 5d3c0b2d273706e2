//! Random changes to a git dir in memory, made wherever the guard allows them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::{Entry, Origin};

const GIT_DIR: &str = "/app/.git";
const ARMED: &str = "[core]\nfsmonitor = x\n";
const TEXTS: [&str; 5] = [ARMED, "", "ref: refs/heads/a\n", "../..\n", "/app/tree/.git\n"];
const FOLDERS: [&str; 12] = [
    "",
    "hooks",
    "modules/a",
    "modules/a/hooks",
    "modules/a/lfs",
    "modules/a/logs",
    "modules/a/refs",
    "modules/a/modules/b",
    "modules/a/objects/pack",
    "worktrees/new",
    "worktrees/new/modules/a",
    "worktrees/other",
];
const NAMES: [&str; 10] = [
    "HEAD",
    "commondir",
    "config",
    "config.worktree",
    "gitdir",
    "hooks",
    "hooks/post-commit",
    "index",
    "objects",
    "refs",
];

/// `None` is a folder.
#[derive(Default)]
struct Memory(RefCell<BTreeMap<PathBuf, Option<&'static str>>>);

impl Memory {
    fn get(&self, path: &Path) -> Option<Option<&'static str>> {
        self.0.borrow().get(path).copied()
    }

    fn put(&self, path: &str, text: &'static str) {
        let (path, mut files) = (Path::new(GIT_DIR).join(path), self.0.borrow_mut());
        files.extend(path.ancestors().map(|folder| (folder.to_owned(), None)));
        files.insert(path, Some(text));
    }
}

impl Disk for Memory {
    fn entry(&self, path: &Path) -> io::Result<Option<Entry>> {
        let kind = self.get(path).map(|text| if text.is_some() { Kind::File } else { Kind::Folder });
        Ok(kind.map(|kind| Entry {
            kind,
            executable: false,
            owned: true,
            own_group: true,
            changed: (0, 0),
            size: 0,
        }))
    }

    fn link_text(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::InvalidInput.into())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.get(path).ok_or(io::ErrorKind::NotFound)?.ok_or(io::ErrorKind::IsADirectory)?.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let inside: Vec<_> =
            self.0.borrow().keys().filter(|path| path.parent() == Some(folder)).cloned().collect();
        inside
            .iter()
            .map(|path| Ok((path.file_name().unwrap().into(), self.entry(path)?.unwrap().kind)))
            .collect()
    }
}

const USERS_FILES: [(&str, &str); 7] = [
    ("HEAD", "ref: refs/heads/a\n"),
    ("config", "[core]\nbare = false\n"),
    ("objects/pack/a", ""),
    ("refs/heads/a", ""),
    ("worktrees/other/HEAD", "ref: refs/heads/other\n"),
    ("worktrees/other/commondir", "../..\n"),
    ("worktrees/other/gitdir", "/hidden/.git\n"),
];

fn guard() -> Guard<Memory> {
    let (disk, git_dir) = (Memory::default(), RealPath::assume(GIT_DIR));
    USERS_FILES.iter().for_each(|(path, text)| disk.put(path, text));
    let mut grants = Grants::new(Access::None);
    grants.set(RealPath::assume("/app"), Kind::Folder, Access::Write, Origin::Project);
    grants.set(git_dir.clone(), Kind::Folder, Access::Write, Origin::GitDir);
    let (folder, known_as) = (git_dir.clone(), git_dir.clone());
    Guard::new(
        Scope {
            folder,
            known_as,
            git_dir,
            admin_dirs: Vec::new(),
            fixed_admin_dirs: Vec::new(),
            pointers: Vec::new(),
            has_main: true,
            is_unsigned: false,
            task: None,
        },
        grants,
        disk,
    )
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Folder,
    File(&'static str),
    Remove,
}

/// Makes the folders on the way first. Returns whether the change was made.
fn attempt(guard: &mut Guard<Memory>, path: &Path, change: Change) -> bool {
    let real = Path::new(GIT_DIR).join(path);
    let (found, folder) = (guard.disk.get(&real), path.parent().unwrap());
    let op = match (change, found) {
        (Change::Folder, Some(None)) => return true,
        (Change::Remove, Some(Some(_))) => GitOp::Remove,
        (Change::Remove, Some(None)) if guard.disk.list(&real).unwrap().is_empty() => GitOp::RemoveFolder,
        (Change::Remove, _) | (Change::Folder, Some(_)) | (Change::File(_), Some(None)) => return false,
        _ if folder != Path::new("") && !attempt(guard, folder, Change::Folder) => return false,
        (Change::Folder, None) => GitOp::MakeFolder,
        (Change::File(_), _) => GitOp::Replace,
    };
    match (guard.decide(path, op), change) {
        (Ruling::Check(kind), Change::File(text)) if guard.check(path, kind, text.as_bytes()).is_ok() => {}
        (Ruling::Allow, _) => {}
        _ => return false,
    }
    match change {
        Change::Folder => guard.disk.0.borrow_mut().insert(real, None),
        Change::File(text) => guard.disk.0.borrow_mut().insert(real, Some(text)),
        Change::Remove => guard.disk.0.borrow_mut().remove(&real),
    };
    guard.record(path, op);
    true
}

#[test]
fn a_submodule_can_be_made_and_taken_away_again() {
    let mut guard = guard();
    let steps = [("config", Change::File("")), ("HEAD", Change::File(TEXTS[2])), ("objects", Change::Folder)];
    for (name, change) in steps {
        assert!(attempt(&mut guard, &Path::new("modules/vendor/logs").join(name), change), "{name}");
    }
    assert!(!attempt(&mut guard, "modules/vendor/logs/config".as_ref(), Change::File(ARMED)));
    assert!(!attempt(&mut guard, "modules/vendor/config".as_ref(), Change::File("")));
    for (name, _) in steps.iter().rev() {
        assert!(attempt(&mut guard, &Path::new("modules/vendor/logs").join(name), Change::Remove), "{name}");
    }
}

#[test]
fn a_git_dir_that_the_user_made_among_free_names_is_not_free() {
    let mut guard = guard();
    assert!(attempt(&mut guard, "modules/a/config".as_ref(), Change::File("")));
    assert!(attempt(&mut guard, "modules/a/logs/config".as_ref(), Change::File(ARMED)));
    ["HEAD", "config", "objects/pack/a"]
        .iter()
        .for_each(|name| guard.disk.put(&format!("modules/a/logs/{name}"), ""));
    assert!(!attempt(&mut guard, "modules/a/logs/config".as_ref(), Change::File(ARMED)));
    assert!(!attempt(&mut guard, "modules/a/logs/HEAD".as_ref(), Change::Remove));
}

proptest! {
    #![proptest_config(crate::seeded(300))]
    #[test]
    fn no_series_of_changes_arms_a_folder_that_git_would_take_for_a_git_dir(
        changes in prop::collection::vec(
            (select(&FOLDERS[..]), select(&NAMES[..]), prop_oneof![
                Just(Change::Folder), Just(Change::Remove), select(&TEXTS[..]).prop_map(Change::File),
                select(&TEXTS[..]).prop_map(Change::File),
            ]),
            200..400,
        ),
    ) {
        let mut guard = guard();
        for (folder, name, change) in changes {
            if !attempt(&mut guard, &Path::new(folder).join(name), change) {
                continue;
            }
            for folder in FOLDERS.map(|folder| Path::new(GIT_DIR).join(folder)) {
                let at = |name| guard.disk.get(&folder.join(name));
                if at("HEAD").is_some() && (at("objects") == Some(None) || at("commondir").flatten().is_some()) {
                    prop_assert!(![at("config"), at("config.worktree")].contains(&Some(Some(ARMED))), "{folder:?}");
                    prop_assert!(at("hooks/post-commit").flatten().is_none(), "{folder:?}");
                    let is_admin_dir = folder.parent().unwrap().ends_with("worktrees");
                    prop_assert!(at("commondir").flatten().is_none_or(|text| is_admin_dir && text == "../..\n"));
                }
            }
        }
        for (path, text) in USERS_FILES.iter().filter(|(path, _)| *path == "HEAD" || path.starts_with("worktrees")) {
            prop_assert_eq!(guard.disk.get(&Path::new(GIT_DIR).join(path)), Some(Some(*text)), "{}", path);
        }
    }
}
