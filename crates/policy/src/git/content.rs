//! What the small files that steer git may hold.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use super::Content;
use super::index::is_ordinary_name;
use super::layout::{holder_of_admin_dir, pointer_text};
use crate::RealPath;

pub(super) const LEADS_ELSEWHERE: &str = "it sends git to another repository's hooks and config";

/// What is wrong with `text`, for the kinds of file in `git_dir` that can be judged by their bytes alone.
pub(super) fn fault(kind: Content, text: &[u8], git_dir: &RealPath) -> Option<&'static str> {
    match kind {
        Content::Head if !is_head(text) => Some("it names neither a branch nor a commit"),
        Content::Ref if !is_ref(text) => Some("it names something other than a ref or a commit"),
        Content::Conflicts if !is_conflict_list(text) => {
            Some("it has rerere read and write a file outside the work tree")
        }
        Content::CommonDir if !names_holder(text, git_dir) => Some(LEADS_ELSEWHERE),
        _ => None,
    }
}

/// Git spells it `../..`, and libgit2 in full.
fn names_holder(text: &[u8], admin_dir: &RealPath) -> bool {
    let paths = pointer_text(text).ok().zip(holder_of_admin_dir(admin_dir));
    paths.is_some_and(|(named, holder)| named == Path::new("../..") || *named == *holder)
}

pub(super) fn symbolic_target(text: &[u8]) -> Option<&[u8]> {
    text.strip_prefix(b"ref:").map(<[u8]>::trim_ascii)
}

/// Git joins a ref's name to the git dir and writes there, and does not always check the name first.
pub(super) fn is_ref_name(name: &[u8]) -> bool {
    name.starts_with(b"refs/")
        && name.split(|byte| *byte == b'/').all(is_ordinary_name)
        && name.iter().all(|byte| *byte > b' ')
}

/// With any other `HEAD`, git passes the git dir over, and may take the work tree for a bare repository.
pub(crate) fn is_head(text: &[u8]) -> bool {
    let line = text.trim_ascii_end();
    // Git reads only the start of the file to decide, and skips fewer kinds of space than Rust does.
    match line.strip_prefix(b"ref: ").or_else(|| line.strip_prefix(b"ref:")) {
        Some(name) => is_ref_name(name),
        None => is_object_name(line),
    }
}

pub(super) fn is_object_name(text: &[u8]) -> bool {
    [40, 64].contains(&text.len()) && text.iter().all(u8::is_ascii_hexdigit)
}

/// Git updates a symbolic ref by writing the file that it names, even if that is `commondir`. And it hands
/// `BISECT_START` to `git checkout`, which would take it for an option.
fn is_ref(text: &[u8]) -> bool {
    !text.trim_ascii_start().starts_with(b"-") && symbolic_target(text).is_none_or(is_ref_name)
}

/// Rerere reads and rewrites each path of `MERGE_RR`, wherever it leads.
fn is_conflict_list(text: &[u8]) -> bool {
    text.split(|byte| *byte == 0).filter(|record| !record.is_empty()).all(|record| {
        let mut fields = record.splitn(2, |byte| *byte == b'\t');
        let is_id = |id: &[u8]| id.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'.');
        fields.next().is_some_and(is_id) && fields.next().is_some_and(is_in_work_tree)
    })
}

/// Whether `path`, from a work tree's root, stays in the tree and out of its git dir.
pub(crate) fn is_in_work_tree(path: &[u8]) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    !path.is_empty() && Path::new(std::ffi::OsStr::from_bytes(path)).components().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_is_a_branch_or_a_commit() {
        for good in
            ["ref: refs/heads/main\n", "ref: refs/heads/.invalid\r\n", &"a".repeat(40), &"0".repeat(64)]
        {
            assert!(is_head(good.as_bytes()), "{good}");
        }
        let padded = format!("ref:{}refs/heads/main", " ".repeat(300));
        for bad in ["", "\n", "ref: commondir", "ref: refs/", "\u{feff}ref: refs/heads/a", "abc", &padded] {
            assert!(!is_head(bad.as_bytes()), "{bad}");
        }
    }

    #[test]
    fn a_symbolic_ref_stays_among_the_refs() {
        assert!(is_ref(b"ref: refs/remotes/origin/main\n") && is_ref(b"0123\n") && is_ref(b""));
        assert!(!is_ref(b"ref: commondir\n") && !is_ref(b"ref:\n\tobjects/info/alternates"));
        for target in ["refs/../commondir", "refs/heads/../../../../.bashrc", "refs/a\n/../../x", "refs//a"] {
            let text = format!("ref: {target}\n");
            assert!(!is_ref(text.as_bytes()) && !is_head(text.as_bytes()), "{target}");
        }
    }

    #[test]
    fn conflicts_stay_in_the_work_tree() {
        assert!(is_conflict_list(b"") && is_conflict_list(b"ab\tsrc/a\0cd.1\tb\tc\0"));
        for bad in ["ab\t/etc/x\0", "ab\ta/../../x\0", "ab\t.Git/config\0", "ab.-1\ta\0", "ab\0"] {
            assert!(!is_conflict_list(bad.as_bytes()), "{bad}");
        }
    }
}
