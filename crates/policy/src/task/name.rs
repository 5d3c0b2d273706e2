//! A task's name, which is also its branch's.

use std::ffi::OsStr;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::digest;
use crate::text::{quoted, shown};

/// With what git and pinfold add, it still fits in a file's name.
const MOST_BYTES: usize = 200;
const MOST_FOLDER_BYTES: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

#[derive(Debug, thiserror::Error)]
#[error("{name} is no valid branch name, since it {why}; choose one such as fix-login")]
pub struct BadName {
    name: String,
    why: &'static str,
}

/// The rules of `git check-ref-format --branch`, and those for a name that git would take for something else.
fn fault(name: &str) -> Option<&'static str> {
    let parts = || name.split('/');
    Some(match name {
        "" => "is empty",
        _ if name.len() > MOST_BYTES => "is longer than 200 bytes",
        _ if shown(name).to_string() != name => "holds a control character",
        _ if name.contains([' ', '~', '^', ':', '?', '*', '[', '\\']) => {
            r"holds a space, or one of ~ ^ : ? * [ \"
        }
        _ if name.contains("..") || name.contains("@{") => "holds `..` or `@{`",
        _ if name.starts_with('-') || name.ends_with('.') => "starts with a dash, or ends with a dot",
        _ if parts().any(str::is_empty) => "has a slash at one end, or two together",
        _ if parts().any(|part| part.starts_with('.') || part.ends_with(".lock")) => {
            "has a part that starts with a dot, or ends with .lock"
        }
        _ if ["@", "HEAD", "stash", "FETCH_HEAD", "MERGE_HEAD", "ORIG_HEAD"].contains(&name)
            || ["refs/", "heads/", "remotes/", "tags/"].iter().any(|start| name.starts_with(start)) =>
        {
            "means something else to git"
        }
        _ if name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) => "looks like a commit",
        _ => return None,
    })
}

impl TryFrom<String> for Name {
    type Error = BadName;
    fn try_from(name: String) -> Result<Self, BadName> {
        Self::parse(name.as_ref())
    }
}

impl Name {
    pub fn parse(name: &OsStr) -> Result<Self, BadName> {
        let refuse = |why| BadName { name: quoted(name).to_string(), why };
        let name = name.to_str().ok_or_else(|| refuse("is not UTF-8"))?;
        fault(name).map_or_else(|| Ok(Self(name.into())), |why| Err(refuse(why)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_ref_name(&self) -> String {
        format!("refs/heads/{}", self.0)
    }

    /// The name of its worktree's folder.
    pub fn folder(&self) -> String {
        let plain = plain_name(&self.0);
        if plain == self.0 { plain } else { format!("{plain}-{}", &digest(self.0.as_bytes())[..8]) }
    }
}

/// Build scripts trip over a path with anything else in it.
pub(super) fn plain_name(text: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "_-".contains(c) { c } else { '-' };
    text.chars().map(plain).take(MOST_FOLDER_BYTES).collect()
}

/// As one word of a shell line.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        quoted(&self.0).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    const PIECES: [&str; 20] = [
        "a", "a", "B", "é", "/", "/", ".", "-", "@", "{", ".lock", "HEAD", " ", "~", "\\", "$(x)", "'",
        "\x1b", "+", "[",
    ];

    proptest! {
        #![proptest_config(crate::seeded(400))]
        #[test]
        fn a_name_is_valid_exactly_when_git_says_so(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..5),
        ) {
            let name = pieces.concat();
            let git = Command::new("git").current_dir("/").args(["check-ref-format", "--branch", &name]).output();
            let parsed = Name::parse(name.as_ref());
            prop_assert_eq!(parsed.is_ok(), git.unwrap().status.success() && name != "@", "{}", name);
            if let Ok(name) = parsed {
                prop_assert!(name.folder().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)));
            }
        }
    }

    #[test]
    fn names_that_look_alike_get_folders_of_their_own() {
        let folders = ["a-b", "a/b", "a.b"].map(|name| Name::parse(name.as_ref()).unwrap().folder());
        // The first digits of `printf a/b | sha256sum`.
        assert_eq!(folders, ["a-b", "a-b-c14cddc0", "a-b-2e7336dc"]);
    }
}
