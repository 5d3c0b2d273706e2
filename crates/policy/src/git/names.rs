//! The names that git needs to write in a git dir. It is an allowlist, so it also holds for files that git does
//! not read yet, and on file systems where one file has many spellings.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A file that steers git, and so is only ever replaced by bytes that have been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Head,
    Ref,
    Index,
    /// `MERGE_RR`, the paths that rerere reads and writes.
    Conflicts,
    Config,
    WorktreeConfig,
    /// A linked worktree's `commondir`.
    CommonDir,
    /// A linked worktree's `gitdir`.
    BackPointer,
    /// A submodule's `.git`, which may be written with what it says already.
    Pointer,
    /// One of a task's. It may be added if it is what its name says, and after that only be marked as in use.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Name {
    /// A folder that has to stay.
    Pillar,
    Folder,
    File,
    /// A file or a folder.
    Either,
    /// A file of the object store, which git moves into place by a hard link.
    Object,
    /// A file that git is about to rename over another.
    Lock,
    Checked(Content),
    /// A folder of refs, or a ref.
    Refs,
    Hook,
    /// It earns reads.
    Alternates,
    Unknown,
}

/// Folders that git and Git LFS fill with names of their own choosing.
const FREE_FOLDERS: [&[u8]; 9] = [
    b"NOTES_MERGE_WORKTREE",
    b"lfs",
    b"logs",
    b"lost-found",
    b"rebase-apply",
    b"rebase-merge",
    b"reftable",
    b"rr-cache",
    b"sequencer",
];
const SHARED: [&[u8]; 14] = [
    b"branches",
    b"config",
    b"description",
    b"gc",
    b"hooks",
    b"info",
    b"lfs",
    b"logs",
    b"lost-found",
    b"objects",
    b"packed-refs",
    b"refs",
    b"rr-cache",
    b"shallow",
];

/// `names` lead from a git dir to a file that lies in none of its worktrees' or submodules' git dirs.
pub(super) fn classify(names: &[&[u8]]) -> Name {
    let Some((last, above)) = names.split_last() else { return Name::Unknown };
    if let Some(stem) = last.strip_suffix(b".lock") {
        return match classify(&[above, &[stem]].concat()) {
            Name::Pillar | Name::Folder | Name::Unknown => Name::Unknown,
            control @ (Name::Hook | Name::Alternates) => control,
            _ => Name::Lock,
        };
    }
    match names {
        [b"objects" | b"refs" | b"hooks"] => Name::Pillar,
        [b"info" | b"branches" | b"modules" | b"worktrees"] => Name::Folder,
        [folder] if FREE_FOLDERS.contains(folder) => Name::Folder,
        [file] => top_file(file),
        [b"hooks", ..] => Name::Hook,
        [b"objects", inner @ ..] => object(inner),
        [b"refs", ..] => Name::Refs,
        [b"info", b"exclude" | b"sparse-checkout" | b"lefthook.checksum"] => Name::File,
        [b"info", file] if file.starts_with(b"refs") || is_editors_file(file) => Name::File,
        [folder, ..] if FREE_FOLDERS.contains(folder) => Name::Either,
        _ => Name::Unknown,
    }
}

fn top_file(name: &[u8]) -> Name {
    match name {
        b"HEAD" => Name::Checked(Content::Head),
        b"config" => Name::Checked(Content::Config),
        b"config.worktree" => Name::Checked(Content::WorktreeConfig),
        b"commondir" => Name::Checked(Content::CommonDir),
        b"gitdir" => Name::Checked(Content::BackPointer),
        b"index" => Name::Checked(Content::Index),
        b"MERGE_RR" => Name::Checked(Content::Conflicts),
        _ if starts(name, &["sharedindex."]) => Name::Checked(Content::Index),
        b"packed-refs.new" => Name::Lock,
        _ if starts(name, &["index.stash.", "index.gitapply.", "next-index-", "sharedindex_"]) => Name::Lock,
        // Git appends to these two, and never follows them as symbolic refs.
        b"FETCH_HEAD" | b"MERGE_HEAD" => Name::File,
        b"AUTO_MERGE" | b"MERGE_AUTOSTASH" | b"BISECT_EXPECTED_REV" | b"BISECT_START" => {
            Name::Checked(Content::Ref)
        }
        _ if is_capitals(name) && (name.ends_with(b"_HEAD") || starts(name, &["NOTES_MERGE_"])) => {
            Name::Checked(Content::Ref)
        }
        b"description" | b"gc.log" | b"gc.pid" | b"locked" | b"packed-refs" | b"shallow" => Name::File,
        b"ADD_EDIT.patch" | b"addp-hunk-edit.diff" | b"rebased-patches" => Name::File,
        // Two tools that fail without them: lint-staged and opencode.
        b"lint-staged_unstaged.patch" | b"opencode" => Name::File,
        _ if is_capitals(name) || is_link_probe(name) || is_editors_file(name) => Name::File,
        _ if starts(name, &["shallow_", "fast_import_crash_"]) => Name::File,
        // Indexes that GitPython and scripts keep for a moment.
        _ if is_scratch(name, "tmp") || is_scratch(name, "index") => Name::File,
        _ => Name::Unknown,
    }
}

