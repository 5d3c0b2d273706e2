//! Git's global configuration, and each path that it names and that is no secret.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::Draft;
use crate::git::config::{self, MOST_INCLUDES};
use crate::git::syntax::{self, Setting};
use crate::secrets::{is_secret_name, without_login};
use crate::tools::locate;
use crate::{Access, Cause, Error, Kind, Origin, RealPath, Refusal, Response, Watch};

impl Draft<'_> {
    pub(super) fn open_git_settings(&mut self) -> Result<(), Error> {
        let mut seen = Vec::new();
        for file in config::global_files(self.facts) {
            self.open_git_config(&file, &[], &[], &mut seen)?;
        }
        for file in ["$CONFIG/git/ignore", "$CONFIG/git/attributes"] {
            self.open_git_file(&locate(file, self.facts), &[])?;
        }
        Ok(())
    }

    /// `included_by` is the chain of files that led here, and `conditions` are those of its includes.
    fn open_git_config(
        &mut self,
        path: &Path,
        included_by: &[RealPath],
        conditions: &[String],
        seen: &mut Vec<RealPath>,
    ) -> Result<(), Error> {
        let Some(found) = self.follow(path, included_by)? else { return Ok(()) };
        // As in a checkout of dotfiles, where changing it is the job.
        if *self.access(&found.path) == Access::Write {
            let response = Response::ReportHooks(vec![found.path.clone()]);
            self.policy.watches.push(Watch { path: self.policy.project.root.clone(), response });
        }
        if found.kind() != Some(Kind::File) || included_by.len() > MOST_INCLUDES || seen.contains(&found.path)
        {
            return Ok(());
        }
        seen.push(found.path.clone());
        let read = self.resolver.host.read(&found.path).and_then(|text| config::parse(&text));
        let settings = match read.map_err(|error| error.to_string()) {
            Ok(settings) => settings,
            Err(why) => {
                if !self.access(&found.path).shows_real_files() {
                    self.policy.refusals.push(Refusal::unreadable(found.path, Cause::Unfiltered(why)));
                }
                return Ok(());
            }
        };
        let chain = [included_by, std::slice::from_ref(&found.path)].concat();
        let mut harmless: Vec<_> = settings.iter().filter_map(without_secrets).collect();
        // A rule on the real file would not outlast the user's next `git config --global`.
        let is_moved = !self.policy.backend.can_substitute()
            && (harmless != settings || !self.access(&found.path).shows_real_files());
        if is_moved {
            let folder = path.parent().unwrap_or(path);
            harmless
                .iter_mut()
                .filter(|setting| setting.is_include())
                .for_each(|one| self.anchor(one, folder));
        }
        if harmless == settings && !is_moved {
            self.offer(found, Access::Read, Origin::GitSettings);
        } else {
            self.offer_text(found, syntax::print(&harmless), Origin::GitSettings);
        }

        for setting in &settings {
            self.global_settings.push((conditions.to_vec(), setting.clone()));
            let Setting { section, subsection, key, value } = setting;
            let Some(value) = value.as_deref().map(|value| Path::new(OsStr::from_bytes(value))) else {
                continue;
            };
            // Any relative path but an include's starts from the repository, which is open anyway.
            let named = || self.facts.expand(value, Path::new(""));
            match (section.as_str(), key.as_str()) {
                ("include" | "includeif", "path") => {
                    let condition = subsection.iter().map(|text| String::from_utf8_lossy(text).into_owned());
                    self.open_git_config(
                        &self.facts.expand(value, path.parent().unwrap_or(path)),
                        &chain,
                        &conditions.iter().cloned().chain(condition).collect::<Vec<_>>(),
                        seen,
                    )?;
                }
                ("core", "excludesfile" | "attributesfile")
                | ("commit", "template")
                | ("mailmap", "file")
                | ("diff", "orderfile")
                | ("blame", "ignorerevsfile") => self.open_git_file(&named(), &chain)?,
                ("core", "hookspath") => self.open_git_folder(&named(), &chain)?,
                ("init", "templatedir") => {
                    self.open_git_folder(&named(), &chain)?;
                    self.open_git_folder(&self.facts.expand(&value.join("hooks"), Path::new("")), &chain)?;
                }
                ("gpg", "allowedsignersfile" | "revocationfile") => {
                    self.offer_public_keys(&named(), &chain, Origin::GitSettings)?;
                }
                ("http", "sslcainfo" | "sslcapath") => {
                    let url = subsection.as_ref().map(|url| String::from_utf8_lossy(url).into_owned());
                    self.open_certificates(&named(), &chain, url)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes an include, of a file in `folder`, mean the same in a copy that lies elsewhere, with another `HOME`.
    fn anchor(&self, include: &mut Setting, folder: &Path) {
        include.value = Some(self.facts.expand(include.path(), folder).into_os_string().into_vec());
        let Some(condition) = &mut include.subsection else { return };
        for kind in ["gitdir:", "gitdir/i:"].map(str::as_bytes) {
            for (start, base) in [(b"~/", &*self.places.home), (b"./", folder)] {
                if let Some(rest) = condition.strip_prefix(kind).and_then(|rest| rest.strip_prefix(start)) {
                    *condition = [kind, base.as_os_str().as_bytes(), b"/", rest].concat();
                }
            }
        }
    }

    fn open_git_file(&mut self, path: &Path, named_by: &[RealPath]) -> Result<(), Error> {
        if let Some(found) = self.find(path, named_by)?.filter(|found| found.kind() == Some(Kind::File)) {
            self.offer(found, Access::Read, Origin::GitSettings);
        }
        Ok(())
    }

    /// Opens a folder of hooks, and the programs that its links lead to.
    fn open_git_folder(&mut self, path: &Path, named_by: &[RealPath]) -> Result<(), Error> {
        let Some(folder) = self.find(path, named_by)? else { return Ok(()) };
        let entries = self.entries(&folder.path);
        self.offer(folder, Access::Read, Origin::GitSettings);
        // Where the folder is too wide to open, such as `~/.config/git` with its logins, these are all that is.
        for (hook, _) in entries {
            if let Some(found) = self.find(&hook, named_by)?.filter(crate::Resolved::is_program) {
                self.offer(found, Access::Read, Origin::GitSettings);
            }
        }
        Ok(())
    }
}

fn without_secrets(setting: &Setting) -> Option<Setting> {
    let value = setting.value.as_deref().map(String::from_utf8_lossy);
    let holds = |text| value.as_ref().is_some_and(|value| value.contains(text));
    // An alias is a command of any name, in which only a URL's login is taken for a secret.
    if setting.section == "alias" && !holds("@") {
        return Some(setting.clone());
    }
    // A credential helper can be a line of shell that prints the password.
    if setting.section != "alias" && (is_secret_name(&setting.key) || holds("password=")) {
        return None;
    }
    let clean = |bytes: &Vec<u8>| match str::from_utf8(bytes) {
        Ok(text) => without_login(&setting.key, text).into_owned().into_bytes(),
        Err(_) => bytes.clone(),
    };
    let (subsection, value) = (setting.subsection.as_ref().map(clean), setting.value.as_ref().map(clean));
    Some(Setting { subsection, value, ..setting.clone() })
}
