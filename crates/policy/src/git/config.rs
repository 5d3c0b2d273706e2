//! Reads git's settings from its files, as git does.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::index::HashKind;
use super::syntax::{self, Setting};
pub(crate) use crate::host::expand;
use crate::secrets::without_url_logins;
use crate::text::shown;
use crate::tools::locate;
use crate::{Disk, Facts, RealPath, is_missing};

/// Git's own limit.
pub(crate) const MOST_INCLUDES: usize = 10;
/// Files that include each other many times over would otherwise never end.
const MOST_FILES: usize = 100;

impl Setting {
    pub(crate) fn is(&self, section: &str, key: &str) -> bool {
        self.section == section && self.subsection.is_none() && self.key == key
    }

    pub(crate) fn text(&self) -> &[u8] {
        self.value.as_deref().unwrap_or_default()
    }

    pub(crate) fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self.text()))
    }

    /// `None` if the value is no boolean.
    pub(crate) fn switch(&self) -> Option<bool> {
        match self.value.as_deref().map(<[u8]>::to_ascii_lowercase).as_deref() {
            None | Some(b"true" | b"yes" | b"on" | b"1") => Some(true),
            Some(b"false" | b"no" | b"off" | b"0" | b"") => Some(false),
            _ => None,
        }
    }

    pub(crate) fn is_include(&self) -> bool {
        self.key == "path" && ["include", "includeif"].contains(&self.section.as_str())
    }

    /// The full key, for a message.
    pub(crate) fn shown_name(&self) -> String {
        without_url_logins(&shown(OsStr::from_bytes(&self.name())).to_string()).into_owned()
    }
}

pub(crate) fn parse(text: &[u8]) -> io::Result<Vec<Setting>> {
    syntax::parse(text).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it is not in git's syntax"))
}

/// One file, without what it includes. A missing file is an empty one.
pub(crate) fn read(disk: &dyn Disk, path: &Path) -> io::Result<Vec<Setting>> {
    match disk.read(path) {
        Err(error) if is_missing(&error) => Ok(Vec::new()),
        text => parse(&text?),
    }
}

pub(crate) fn last<'a>(settings: &'a [Setting], section: &str, key: &str) -> Option<&'a Setting> {
    settings.iter().rfind(|setting| setting.is(section, key))
}

pub(crate) fn hash_kind(settings: &[Setting]) -> HashKind {
    match last(settings, "extensions", "objectformat").map(Setting::text) {
        Some(b"sha256") => HashKind::Sha256,
        _ => HashKind::Sha1,
    }
}

pub(crate) struct File {
    /// As git spells it. It may not exist.
    pub path: PathBuf,
    pub settings: io::Result<Vec<Setting>>,
}

/// The files at `paths`, each followed by all that it could include, whatever the condition.
pub(crate) fn with_includes(
    disk: &dyn Disk,
    paths: impl IntoIterator<Item = PathBuf>,
    home: &Path,
) -> Vec<File> {
    let mut pending: Vec<_> = paths.into_iter().map(|path| (path, 0)).collect();
    pending.reverse();
    let mut files = Vec::new();
    while let Some((path, depth)) = pending.pop() {
        if depth > MOST_INCLUDES || files.len() == MOST_FILES {
            files.push(File { path, settings: Err(io::Error::other("too many files include each other")) });
            break;
        }
        let settings = read(disk, &path);
        let includes = settings.iter().flatten().filter(|setting| setting.is_include()).rev();
        let base = path.parent().unwrap_or(&path);
        pending.extend(includes.map(|include| (expand(include.path(), home, base), depth + 1)));
        files.push(File { path, settings });
    }
    files
}

/// The system's and the user's files, weakest first.
pub(crate) fn global_files(facts: &Facts) -> Vec<PathBuf> {
    let by_variable = |name| facts.variable(name).map(PathBuf::from);
    let mut files = vec![by_variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
    match by_variable("GIT_CONFIG_GLOBAL") {
        Some(file) => files.push(file),
        None => files.extend(["$CONFIG/git/config", "~/.gitconfig"].map(|file| locate(file, facts))),
    }
    files
}

/// A repository's own files, weakest first.
pub(crate) fn repository_files(own: &RealPath, common: &RealPath) -> [PathBuf; 2] {
    [common.join("config"), own.join("config.worktree")]
}
