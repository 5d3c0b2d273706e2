//! Lets a program on `PATH` run, without opening what lies around it.

use std::ffi::OsStr;
use std::path::Path;

use super::Draft;
use crate::tools::INSTALLATIONS;
use crate::{Access, Cause, Error, Kind, Origin, RealPath, Refusal, Resolved, Seed};

impl Draft<'_> {
    pub(super) fn open_programs(&mut self, command: &OsStr) -> Result<(), Error> {
        // bash reads a `~` in PATH as home.
        let folders = self.variable("PATH").into_iter().flat_map(std::env::split_paths);
        let folders: Vec<_> = folders.map(|folder| self.facts.expand(&folder, Path::new(""))).collect();
        let mut seen = Vec::new();
        for folder in &folders {
            if let Some(found) = self.find(folder, &[])? {
                self.open_program_folder(found, &mut seen)?;
            }
        }

        if command.as_encoded_bytes().contains(&b'/') {
            self.note_if_hidden(&self.facts.working_directory.join(command));
            return Ok(());
        }
        // The system's folders are too large to scan, but the command itself may be a link from one into home.
        for folder in &folders {
            let program = folder.join(command);
            if program.is_absolute() && self.resolver.resolve(&program).is_ok_and(|found| found.is_program())
            {
                if let Some(found) = self.find(&program, &[])? {
                    self.open_program(found, &mut seen)?;
                }
                self.note_if_hidden(&program);
                break;
            }
        }
        Ok(())
    }

    fn note_if_hidden(&mut self, program: &Path) {
        let Ok(found) = self.resolver.resolve(program) else { return };
        let grant = self.policy.grants.governing(&found.path);
        if grant.access.shows_real_files() {
            self.policy.links.extend(found.links);
        } else if found.entry.is_some() {
            self.policy.hidden_program =
                Some(Refusal::unreadable(found.path, Cause::Policy(grant.origin.clone())));
        }
    }

    pub(super) fn open_program_folder(
        &mut self,
        folder: Resolved,
        seen: &mut Vec<RealPath>,
    ) -> Result<(), Error> {
        self.policy.links.extend(folder.links.iter().cloned());
        let grant = self.policy.grants.governing(&folder.path);
        let is_open = grant.access.shows_real_files();
        let is_system = is_open && grant.origin == Origin::System;
        let is_hostile = self.writable.iter().any(|tree| folder.path.within(tree));
        if is_system || is_hostile || folder.kind() != Some(Kind::Folder) || seen.contains(&folder.path) {
            return Ok(());
        }
        seen.push(folder.path.clone());

        let mut programs = Vec::new();
        let mut holds_more = false;
        for (path, kind) in self.entries(&folder.path) {
            if is_open && kind != Kind::Link {
                continue;
            }
            let is_dotfile = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let program = if is_dotfile { None } else { self.find(&path, &[])?.filter(Resolved::is_program) };
            holds_more |= program.is_none() && kind != Kind::Link;
            programs.extend(program);
        }
        if !is_open {
            self.open_installation(&folder.path)?;
            if !holds_more && !programs.is_empty() {
                let is_in_home = folder.path.within(&self.places.home);
                // Installers add to `~/.local/bin`, and may do so privately.
                let access = if is_in_home { Access::Private(Seed::Toolchain) } else { Access::Read };
                self.offer(folder, access, Origin::Program);
            }
        }
        programs.into_iter().try_for_each(|program| self.open_program(program, seen))
    }

    fn open_program(&mut self, program: Resolved, seen: &mut Vec<RealPath>) -> Result<(), Error> {
        if !self.access(&program.path).shows_real_files()
            && let Some(folder) = program.path.folder().filter(|folder| !seen.contains(folder))
            && self.open_installation(&folder)?
            && let Some(siblings) = self.find(&folder, &[])?
        {
            // A script in a virtual environment starts the interpreter beside it.
            self.open_program_folder(siblings, seen)?;
        }
        self.offer(program, Access::Read, Origin::Program);
        Ok(())
    }

    /// Opens what the programs in `folder` need, if it is the `bin` of a known kind of installation.
    pub(super) fn open_installation(&mut self, folder: &RealPath) -> Result<bool, Error> {
        let Some(prefix) = folder.folder().filter(|_| folder.ends_with("bin")) else { return Ok(false) };
        let mut is_installation = false;
        for (marker, parts) in INSTALLATIONS {
            if self.find(&prefix.join(marker), &[])?.is_some() {
                is_installation = true;
                for part in *parts {
                    if let Some(found) = self.find(&prefix.join(part), &[])? {
                        self.offer(found, Access::Read, Origin::Program);
                    }
                }
            }
        }
        Ok(is_installation)
    }
}
