//! What git's settings can do: the keys that are known to be harmless, and those known to name a program.

use super::syntax::Setting;

/// What a harmless key's value has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Any,
    OneOf(&'static str),
    /// A remote's name. Git takes any name that it does not know for a path.
    Remote,
    Url,
    /// Git writes the file that its right side names, after a fetch and after a push.
    Refspec,
    /// It says how the repository is laid out, so it is harmless only in one that is being made.
    Layout,
}

/// A `*` stands for a subsection, or in place of the keys for any key.
const HARMLESS: &[(&str, &str, Value)] = &[
    ("advice", "*", Value::Any),
    ("author", "name email", Value::Any),
    ("blame", "ignorerevsfile", Value::Any),
    ("branch", "autosetupmerge autosetuprebase sort", Value::Any),
    ("branch.*", "merge rebase description gh-merge-base vscode-merge-base", Value::Any),
    ("branch.*", "remote pushremote", Value::Remote),
    ("color", "*", Value::Any),
    ("color.*", "*", Value::Any),
    ("commit", "gpgsign", Value::OneOf("false")),
    ("committer", "name email", Value::Any),
    (
        "core",
        "abbrev autocrlf commitgraph eol filemode ignorecase logallrefupdates longpaths multipackindex \
         precomposeunicode preloadindex quotepath repositoryformatversion safecrlf sparsecheckout \
         sparsecheckoutcone splitindex symlinks untrackedcache whitespace",
        Value::Any,
    ),
    ("core", "bare", Value::Layout),
    ("diff", "algorithm colormoved renamelimit renames", Value::Any),
    ("extensions", "objectformat refstorage relativeworktrees worktreeconfig", Value::Layout),
    ("extensions", "partialclone", Value::Remote),
    ("fetch", "prune", Value::Any),
    ("gc", "auto autodetach", Value::Any),
    ("index", "sparse version", Value::Any),
    ("init", "defaultbranch", Value::Any),
    ("lfs", "repositoryformatversion locksverify", Value::Any),
    ("lfs.*", "access locksverify", Value::Any),
    ("log", "date decorate excludedecoration", Value::Any),
    ("maintenance", "auto autodetach", Value::Any),
    ("merge", "conflictstyle ff renamelimit", Value::Any),
    ("pull", "ff rebase", Value::Any),
    ("push", "autosetupremote default followtags", Value::Any),
    ("rebase", "autosquash autostash updaterefs", Value::Any),
    ("remote", "pushdefault", Value::Remote),
    (
        "remote.*",
        "followremotehead gh-resolved partialclonefilter promisor prune skipdefaultupdate skipfetchall",
        Value::Any,
    ),
    ("remote.*", "fetch", Value::Refspec),
    ("remote.*", "tagopt", Value::OneOf("--tags --no-tags")),
    ("remote.*", "url pushurl", Value::Url),
    ("rerere", "autoupdate enabled", Value::Any),
    ("submodule", "active", Value::Any),
    ("submodule.*", "active branch fetchrecursesubmodules ignore shallow", Value::Any),
    ("submodule.*", "update", Value::OneOf("checkout merge none rebase")),
    ("submodule.*", "url", Value::Url),
    ("tag", "gpgsign", Value::OneOf("false")),
    ("user", "name email useconfigonly", Value::Any),
];

/// Their values are programs, or lines of shell.
const COMMANDS: &[(&str, &str)] = &[
    ("browser.*", "cmd path"),
    ("core", "alternaterefscommand askpass editor fsmonitor gitproxy pager sshcommand"),
    ("credential", "helper"),
    ("credential.*", "helper"),
    ("diff", "external"),
    ("diff.*", "command textconv"),
    ("difftool.*", "cmd path"),
    ("filter.*", "clean process smudge"),
    ("gc", "recentobjectshook"),
    ("gpg", "program"),
    ("gpg.*", "defaultkeycommand program"),
    ("guitool.*", "cmd"),
    ("hook.*", "command"),
    ("imap", "tunnel"),
    ("instaweb", "browser httpd"),
    ("interactive", "difffilter"),
    ("lfs.*", "clean path smudge"),
    ("man.*", "cmd path"),
    ("merge.*", "driver"),
    ("mergetool.*", "cmd path"),
    ("pager", "*"),
    ("remote.*", "receivepack uploadpack"),
    ("sendemail", "cccmd headercmd sendmailcmd smtpserver tocmd"),
    ("sendemail.*", "cccmd headercmd sendmailcmd smtpserver tocmd"),
    ("sequence", "editor"),
    ("tar.*", "command"),
    ("trailer.*", "cmd command"),
    ("uploadpack", "packobjectshook"),
];

/// Their values choose or steer a program, or lead git to files that hold commands.
const LEADS: &[(&str, &str)] = &[
    ("core", "hookspath worktree"),
    ("include", "path"),
    ("includeif.*", "path"),
    ("init", "templatedir"),
    ("lfs", "standalonetransferagent"),
    ("lfs.*", "args standalonetransferagent"),
    ("protocol", "allow"),
    ("protocol.*", "allow"),
    ("pull", "octopus twohead"),
    ("remote.*", "vcs"),
];

