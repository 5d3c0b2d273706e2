//! Applies the deny rules to each program as it starts.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use pinfold_gate::{Exec, Rules, excerpt};
use pinfold_policy::text::quoted;
use pinfold_policy::{Access, Cause, RealPath, Refusal};
use pinfold_store::LiveRules;
use rustix::io::Errno;

use super::Outcome;
use super::caller::{Caller, link_to};
use super::program::{Program, Version};
use crate::Launch;
use crate::linux::fault::{Fault, Result};
use crate::linux::run_files::{RunFiles, Viewpoint};
use crate::linux::seccomp::At;

const MOST_BINARIES: usize = 4096;

pub struct ExecCheck {
    rules: Arc<Mutex<LiveRules>>,
    home: String,
    originals: Originals,
    /// Files that the command cannot change, and that were found to have no `#!` line.
    binaries: BTreeSet<Version>,
    /// An exec has been let through that should work.
    pub has_started: bool,
}

/// The denied programs on `PATH`, to know a copy by.
struct Originals {
    folders: Vec<PathBuf>,
    /// They are looked for once a program starts from where the command can write, which most runs never do.
    found: Option<Vec<Original>>,
}

struct Original {
    name: String,
    path: RealPath,
    size: i64,
}

impl ExecCheck {
    pub fn new(launch: &Launch<'_>) -> Self {
        let search_path = launch.plan.environment(launch.policy).get(std::ffi::OsStr::new("PATH"));
        let folders =
            search_path.into_iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute());
        Self {
            rules: launch.rules.clone(),
            home: launch.facts.home.to_string_lossy().into_owned(),
            originals: Originals { folders: folders.collect(), found: None },
            binaries: BTreeSet::new(),
            has_started: false,
        }
    }

    pub(super) fn judge(
        &mut self,
        caller: &Caller<'_>,
        viewpoint: &Viewpoint,
        at: At,
        arguments: u64,
    ) -> Result<Outcome> {
        let unchecked = |subject: &Path, why: String| {
            Err(Fault::Refused(Refusal::with_advice(RealPath::assume(subject), Cause::Unchecked, why)))
        };
        let read =
            || Ok::<_, io::Error>((caller.path(at.path)?, caller.strings(arguments)?, viewpoint.files()?));
        let (given, arguments, files) = match read() {
            Ok(read) => read,
            Err(error) => {
                return match error.raw_os_error() {
                    Some(libc::EFAULT | libc::E2BIG | libc::ENAMETOOLONG) => Err(error.into()),
                    _ => unchecked(
                        "/...".as_ref(),
                        format!("its name cannot be read ({error}); start it from a shell"),
                    ),
                };
            }
        };
        let start = Path::new("/proc/self").join(link_to(at.folder));
        let mut names = Vec::from_iter(given.file_name().map(|_| given.to_string_lossy().into_owned()));
        let program = Program::find(start.join(&given), caller, &files, &mut names);
        let is_missing = program.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        let program = program.ok();
        let subject = program.as_ref().map_or(&*given, |program| &program.path);

        let mut rules = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        if rules.refresh() {
            self.originals.found = None;
        }
        let rules = match rules.get() {
            Ok(rules) => rules,
            Err(_) if is_missing => return Err(Errno::NOENT.into()),
            Err(error) => return unchecked(subject, error.to_string()),
        };
        let may_change = |program: &Program| {
            matches!(viewpoint.grants.governing(&program.path).access, Access::Write | Access::Private(_))
        };
        let interpreter = match &program {
            Some(program) if may_change(program) => {
                names.extend(self.originals.name_of(program, rules, caller, &files));
                program.interpreter()
            }
            Some(program) if !self.binaries.contains(&program.version()) => {
                let may_note = !program.version().1.is_fresh() && self.binaries.len() < MOST_BINARIES;
                let interpreter = program.interpreter();
                if may_note && interpreter.as_ref().is_ok_and(Vec::is_empty) {
                    self.binaries.insert(program.version());
                }
                interpreter
            }
            _ => Ok(Vec::new()),
        };
        // A script that cannot be read does not run either.
        let interpreter = interpreter.unwrap_or_default();
        match rules.denies_exec(&Exec { names, arguments, interpreter }, &self.home) {
            None => {
                self.has_started |= program.is_some_and(|program| program.is_executable());
                Ok(Outcome::Continue)
            }
            // A search of PATH goes on, and is refused where the program really is.
            Some(_) if is_missing => Err(Errno::NOENT.into()),
            Some(rule) => Err(Fault::Refused(Refusal::with_advice(
                RealPath::assume(subject),
                Cause::Rule(excerpt(rule.text())),
                format!("pinfold rules remove {}", quoted(rule.text())),
            ))),
        }
    }
}

impl Originals {
    /// The denied program that `program` is a hard link to, or a copy of.
    fn name_of(
        &mut self,
        program: &Program,
        rules: &Rules,
        caller: &Caller<'_>,
        files: &RunFiles<'_>,
    ) -> Option<String> {
        let find = |path: PathBuf| Program::find(path, caller, files, &mut Vec::new()).ok();
        let found = self.found.get_or_insert_with(|| {
            let mut names: Vec<_> = rules.denied_programs().collect();
            names.sort_unstable();
            names.dedup();
            let on_path = |name: &str| {
                let Program { path, stat, .. } =
                    self.folders.iter().find_map(|folder| find(folder.join(name)))?;
                // A link to a file of another name may be one applet of many.
                path.ends_with(name).then(|| Original { name: name.into(), path, size: stat.st_size })
            };
            names.into_iter().filter_map(on_path).collect()
        });
        // So may a hard link that lies beside it.
        let could_be = |original: &&Original| {
            original.size == program.stat.st_size && original.path.parent() != program.path.parent()
        };
        let is = |original: &&Original| {
            find(original.path.to_path_buf()).is_some_and(|other| program.is_same_as(&other))
        };
        found.iter().filter(could_be).find(is).map(|original| original.name.clone())
    }
}
