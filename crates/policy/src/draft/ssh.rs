//! The config that ssh reads inside: the system's, the user's host aliases, and the way through the proxy.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::Draft;
use crate::network::{Mode, TUNNEL_ERRAND};
use crate::ssh_config::parse;
use crate::text::quoted;
use crate::{Access, Error, Kind, Origin, RealPath, Seed};

const SYSTEM_CONFIG: &str = "/etc/ssh/ssh_config";
/// ssh's own limit.
pub(super) const MOST_INCLUDES: usize = 16;
const GIT_COMMAND: &str = "GIT_SSH_COMMAND";
/// Only git knows which of its settings holds in the repository at hand.
const AS_GIT_IS_SET: &str =
    r#"as_set() { eval "$(git config core.sshCommand || echo ssh)" '"$@"'; }; as_set"#;

impl Draft<'_> {
    /// `aliases` are what [`Self::open_ssh_agent`] has copied.
    pub(super) fn configure_ssh(&mut self, aliases: String) -> Result<(), Error> {
        let system = self.system_file(SYSTEM_CONFIG.as_ref())?;
        if let Some((_, text)) = system.as_ref().filter(|_| !self.facts.is_root) {
            self.copy_ssh_includes(text, 0)?;
        }
        // It comes after the aliases, so that a jump host is the one reached through the proxy.
        let own = aliases + &self.proxy_command().map_or(String::new(), |line| format!("Match all\n{line}"));
        if own.is_empty() {
            return Ok(());
        }
        let (path, text) = match system {
            Some((found, text)) if self.policy.backend.can_substitute() => {
                self.policy.links.extend(found.links);
                (found.path, [own.as_bytes(), &text].concat())
            }
            system => {
                let users = self.facts.home.join(".ssh/config");
                let is_granted =
                    self.find(&users, &[])?.is_some_and(|found| self.access(&found.path).shows_real_files());
                let users = if is_granted { "Include ~/.ssh/config\n" } else { "" };
                // Copied, since ssh checks the owner of an included file, and not that of the system's.
                let system = system.map(|(_, text)| text).unwrap_or_default();
                let text = [users.as_bytes(), own.as_bytes(), &system].concat();
                // No grant reaches there. Runs of one project share their copies, so each text has its own name.
                let key = RealPath::assume(OsStr::from_bytes(&text)).key();
                let path = RealPath::assume(format!("/dev/ssh-config-{key}"));
                self.ssh_config_for_git = Some(path.clone());
                (path, text)
            }
        };
        self.policy.grants.set(path, Kind::File, Access::Private(Seed::Text(text)), Origin::Ssh);
        Ok(())
    }

    pub(super) fn proxy_command(&self) -> Option<String> {
        let program =
            self.facts.own.program.as_ref().filter(|_| self.policy.network.mode == Mode::Allowlist)?;
        let program = quoted(&self.resolver.resolve(program).ok()?.path).to_string().replace('%', "%%");
        Some(format!("ProxyCommand {program} {TUNNEL_ERRAND} '%h' %p\n"))
    }

    /// Keeps the command that the user's variables or git's settings give.
    pub(super) fn name_ssh_config_to_git(&mut self) {
        let Some(config) = self.ssh_config_for_git.take() else { return };
        let is_set = self.git_settings().any(|setting| setting.is("core", "sshcommand"));
        let given = self.policy.environment.get(OsStr::new(GIT_COMMAND)).cloned();
        let mut command = given.unwrap_or_else(|| if is_set { AS_GIT_IS_SET } else { "ssh" }.into());
        // The name is rewritten to that of the copy, which may hold a space.
        command.push(format!(" -F '{config}'"));
        self.policy.environment.insert(GIT_COMMAND.into(), command);
        self.policy.redirectable.push(GIT_COMMAND.into());
    }

    /// ssh rejects an included file unless root or the user owns it, and root's files look foreign in a user
    /// namespace. A copy is the user's own.
    fn copy_ssh_includes(&mut self, config: &[u8], depth: usize) -> Result<(), Error> {
        let config = String::from_utf8_lossy(config);
        let includes = parse(&config).filter(|line| line.keyword == "include" && depth < MOST_INCLUDES);
        for pattern in includes.flat_map(|line| line.words) {
            for path in self.matching(&Path::new("/etc/ssh").join(pattern))? {
                if let Some((found, text)) = self.system_file(&path)? {
                    self.offer_text(found, text.clone(), Origin::System);
                    self.copy_ssh_includes(&text, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    /// The paths that a shell's pattern stands for, in order. A name with no wildcard is not looked for.
    pub(super) fn matching(&mut self, pattern: &Path) -> Result<Vec<PathBuf>, Error> {
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let mut paths = vec![PathBuf::new()];
        for name in pattern {
            let wild = name.to_str().filter(|name| name.contains(['*', '?', '[']));
            let Some(wild) = wild.and_then(|name| Pattern::new(name).ok()) else {
                paths.iter_mut().for_each(|path| path.push(name));
                continue;
            };
            for folder in std::mem::take(&mut paths) {
                let files = self.find(&folder, &[])?.map_or_else(Vec::new, |found| self.entries(&found.path));
                let names = files.iter().filter_map(|(file, _)| file.file_name()?.to_str());
                paths.extend(
                    names.filter(|name| wild.matches_with(name, options)).map(|name| folder.join(name)),
                );
            }
        }
        paths.sort();
        Ok(paths)
    }
}
