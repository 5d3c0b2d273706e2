//! Signing keys are hidden, so git would refuse every commit. It is told not to sign.

use std::path::Path;

use super::Draft;
use crate::git::config;
use crate::git::syntax::Setting;
use crate::{Access, Guarantee, RealPath};

const SWITCHES: [(&str, &str); 4] =
    [("commit", "gpgsign"), ("tag", "gpgsign"), ("tag", "forcesignannotated"), ("push", "gpgsign")];

impl Draft<'_> {
    pub(super) fn switch_signing_off(&mut self) {
        let (git_dir, own) = self.repository_settings.take().unzip();
        let global = std::mem::take(&mut self.global_settings);
        let own = own.unwrap_or_default();
        let all = || global.iter().map(|(_, setting)| setting).chain(&own);
        let is_on = |setting: &Setting| setting.switch() != Some(false);
        let is_used =
            |(section, key): &(&str, &str)| all().any(|setting| setting.is(section, key) && is_on(setting));
        let used: Vec<_> = SWITCHES.into_iter().filter(is_used).collect();
        if used.is_empty() || self.has_signing_key(all()) {
            return;
        }

        self.policy.git_scopes.iter_mut().for_each(|scope| scope.is_unsigned = true);
        used.iter().for_each(|(section, key)| self.switch_off_in_git(&format!("{section}.{key}")));

        let Some(git_dir) = git_dir.filter(|git_dir| *self.access(git_dir) == Access::Write) else { return };
        let applying =
            global.iter().filter(|(conditions, _)| conditions.iter().all(|one| self.may_hold(one, &git_dir)));
        let applying = || applying.clone().map(|(_, setting)| setting).chain(&own);
        let is_on_here = |(section, key): &(&str, &str)| {
            applying().rfind(|setting| setting.is(section, key)).is_some_and(is_on)
        };
        if used.iter().any(is_on_here) && !self.policy.acknowledged.contains(&Guarantee::Git) {
            self.policy
                .notices
                .push("commits and tags are unsigned inside, since your signing key is hidden");
        }
    }

    /// Whether the user has granted the key.
    fn has_signing_key<'s>(&self, settings: impl Iterator<Item = &'s Setting>) -> bool {
        let access = |path: &Path| {
            let found = self.resolver.resolve(path).ok().filter(|found| found.entry.is_some());
            found.map_or(&Access::None, |found| self.access(&found.path))
        };
        let mut keys = settings.filter(|setting| setting.is("user", "signingkey"));
        // The setting may name the public half. gpg writes locks, and talks to its agent, in its folder.
        *access(&self.facts.home.join(".gnupg")) == Access::Write
            || keys.any(|setting| {
                let key = config::expand(setting.path(), &self.facts.home, &self.policy.project.root);
                let private = if key.extension() == Some("pub".as_ref()) {
                    key.with_extension("")
                } else {
                    key.clone()
                };
                [key, private].iter().all(|path| access(path).shows_real_files())
            })
    }

    /// Only the usual condition of an include, a plain folder, is worked out. It decides a message, and no more.
    fn may_hold(&self, condition: &str, git_dir: &RealPath) -> bool {
        let folder = condition.strip_prefix("gitdir:").map(|pattern| pattern.trim_end_matches("**"));
        let is_plain = |folder: &&str| folder.starts_with(['/', '~']) && !folder.contains(['*', '?', '[']);
        folder.filter(is_plain).is_none_or(|folder| {
            let folder = self.resolver.resolve(&self.facts.expand(folder.as_ref(), Path::new("")));
            folder.is_ok_and(|folder| git_dir.within(&folder.path))
        })
    }
}
