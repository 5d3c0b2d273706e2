//! `pinfold allow`

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use pinfold_policy::explain::{Extent, Query};
use pinfold_policy::network::Mode;
use pinfold_policy::text::{quoted, shown};
use pinfold_policy::{Config, Policy, RealPath, Settings, Source};
use pinfold_sandbox::{Explainer, Inherited, Machine};

use crate::error::Error;
use crate::launcher::Launcher;
use crate::output::{self, say};
use crate::run_flags::RunFlags;

/// The command that saves `flags`, ready to paste.
pub fn line(flags: &str, project: Option<&RealPath>) -> String {
    let project = project.map(|project| format!(" --project {}", quoted(project)));
    format!("pinfold allow {flags}{}", project.unwrap_or_default())
}

pub fn run(flags: &RunFlags, inherited: Inherited) -> Result<i32, Error> {
    let mut settings = flags.settings();
    if flags.profile.is_some() {
        return Err(Error::ProfileToSave);
    } else if settings == Settings::default() {
        return Err(Error::NothingToSave);
    }
    let machine = super::begin()?;
    // Whatever would stop the next run must not be saved.
    let launcher = Launcher::new(&machine, flags, &[])?;
    let (policy, plan) = launcher.rehearse(inherited)?;
    policy.refusals.lines().for_each(say);
    let explainer = Explainer::new(&policy, &plan, Some(machine.files.clone()));
    let mut cautions = Vec::new();
    for (paths, writes) in [(&settings.read, false), (&settings.write, true)] {
        for path in paths.iter().map(|path| machine.facts.expand(path, &machine.facts.working_directory)) {
            let answer = explainer.answer(&Query::Path(path.clone().into()), None)?;
            if answer.access != Extent::Write && (writes || answer.access != Extent::Read) {
                return Err(Error::Overruled(answer.into()));
            }
            let caution = explainer.sight(None).caution_for(&path, writes);
            cautions.extend(caution.map(|caution| format!("take care with {} [{caution}]", shown(&path))));
        }
    }

    let implies_allowlist = settings.allow_hosts.is_some() && settings.net.is_none();
    for list in [&mut settings.read, &mut settings.write, &mut settings.hide, &mut settings.protect] {
        list.iter_mut().for_each(|path| *path = as_saved(path, &machine, &policy));
    }
    let key = table_key(&launcher.config, &machine, &policy);
    let state = if machine.store.save_project_flags(&key, &settings)? { "saved" } else { "already saved" };
    let table = Source::Project(key.to_string_lossy().into_owned()).table().unwrap_or_default();
    output::print(format_args!(
        "{state} under {table} in {}; it holds from the next run on\n",
        shown(&machine.store.config_file())
    ))?;
    cautions.iter().for_each(say);
    if implies_allowlist && policy.network_without_flags() == Mode::Open {
        say("this project's network is now an allowlist, so its runs reach no other host");
    } else if settings.net == Some(Mode::Open) && policy.network_without_flags() != Mode::Open {
        say("this project's network is now open, so its runs reach every host");
    }
    Ok(0)
}

/// A path in the project stays relative, and so serves each of its worktrees. Links stay as the user spelt them.
fn as_saved(given: &Path, machine: &Machine, policy: &Policy) -> PathBuf {
    let facts = &machine.facts;
    // Only the working directory is known to pass through no link.
    let ups = given.components().take_while(|name| matches!(name, Component::ParentDir | Component::CurDir));
    let (ups, rest): (PathBuf, PathBuf) =
        (ups.clone().collect(), given.components().skip(ups.count()).collect());
    let base = facts.working_directory.child(&ups);
    let path = if given.starts_with("~") { facts.expand(given, &base) } else { base.join(rest) };
    let path: PathBuf = path.components().collect();
    match path.strip_prefix(&*policy.project.root) {
        Ok(names) if names.as_os_str().is_empty() => ".".into(),
        Ok(names) if names.starts_with("~") => Path::new(".").join(names),
        Ok(names) => names.into(),
        Err(_) => from_home(&path, &facts.home),
    }
}

fn from_home(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix(home)
        .map_or_else(|_| path.into(), |names| Path::new("~").join(names).components().collect())
}

/// That of the table which the project has, under whichever spelling, or else a new one.
fn table_key(config: &Config, machine: &Machine, policy: &Policy) -> OsString {
    let identity = policy.project.identity();
    let is_its = |key: &&String| {
        let path = machine.facts.expand(key.as_ref(), identity);
        super::real_path(machine, &path).is_ok_and(|path| path == *identity)
    };
    let existing = config.project.keys().map(|key| &key.0).find(is_its);
    existing.map_or_else(|| from_home(identity, &machine.facts.home).into(), OsString::from)
}
