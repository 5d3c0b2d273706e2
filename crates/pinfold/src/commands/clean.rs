//! `pinfold clean`

use std::io::{self, IsTerminal};

use pinfold_policy::RealPath;
use pinfold_store::ProjectState;

use crate::cli::Clean;
use crate::error::Error;
use crate::output::say;

pub fn run(arguments: &Clean) -> Result<i32, Error> {
    let machine = super::begin()?;
    let home = super::real_path(&machine, &machine.facts.home)?;
    let projects = match arguments.all {
        true => machine.store.projects()?,
        false => vec![super::project_state(&machine, &arguments.project)?],
    };
    let (mut freed, mut status) = (0, 0);
    for project in &projects {
        // A private home that is in use does not keep the others from being cleaned.
        for state in project.family()? {
            match clean(&state, &home, arguments.yes) {
                Ok(bytes) => freed += bytes,
                Err(error) => {
                    say(error);
                    status = crate::FAILED;
                }
            }
        }
    }
    say(format_args!("freed {:.1} MB", freed as f64 / 1e6));
    Ok(status)
}

fn clean(project: &ProjectState, home: &RealPath, without_asking: bool) -> Result<u64, Error> {
    let left = project.leftovers(home, false)?;
    let mut doomed = left.as_slice();
    let settings = project.changed_settings()?.into_iter().map(|setting| setting.path);
    let agents_own: Vec<_> = settings.chain(project.unshared()?.into_iter().map(|file| file.path)).collect();
    if left.len() + agents_own.len() > 0 && !without_asking {
        say(format_args!("runs of {} left these, which exist nowhere else:", project.identity));
        left.iter().map(|item| &item.path).chain(&agents_own).for_each(|path| say(format_args!("  {path}")));
        if !user_agrees()? {
            say(
                "they stay; save them with `pinfold review --keep PATH`, or delete them with `pinfold clean --yes`",
            );
            if !agents_own.is_empty() {
                say("so does the rest of that agent's private home");
                return Ok(project.clean_caches()?);
            }
            doomed = &[];
        }
    }
    Ok(project.clean(home, doomed)?)
}

fn user_agrees() -> Result<bool, Error> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    say("delete them too? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).map_err(Error::Answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
