//! `pinfold audit`

use std::path::Path;

use pinfold_policy::{Flagged, Resolver, audit, enclosing_checkout};
use serde_json::{Value, json};

use crate::cli::Audit;
use crate::error::Error;
use crate::output;

pub fn as_json(Flagged { kind, path, reason }: &Flagged) -> Value {
    json!({ "kind": kind, "path": path.to_string_lossy(), "reason": reason })
}

pub fn run(arguments: &Audit) -> Result<i32, Error> {
    let machine = super::begin()?;
    let resolver = Resolver::new(&machine.files);
    let folder = super::real_path(&machine, arguments.folder.as_deref().unwrap_or(Path::new(".")))?;
    std::fs::read_dir(&folder).map_err(pinfold_store::Error::io("list", &folder))?;
    let root = enclosing_checkout(&folder, &machine.facts, &resolver)?.unwrap_or(folder);
    let items = audit(&root, &machine.facts, &resolver);
    if arguments.json {
        output::print_json(&items.iter().map(as_json).collect())?;
    } else if items.is_empty() {
        output::say(format_args!("nothing in {root} makes git, an agent or an editor run a program"));
    } else {
        let lines = items.iter().map(|Flagged { path, reason, .. }| format!("{path}: {reason}\n"));
        output::print(lines.collect::<String>())?;
    }
    Ok(i32::from(!items.is_empty()))
}
