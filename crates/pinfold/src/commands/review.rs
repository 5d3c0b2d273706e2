//! `pinfold review`

use std::path::PathBuf;

use pinfold_policy::RealPath;
use pinfold_policy::text::shown;
use pinfold_store::{ChangedSetting, ProjectState};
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
        let mut news = Vec::new();
        let kept = state.keep_named(path, &machine.facts, &machine.files, &mut news);
        news.iter().for_each(output::say);
        output::say(format_args!("kept {}", kept?));
    }

    let items = items(&state, &home)?;
    if arguments.json {
        let describe = |Item { kind, path, stored_at, setting }: &Item| {
            json!({
                "kind": kind,
                "path": path.to_string_lossy(),
                "stored_at": stored_at.to_string_lossy(),
                "keys": setting.as_ref().map_or(&[][..], |setting| &setting.keys),
                "has_more_keys": setting.as_ref().is_some_and(|setting| setting.has_more_keys),
            })
        };
        output::print_json(&items.iter().map(describe).collect())?;
    } else if arguments.keep.is_empty() {
        let lines = items.iter().map(|Item { kind, path, stored_at, setting }| {
            let keys = setting.as_ref().map(ChangedSetting::listed_keys).unwrap_or_default();
            format!("{kind:9}  {path}{keys}  (at {})\n", shown(stored_at))
        });
        output::print(lines.collect::<String>())?;
        if items.is_empty() {
            output::say("no run of this project has left anything");
        }
    }
    Ok(0)
}

struct Item {
    kind: &'static str,
    path: RealPath,
    stored_at: PathBuf,
    setting: Option<ChangedSetting>,
}

fn items(project: &ProjectState, home: &RealPath) -> Result<Vec<Item>, Error> {
    let item = |kind, path, stored_at| Item { kind, path, stored_at, setting: None };
    let set_aside = project.set_aside()?.into_iter();
    let mut items: Vec<_> =
        set_aside.map(|it| item("set-aside", it.path, it.moved_to.to_path_buf())).collect();
    for state in project.family()? {
        let changed =
            |it: ChangedSetting| Item { setting: Some(it.clone()), ..item("setting", it.path, it.stored_at) };
        items.extend(state.changed_settings()?.into_iter().map(changed));
        items.extend(state.unshared()?.into_iter().map(|it| item("unshared", it.path, it.stored_at)));
        let left = state.leftovers(home, true)?.into_iter();
        items.extend(
            left.map(|it| item(if it.is_dotfile { "dotfile" } else { "left" }, it.path, it.stored_at)),
        );
    }
    Ok(items)
}
