//! What a person should know before they paste a flag that a confined command has asked for.
//!
//! It goes by names, and so misses things. It only ever adds a warning.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::draft::is_control_socket;
use crate::profile::Pattern;
use crate::secrets::{WELL_KNOWN_SECRETS, is_secret_name};
use crate::{Access, Grant, Origin, Policy, RealPath};

/// Beside [`WELL_KNOWN_SECRETS`], in home.
const LOGINS: &str = "\
    .cargo/credentials .cargo/credentials.toml .claude .claude.json .codex .config/chromium .config/doctl \
    .config/glab-cli .config/google-chrome .config/hub .config/op .config/rclone .config/sops .gemini \
    .gradle/gradle.properties .kaggle .local/share/keyrings .local/share/opencode .m2/settings.xml .mozilla .oci \
    .pki .terraform.d .thunderbird";
/// Anywhere.
const LOGIN_NAMES: &str = "\
    .boto .env .env.* .envrc .my.cnf .netrc .npmrc .pgpass .pypirc .s3cfg .terraformrc .yarnrc.yml .*_history *.env \
    *.jks *.kdbx *.p12 *.pem *.pfx id_dsa* id_ecdsa* id_ed25519* id_rsa* kubeconfig";
/// In home. A shell, git, an editor or the desktop runs what these say.
const OBEYED: &str = "\
    .bash_aliases .bash_login .bash_logout .bash_profile .bashrc .bashrc.d .cargo .config/autostart \
    .config/environment.d .config/fish .config/git .config/nvim .config/opencode .config/systemd .config/tmux \
    .cshrc .emacs .emacs.d .gitconfig .local/bin .local/share/applications .oh-my-zsh .profile .tmux.conf .vim \
    .vimrc .vscode .xprofile .zlogin .zprofile .zshenv .zshrc Library/LaunchAgents bin";
const SYSTEM: [&str; 8] = ["/bin", "/boot", "/etc", "/lib", "/lib64", "/private/etc", "/sbin", "/usr"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caution {
    Credential,
    /// With it the command could have a program run unconfined.
    RunsOutside,
    /// It holds the project.
    Wide,
    /// The command has a private one, and a grant for reading would keep it from filling that.
    Cache,
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Credential => "a credential",
            Self::RunsOutside => "could run programs outside the sandbox",
            Self::Wide => "opens all that lies beside the project",
            Self::Cache => "a cache, which the command can fill by itself",
        })
    }
}

impl Policy {
    /// For a grant of `path`.
    pub(super) fn caution(&self, path: &RealPath, writes: bool) -> Option<Caution> {
        let touches = |place: &str| {
            let place = self.home.child(place);
            path.within(&place) || place.within(path)
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // The names above home, or above the project, say nothing about the file.
        let mut own_names =
            path.lineage().take_while(|it| !self.home.within(it) && !self.project.root.within(it));
        let Grant { origin, access, .. } = self.grants.governing(path);
        let is_login = matches!(origin, Origin::ToolSecret(_))
            || WELL_KNOWN_SECRETS.into_iter().chain(LOGINS.split_whitespace()).any(touches)
            || LOGIN_NAMES.split_whitespace().any(|pattern| Pattern::covers(pattern, &name))
            || own_names.any(|it| it.file_name().is_some_and(|name| is_secret_name(&name.to_string_lossy())));
        let is_obeyed = || {
            matches!(origin, Origin::Program | Origin::Tool(_) | Origin::GitSettings | Origin::GitHooks)
                || matches!(origin, Origin::AgentSettings | Origin::AgentState)
                || OBEYED.split_whitespace().any(touches)
                || SYSTEM.iter().any(|folder| path.starts_with(folder))
                || path.iter().any(|name| name == ".git")
                || is_control_socket(path)
        };
        match () {
            () if is_login && (*origin != Origin::System || *access != Access::Read) => {
                Some(Caution::Credential)
            }
            () if writes && is_obeyed() => Some(Caution::RunsOutside),
            () => self.project.root.within(path).then_some(Caution::Wide),
        }
    }
}
