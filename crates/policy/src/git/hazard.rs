//! One thing in a checkout that could make git run a program, and how it is made harmless.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::syntax::{self, Setting};
use super::{config, rebase};
use crate::RealPath;
use crate::path::digest;
use crate::secrets::without_url_logins;
use crate::text::shown;

/// Tells a hazard from every other, and gives nothing of it away: a setting may hold a login.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mark(String);

impl Mark {
    pub(super) fn of(path: &RealPath, parts: &[&[u8]]) -> Self {
        Self(digest(&[&[path.as_os_str().as_bytes()], parts].concat().join(&0)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub path: RealPath,
    pub danger: Danger,
    pub mark: Mark,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Danger {
    Hook,
    /// A hook, or what one reads its commands from, that lies outside the git dir.
    HookSource,
    Setting {
        setting: Setting,
        why: &'static str,
    },
    /// A step of a stopped rebase, in one of [`rebase::FILES`].
    Order {
        file: &'static str,
        text: Vec<u8>,
    },
    /// A file that sends git elsewhere, and how.
    Pointer(String),
    Link,
    /// What could not be read, or not be understood, and why.
    Unreadable(String),
    Head,
    /// The key of a URL that holds one. It runs nothing, but any command can read it.
    Login(String),
}

impl Hazard {
    /// `contents` is whatever makes it another hazard when it changes. Marks are stored, so every later version must
    /// give the same bytes: no message and no `Debug` output belongs there.
    pub(super) fn new(path: RealPath, danger: Danger, contents: &[u8]) -> Self {
        Self { mark: Mark::of(&path, &[danger.name().as_bytes(), contents]), path, danger }
    }
}

impl Danger {
    /// A name for programs to rely on.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Hook => "hook",
            Self::HookSource => "hook-source",
            Self::Setting { .. } => "config",
            Self::Order { .. } => "rebase",
            Self::Pointer(_) => "pointer",
            Self::Link => "link",
            Self::Unreadable(_) => "unreadable",
            Self::Head => "head",
            Self::Login(_) => "login",
        }
    }
}

/// The start of some text that a run chose.
fn excerpt(text: &[u8]) -> String {
    let text = shown(OsStr::from_bytes(text)).to_string();
    without_url_logins(&text).chars().take(120).collect()
}

impl fmt::Display for Danger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hook => f.write_str("it is a hook"),
            Self::HookSource => f.write_str("git runs it, or what it says"),
            // A helper may be a line of shell that prints the password.
            Self::Setting { setting, why } if setting.section == "credential" => {
                write!(f, "`{}` {why}", setting.shown_name())
            }
            Self::Setting { setting, why } if super::keys::names_program(setting) => {
                write!(f, "`{} = {}` {why}", setting.shown_name(), excerpt(setting.text()))
            }
            Self::Setting { setting, why } => write!(f, "`{}` {why}", setting.shown_name()),
            Self::Order { text, .. } => write!(f, "git would obey `{}` when it continues", excerpt(text)),
            Self::Pointer(why) => f.write_str(why),
            Self::Link => f.write_str("it is a link, which git would write through or obey"),
            Self::Unreadable(why) => write!(f, "it cannot be checked: {why}"),
            Self::Head => f.write_str("it is damaged, so git would look elsewhere for the repository"),
            Self::Login(key) => write!(f, "`{key}` holds a login, which any command here can read"),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Cure {
    /// The file is the user's source, or git needs it, so it is only reported.
    Report,
    SetAside,
    /// The file is set aside, and these bytes take its place.
    Replace(Vec<u8>),
}

/// What makes all of `hazards` harmless, which lie in the one file that `read` reads.
pub fn cure(hazards: &[&Hazard], read: impl FnOnce() -> Option<Vec<u8>>) -> Cure {
    let (mut settings, mut orders, mut state_file) = (Vec::new(), Vec::new(), None);
    for hazard in hazards {
        match &hazard.danger {
            Danger::HookSource | Danger::Head | Danger::Login(_) => {}
            Danger::Setting { setting, .. } => settings.push(syntax::print(std::slice::from_ref(setting))),
            Danger::Order { file, text } => {
                state_file = Some(*file);
                orders.push(text.as_slice());
            }
            _ => return Cure::SetAside,
        }
    }
    settings.sort();
    orders.sort();
    let harmless = match state_file {
        Some(file) => {
            read().and_then(|text| rebase::without(file, &text, |order| orders.binary_search(&order).is_ok()))
        }
        None if settings.is_empty() => return Cure::Report,
        None => read().and_then(|text| config::parse(&text).ok()).map(|mut kept| {
            kept.retain(|setting| {
                settings.binary_search(&syntax::print(std::slice::from_ref(setting))).is_err()
            });
            syntax::print(&kept)
        }),
    };
    harmless.map_or(Cure::SetAside, Cure::Replace)
}