fn object(names: &[&[u8]]) -> Name {
    let is_hex = |name: &[u8]| name.iter().all(u8::is_ascii_hexdigit);
    match names {
        [b"pack" | b"info"] | [b"pack", b"multi-pack-index.d"] | [b"info", b"commit-graphs"] => Name::Folder,
        [folder] if folder.len() == 2 && is_hex(folder) => Name::Folder,
        [folder, file]
            if folder.len() == 2 && is_hex(folder) && (is_hex(file) || starts(file, &["tmp_"])) =>
        {
            Name::Object
        }
        [b"pack", _] | [b"pack", b"multi-pack-index.d", _] | [b"info", b"commit-graphs", _] => Name::Object,
        [b"info", file] if starts(file, &["packs", "commit-graph", "tmp_graph_"]) => Name::File,
        [b"info", b"alternates" | b"http-alternates"] => Name::Alternates,
        [quarantine] if is_quarantine(quarantine) => Name::Folder,
        [quarantine, inner @ ..] if is_quarantine(quarantine) => object(inner),
        [b"maintenance" | b"schedule" | b"loose-object-idx"] => Name::File,
        [file] if starts(file, &["tmp_", "bulk_fsync_", "bitmap-ref-tips"]) || is_scratch(file, "obj") => {
            Name::Object
        }
        _ => Name::Unknown,
    }
}

/// A folder in `objects` where git keeps new objects until all of them are written.
pub(super) fn is_quarantine(name: &[u8]) -> bool {
    name.starts_with(b"tmp_objdir-")
}

fn starts(name: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// The name as a file system that ignores case sees it. Upper case first, since it may take `ſ` for `s`.
pub(super) fn folded(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_uppercase().to_lowercase()
}

/// Such as `COMMIT_EDITMSG`. No name that steers git has an underscore, in any letter case.
fn is_capitals(name: &[u8]) -> bool {
    name.contains(&b'_') && name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_')
}

pub(super) fn is_scratch(name: &[u8], prefix: &str) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    name.strip_prefix(prefix.as_bytes()).is_some_and(|rest| rest.len() >= 4 && rest.iter().all(is_plain))
}

fn is_random(name: &[u8], prefix: &[u8]) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| rest.len() == 6 && rest.iter().all(u8::is_ascii_alphanumeric))
}

/// `git init` makes a link of this name to learn whether it can, and sets `core.symlinks` by the result.
pub(super) fn is_link_probe(name: &[u8]) -> bool {
    is_random(name, b"t")
}

/// What vim, emacs, nano and `sed -i` put beside a commit message.
fn is_editors_file(name: &[u8]) -> bool {
    let wraps = |start: &str, end: &str| name.starts_with(start.as_bytes()) && name.ends_with(end.as_bytes());
    let pairs =
        [(".", ".swp"), (".", ".swo"), (".", ".swx"), (".", ".swpx"), ("", "~"), ("", ".bak"), ("#", "#")];
    name == b"4913" || is_random(name, b"sed") || pairs.iter().any(|(start, end)| wraps(start, end))
}

/// Whether git itself has any use for `path`, which starts from a git dir.
pub(crate) fn is_gits(path: &Path) -> bool {
    path.iter()
        .next()
        .is_none_or(|first| first == "remotes" || classify(&[first.as_bytes()]) != Name::Unknown)
}

/// Whether all of a repository's worktrees share the file, by the rules of `gitrepository-layout(5)`.
pub(super) fn is_shared(names: &[&[u8]]) -> bool {
    match names {
        [b"logs", file] if file.starts_with(b"HEAD") => false,
        [b"refs", folder, ..] | [b"logs", b"refs", folder, ..] => {
            !matches!(*folder, b"bisect" | b"rewritten" | b"worktree")
        }
        [b"info", file] => !file.starts_with(b"sparse-checkout"),
        [file] if file.starts_with(b"config.worktree") => false,
        // The main worktree's refs lie in the shared tables, so they cannot be told apart.
        [b"worktrees" | b"reftable" | b"opencode", ..] => true,
        [first, ..] => {
            let stem = first.split(|byte| b"._".contains(byte)).next().unwrap_or(first);
            SHARED.contains(&stem) || first.starts_with(b"fast_import_crash_")
        }
        [] => false,
    }
}

/// Whether the name would let a folder of free names pass for a git dir, whose `config` nothing has checked.
/// Any folder below `modules` is some submodule's git dir, since `.gitmodules` chooses the names.
pub(super) fn completes_git_dir(names: &[&[u8]], is_folder: bool) -> bool {
    let [first, .., last] = names else { return false };
    let last = folded(last);
    last == "commondir" || if *first == b"lfs" { last == "head" } else { is_folder && last == "objects" }
}

/// Whether a file that outlives its writer would block git, or only waste space.
pub fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().map_or(&b""[..], OsStrExt::as_bytes);
    let is_half_written = starts(name, &["tmp_obj_", "tmp_pack_", "tmp_idx_", "tmp_rev_"]);
    name == b"gc.pid" || (is_half_written && path.iter().any(|folder| folder == "objects"))
}