/// Whether git runs the value of the setting with this full name, which is in lower case.
pub fn holds_command(name: &str) -> bool {
    let Some((section, rest)) = name.split_once('.') else { return false };
    let (subsection, key) =
        rest.rsplit_once('.').map_or((None, rest), |(middle, key)| (Some(middle.into()), key));
    let setting = Setting { section: section.into(), subsection, key: key.into(), value: None };
    COMMANDS.iter().any(|(section, keys)| matches(&setting, section, keys))
}

fn matches(setting: &Setting, section: &str, keys: &str) -> bool {
    let name = section.strip_suffix(".*");
    name.unwrap_or(section) == setting.section
        && name.is_some() == setting.subsection.is_some()
        && keys.split_ascii_whitespace().any(|key| key == "*" || key == setting.key)
}

/// `None` for any key that is not known to be harmless.
pub(super) fn harmless_value(setting: &Setting) -> Option<Value> {
    HARMLESS.iter().find(|(section, keys, _)| matches(setting, section, keys)).map(|row| row.2)
}

/// Whether the setting is known to make git run a program. One that is not harmless may still not be.
pub(super) fn names_program(setting: &Setting) -> bool {
    let value = setting.text();
    let holds = |texts: &[&str]| texts.iter().any(|text| String::from_utf8_lossy(value).contains(text));
    let is_helper = |url: &[u8]| Url::of(url) == Url::Helper;
    match (setting.section.as_str(), setting.key.as_str()) {
        ("alias", _) => {
            value.starts_with(b"!") || value.starts_with(b"-") || holds(&[" -x", "--exec", "-pack", " run "])
        }
        ("submodule", "update") => value.starts_with(b"!"),
        ("branch", "mergeoptions") => holds(&["-s ", "--strategy"]),
        ("remote" | "submodule", "url" | "pushurl") => is_helper(value),
        ("url", "insteadof" | "pushinsteadof") => {
            setting.subsection.as_deref().is_some_and(|base| Url::of(base) != Url::Network)
        }
        // These switch git's own pager and monitor on and off.
        ("pager", _) | ("core", "fsmonitor") if setting.switch().is_some() => false,
        _ => {
            !value.is_empty()
                && COMMANDS.iter().chain(LEADS).any(|(section, keys)| matches(setting, section, keys))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Url {
    Network,
    /// Git runs the hooks of a repository on this machine when it pushes there.
    Local,
    /// It names a program, or could be taken for an option of one.
    Helper,
}

impl Url {
    pub fn of(url: &[u8]) -> Self {
        let url = String::from_utf8_lossy(url);
        if url.is_empty() || url.starts_with('-') || url.contains(char::is_control) {
            return Self::Helper;
        }
        let Some((head, rest)) = url.split_once(':').filter(|(head, _)| !head.contains('/')) else {
            return Self::Local;
        };
        match (head, rest.strip_prefix("//")) {
            ("http" | "https" | "git", Some(_)) => Self::Network,
            ("file", Some(_)) => Self::Local,
            ("ssh" | "git+ssh" | "ssh+git", Some(rest)) => {
                Self::by_ssh(rest.split('/').next().unwrap_or(rest))
            }
            (_, None) if !rest.starts_with(':') => Self::by_ssh(head),
            _ => Self::Helper,
        }
    }

    fn by_ssh(authority: &str) -> Self {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "@.-_:+".contains(c);
        let host = authority.rsplit('@').next().unwrap_or(authority);
        let host = host.split(':').next().unwrap_or(host).trim_end_matches('.').to_ascii_lowercase();
        if host.is_empty()
            || authority.starts_with('-')
            || host.starts_with('-')
            || !authority.chars().all(is_plain)
        {
            Self::Helper
        } else if host.ends_with("localhost") || host.starts_with("127.") || host.starts_with("0.") {
            Self::Local
        } else {
            Self::Network
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_a_server_a_path_or_a_program() {
        let kinds = [
            (
                Url::Network,
                "https://h.test/a git://127.0.0.1:9/a ssh://git@h.test:22/a git@h.test:a/b.git forge:a",
            ),
            (
                Url::Local,
                ". ../a /a/b a/b:c file:///a localhost:/a ssh://u@127.0.0.1/a ssh://LOCALHOST.:22/a",
            ),
            (
                Url::Helper,
                "ext::sh fd::1 hg://h.test HTTPS://h.test -oX ssh://-oX/a u@-oX:a ssh://%2doX/a :a ssh://[::1]/a",
            ),
        ];
        for (kind, urls) in kinds {
            urls.split(' ').for_each(|url| assert_eq!(Url::of(url.as_bytes()), kind, "{url}"));
        }
    }

    #[test]
    fn no_key_is_both_harmless_and_a_program() {
        for (section, keys) in COMMANDS.iter().chain(LEADS) {
            for key in keys.split(' ') {
                let name = section.strip_suffix(".*");
                let setting = Setting {
                    section: name.unwrap_or(section).into(),
                    subsection: name.map(|_| b"x".into()),
                    key: key.into(),
                    value: Some(b"./x".into()),
                };
                assert!(names_program(&setting) && harmless_value(&setting).is_none(), "{setting:?}");
            }
        }
    }
}
