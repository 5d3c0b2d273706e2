//! Signing keys are hidden, so git would refuse every commit. It is told not to sign, unless the ssh agent can.

use std::path::{Path, PathBuf};

use super::Draft;
use super::ssh_agent::public_halves;
use crate::git::config;
use crate::git::syntax::Setting;
use crate::{Access, Error, Guarantee, RealPath};

const SWITCHES: [(&str, &str); 4] =
    [("commit", "gpgsign"), ("tag", "gpgsign"), ("tag", "forcesignannotated"), ("push", "gpgsign")];

impl Draft<'_> {
    pub(super) fn open_signing_keys(&mut self) -> Result<(), Error> {
        let settings =
            self.git_settings().filter(|setting| self.has_ssh_agent && setting.is("user", "signingkey"));
        let keys: Vec<_> = settings.map(|setting| self.key_file(setting)).collect();
        keys.iter().try_for_each(|key| self.open_public_half(key, &[]))
    }

    pub(super) fn switch_signing_off(&mut self) {
        // Another program, such as a password manager's, would not reach its own service.
        if self.has_ssh_agent && self.git_settings().any(|setting| setting.name() == b"gpg.ssh.program") {
            self.set_in_git("gpg.ssh.program".as_ref(), "ssh-keygen");
        }
        let is_on = |setting: &Setting| setting.switch() != Some(false);
        let is_used = |(section, key): &(&str, &str)| {
            self.git_settings().any(|setting| setting.is(section, key) && is_on(setting))
        };
        let used: Vec<_> = SWITCHES.into_iter().filter(is_used).collect();
        if used.is_empty() || self.has_signing_key() {
            return;
        }
        let (git_dir, own) = self.repository_settings.as_ref().map(|(git_dir, own)| (git_dir, own)).unzip();
        let may_hold = |condition: &String| git_dir.is_some_and(|own| self.may_hold(condition, own));
        let applying = self.global_settings.iter().filter(|(conditions, _)| conditions.iter().all(may_hold));
        let applying: Vec<_> =
            applying.map(|(_, setting)| setting).chain(own.into_iter().flatten()).collect();
        let last = |section, key| applying.iter().copied().rfind(|setting| setting.is(section, key));
        let is_ssh = last("gpg", "format").is_some_and(|format| format.path() == Path::new("ssh"));
        if is_ssh && self.has_ssh_agent {
            if last("user", "signingkey").is_some_and(|key| self.lacks_public_half(key)) {
                self.policy.notices.push(
                    "signing will fail, since your signing key has no .pub beside it; make one with ssh-keygen -y -f KEY > KEY.pub",
                );
            }
            return;
        }

        let would_sign = git_dir.is_some_and(|git_dir| *self.access(git_dir) == Access::Write)
            && used.iter().any(|(section, key)| last(section, key).is_some_and(is_on));
        self.policy.git_scopes.iter_mut().for_each(|scope| scope.is_unsigned = true);
        used.iter().for_each(|(section, key)| self.switch_off_in_git(&format!("{section}.{key}")));
        if would_sign && !self.policy.acknowledged.contains(&Guarantee::Git) {
            self.policy.notices.push(match is_ssh {
                true => "commits and tags are unsigned inside, since your signing key is hidden; add --ssh-agent to sign them",
                false => "commits and tags are unsigned inside, since your signing key is hidden",
            });
        }
    }

    fn key_file(&self, setting: &Setting) -> PathBuf {
        config::expand(setting.path(), &self.facts.home, &self.policy.project.root)
    }

    fn lacks_public_half(&self, setting: &Setting) -> bool {
        let exists = |path: &Path| self.resolver.resolve(path).is_ok_and(|found| found.entry.is_some());
        let key = self.key_file(setting);
        exists(&key) && !public_halves(&key).iter().any(|half| exists(half))
    }

    /// Whether the user has granted the key.
    fn has_signing_key(&self) -> bool {
        let access = |path: &Path| {
            let found = self.resolver.resolve(path).ok().filter(|found| found.entry.is_some());
            found.map_or(&Access::None, |found| self.access(&found.path))
        };
        let mut keys = self.git_settings().filter(|setting| setting.is("user", "signingkey"));
        // The setting may name the public half. gpg writes locks, and talks to its agent, in its folder.
        *access(&self.facts.home.join(".gnupg")) == Access::Write
            || keys.any(|setting| {
                let key = self.key_file(setting);
                let private = if key.extension() == Some("pub".as_ref()) {
                    key.with_extension("")
                } else {
                    key.clone()
                };
                [key, private].iter().all(|path| access(path).shows_real_files())
            })
    }

    /// Only the usual condition of an include, a plain folder, is worked out. It decides no access.
    fn may_hold(&self, condition: &str, git_dir: &RealPath) -> bool {
        let folder = condition.strip_prefix("gitdir:").map(|pattern| pattern.trim_end_matches("**"));
        let is_plain = |folder: &&str| folder.starts_with(['/', '~']) && !folder.contains(['*', '?', '[']);
        folder.filter(is_plain).is_none_or(|folder| {
            let folder = self.resolver.resolve(&self.facts.expand(folder.as_ref(), Path::new("")));
            folder.is_ok_and(|folder| git_dir.within(&folder.path))
        })
    }
}
