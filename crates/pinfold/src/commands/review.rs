//! `pinfold review`

use std::path::{Path, PathBuf};

use pinfold_policy::RealPath;
use pinfold_policy::text::shown;
use pinfold_sandbox::Machine;
use pinfold_store::ProjectState;
use serde_json::json;

use super::real_path;
use crate::cli::Review;
use crate::error::Error;
use crate::output;

pub fn run(arguments: &Review) -> Result<i32, Error> {
    let machine = super::begin()?;
    for path in &arguments.trust {
        let path = machine.facts.expand(path, &machine.facts.working_directory);
        let real = real_path(&machine, &path)?;
        real.symlink_metadata().map_err(pinfold_store::Error::io("look at", &path))?;
        machine.store.vouch_for(&real)?;
        output::say(format_args!("trusting what is in {real} now"));
    }
    // Trust needs no project, and so works from home too.
    if !arguments.trust.is_empty() && arguments.keep.is_empty() && !arguments.json {
        return Ok(0);
    }
    let state = super::project_state(&machine, &arguments.project)?;
    let home = real_path(&machine, &machine.facts.home)?;
    for path in &arguments.keep {
        output::say(format_args!("kept {}", keep(&machine, &state, &home, path)?));
    }

    let set_aside =
        state.set_aside()?.into_iter().map(|item| ("set-aside", item.path, item.moved_to.to_path_buf()));
    let [left, more] = state.with_redirected().map(|state| state.leftovers(&home, true));
    let left = left?.into_iter().chain(more?);
    let left = left.map(|item| (if item.is_dotfile { "dotfile" } else { "left" }, item.path, item.stored_at));
    let items: Vec<(_, RealPath, PathBuf)> = set_aside.chain(left).collect();
    if arguments.json {
        let describe = |(kind, path, stored_at): &(_, RealPath, PathBuf)| json!({ "kind": kind, "path": path.to_string_lossy(), "stored_at": stored_at.to_string_lossy() });
        output::print_json(&items.iter().map(describe).collect())?;
    } else if arguments.keep.is_empty() {
        let lines = items
            .iter()
            .map(|(kind, path, stored_at)| format!("{kind:9}  {path}  (at {})\n", shown(stored_at)));
        output::print(lines.collect::<String>())?;
        if items.is_empty() {
            output::say("no run of this project has left anything");
        }
    }
    Ok(0)
}

/// `path` is where the command wrote, or where that is stored.
fn keep(machine: &Machine, state: &ProjectState, home: &RealPath, path: &Path) -> Result<RealPath, Error> {
    let spelt = RealPath::assume(machine.facts.expand(path, &machine.facts.working_directory));
    if let Some(item) =
        state.set_aside()?.into_iter().rfind(|item| item.path == spelt || item.moved_to == spelt)
    {
        state.restore(&item)?;
        return Ok(item.path);
    }
    let own = machine.facts.own.config.iter().chain(&machine.facts.own.state);
    let own = own.map(|folder| real_path(machine, folder)).collect::<Result<Vec<_>, _>>()?;
    let states = state.with_redirected();
    for state in &states {
        for folder in [RealPath::assume(state.private_home()), real_path(machine, &state.private_home())?] {
            if let Some(real) = spelt.below(&folder).map(|names| home.child(names)) {
                return Ok(state.keep(home, &real, &own).map(|()| real)?);
            }
        }
    }
    let real =
        spelt.below(&RealPath::assume(&machine.facts.home)).map_or(spelt.clone(), |names| home.child(names));
    match states[0].keep(home, &real, &own) {
        Err(pinfold_store::Error::NothingToKeep(_)) => states[1].keep(home, &real, &own)?,
        kept => kept?,
    }
    Ok(real)
}
