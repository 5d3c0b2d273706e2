//! `pinfold audit`

use std::path::Path;

use pinfold_policy::git::{Hazard, audit};
use pinfold_policy::{Resolver, enclosing_checkout};
use serde_json::json;

use crate::cli::Audit;
use crate::error::Error;
use crate::output;

pub fn run(arguments: &Audit) -> Result<i32, Error> {
    let machine = super::begin()?;
    let resolver = Resolver::new(&machine.files);
    let folder = super::real_path(&machine, arguments.folder.as_deref().unwrap_or(Path::new(".")))?;
    std::fs::read_dir(&folder).map_err(pinfold_store::Error::io("list", &folder))?;
    let root = enclosing_checkout(&folder, &machine.facts, &resolver)?.unwrap_or(folder);
    let hazards = audit(&root, &machine.facts, &resolver);
    if arguments.json {
        let describe = |Hazard { path, danger, .. }: &Hazard| json!({ "kind": danger.name(), "path": path.to_string_lossy(), "reason": danger.to_string() });
        output::print_json(&hazards.iter().map(describe).collect())?;
    } else if hazards.is_empty() {
        output::say(format_args!("nothing in {root} makes git run a program"));
    } else {
        output::print(
            hazards
                .iter()
                .map(|Hazard { path, danger, .. }| format!("{path}: {danger}\n"))
                .collect::<String>(),
        )?;
    }
    Ok(i32::from(!hazards.is_empty()))
}
