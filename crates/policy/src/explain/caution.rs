//! What a person should know before they paste a flag that a confined command has asked for.
//!
//! It goes by names, and so misses things. It only ever adds a warning.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Sight;
use crate::draft::is_control_socket;
use crate::network::{Bar, Destination, HostName, Range};
use crate::profile::Pattern;
use crate::secrets::usual_secrets;
use crate::{Access, Cause, Disk, Grant, Kind, Origin, Policy, RealPath, Refusal, Seed, Subject};

/// Beside [`usual_secrets`], in home.
const LOGINS: &str = "\
    .Xauthority .cargo/credentials .cargo/credentials.toml .claude .claude.json .codex .config/chromium .config/doctl \
    .config/github-copilot .config/glab-cli .config/google-chrome .config/hub .config/op .config/rclone .config/sops \
    .gemini .gradle/gradle.properties .kaggle .local/share/keyrings .local/share/opencode .m2/settings.xml .mozilla \
    .oci .pki .terraform.d .thunderbird";
/// Anywhere.
const LOGIN_NAMES: &str = "\
    .boto .env .env.* .envrc .my.cnf .netrc .npmrc .pgpass .pypirc .s3cfg .terraformrc .yarnrc.yml .*_history *.env \
    *_history *.jks *.kdbx *.p12 *.pem *.pfx id_dsa* id_ecdsa* id_ed25519* id_rsa* kubeconfig";
/// As a whole word of a name.
const LOGIN_WORDS: &str = "apikey auth cookie credential key passwd password private secret token";
const SOURCE_ENDINGS: [&str; 10] = ["c", "go", "h", "java", "js", "mjs", "py", "rb", "rs", "ts"];
/// In home. A shell, git, an editor or the desktop runs what these say.
const OBEYED: &str = "\
    .bash_aliases .bash_login .bash_logout .bash_profile .bashrc .bashrc.d .cargo .config/autostart \
    .config/environment.d .config/fish .config/git .config/nvim .config/opencode .config/systemd .config/tmux \
    .cshrc .emacs .emacs.d .gitconfig .local/bin .local/share/applications .oh-my-zsh .profile .tmux.conf .vim \
    .vimrc .vscode .xprofile .zlogin .zprofile .zshenv .zshrc Library/LaunchAgents bin";
const SYSTEM: [&str; 8] = ["/bin", "/boot", "/etc", "/lib", "/lib64", "/private/etc", "/sbin", "/usr"];
/// Those of ssh, Docker, an X server, Jupyter, a browser's debugger and Node's.
const CONTROL_PORTS: [u16; 8] = [22, 2375, 2376, 6000, 6010, 8888, 9222, 9229];
const MOST_NEIGHBOURS: usize = 500;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caution {
    Credential,
    /// With it the command could have a program run unconfined.
    RunsOutside,
    /// It holds the project.
    Wide,
    /// A grant for reading would also keep the command from filling a private one.
    Cache,
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Credential => "a credential",
            Self::RunsOutside => "could run programs outside the sandbox",
            Self::Wide => "opens all that lies beside the project",
            Self::Cache => "a cache, which the command can do without",
        })
    }
}

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_telling =
        |word: &str| LOGIN_WORDS.split(' ').any(|known| known == word.strip_suffix('s').unwrap_or(word));
    name.split(|c: char| !c.is_ascii_alphabetic()).any(is_telling)
        && !name.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_ENDINGS.contains(&ending))
}

/// The places that call for caution, by their names and by where those lead: many people keep links there.
#[derive(Clone, Debug, Default)]
pub struct Landmarks {
    logins: Vec<RealPath>,
    obeyed: Vec<RealPath>,
    /// Those near the project. A grant of a folder above one leaves its hooks open.
    checkouts: Vec<RealPath>,
}

impl Landmarks {
    /// Without `real`, they tell nothing of what exists.
    pub fn new(policy: &Policy, real: Option<&dyn Disk>) -> Self {
        let sight = Sight { policy, redirected: None, real, run: None, landmarks: &Self::default() };
        let places = |spelt: &mut dyn Iterator<Item = RealPath>| {
            spelt.flat_map(|path| [sight.follow(&path, true).end.path, path]).collect()
        };
        let in_home = |name| policy.home.child(name);
        // They would tell a command of variables that it does not get.
        let moved = policy.places.moved_secrets.iter().filter(|_| real.is_some()).map(RealPath::assume);
        let moved = moved.filter(|path| !policy.places.is_shared(path));
        let by_name =
            LOGIN_NAMES.split_whitespace().filter(|name| name.starts_with('.') && !name.contains('*'));
        let inner = |folder: &RealPath| {
            let entries = real.and_then(|real| real.list(folder).ok()).unwrap_or_default().into_iter();
            let folders = entries.filter(|(_, kind)| *kind == Kind::Folder).take(MOST_NEIGHBOURS);
            folders.map(|(name, _)| folder.child(name)).collect::<Vec<_>>()
        };
        let root = &policy.project.root;
        let above = root.lineage().skip(1).take_while(|folder| !sight.is_too_wide(folder));
        let beside: Vec<_> = above.flat_map(|folder| inner(&folder)).filter(|it| !root.within(it)).collect();
        let near = beside.iter().cloned().chain(beside.iter().flat_map(inner)).take(MOST_NEIGHBOURS);
        let logins = usual_secrets().chain(LOGINS.split_whitespace()).chain(by_name);
        Self {
            logins: places(&mut logins.map(in_home).chain(moved)),
            obeyed: places(&mut OBEYED.split_whitespace().map(in_home)),
            checkouts: near.filter(|folder| sight.is_real(&folder.child(".git"))).collect(),
        }
    }
}

impl Sight<'_> {
    /// For a grant of `path`, which is absolute and may be spelt in any way.
    pub fn caution_for(&self, path: &Path, writes: bool) -> Option<Caution> {
        let names = [self.follow(path, true).end.path, RealPath::assume(path)];
        names.iter().filter_map(|name| self.caution(name, writes)).min()
    }

    pub(super) fn caution(&self, path: &RealPath, writes: bool) -> Option<Caution> {
        let (policy, Landmarks { logins, obeyed, checkouts }) = (self.policy, self.landmarks);
        let touches = |place: &RealPath| path.within(place) || place.within(path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A package's name says nothing about its files, nor do those above it, home or the project.
        let is_own_name = |it: &RealPath| {
            !policy.home.within(it) && !policy.project.root.within(it) && !self.is_package(it)
        };
        let mut own_names = path.lineage().take_while(is_own_name);
        let Grant { origin, access, .. } = policy.grants.governing(path);
        let is_filtered = matches!((origin, access), (Origin::Tool(_), Access::Private(Seed::Text(_))));
        let is_login = matches!(origin, Origin::ToolSecret(_))
            || is_filtered
            || logins.iter().any(touches)
            || LOGIN_NAMES.split_whitespace().any(|pattern| Pattern::covers(pattern, &name))
            || own_names.any(|it| it.file_name().is_some_and(|name| sounds_secret(&name.to_string_lossy())));
        let is_obeyed = || {
            use Origin::{AgentSettings, AgentState, GitHooks, GitSettings, Program, Tool};
            matches!(origin, Program | Tool(_) | GitSettings | GitHooks | AgentSettings | AgentState)
                || obeyed.iter().any(touches)
                || checkouts.iter().any(|checkout| checkout != path && checkout.within(path))
                || SYSTEM.iter().any(|folder| path.starts_with(folder))
                || path.iter().any(|name| name == ".git")
                || is_control_socket(path)
        };
        match () {
            () if is_login && (*origin != Origin::System || *access != Access::Read) => {
                Some(Caution::Credential)
            }
            () if writes && is_obeyed() => Some(Caution::RunsOutside),
            () if policy.project.root.within(path) => Some(Caution::Wide),
            () => (!writes && self.cache_around(path).is_some()).then_some(Caution::Cache),
        }
    }
}

impl Refusal {
    /// For its mend.
    pub(crate) fn caution(&self) -> Option<Caution> {
        let (range, port) = match (&self.origin, &self.subject) {
            (Cause::Denied { caution, .. }, _) => return *caution,
            (Cause::Network(Bar::Address(_, range)), Subject::Host(to)) => (*range, to.port),
            (Cause::Network(_), Subject::Host(to)) if to.host.is_loopback() => (Range::Loopback, to.port),
            (Cause::Network(_), Subject::Host(Destination { host: HostName::Address(address), port })) => {
                (Range::of(*address), *port)
            }
            _ => return None,
        };
        match range {
            // Clouds hand out logins there.
            Range::LinkLocal => Some(Caution::Credential),
            Range::Loopback if CONTROL_PORTS.contains(&port) => Some(Caution::RunsOutside),
            _ => None,
        }
    }
}
