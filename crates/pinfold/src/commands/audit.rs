//! `pinfold audit`

use std::path::Path;

use pinfold_policy::{RealPath, Resolver, enclosing_checkout, git, start_up};
use serde_json::json;

use crate::cli::Audit;
use crate::error::Error;
use crate::output;

struct Item {
    kind: &'static str,
    path: RealPath,
    reason: String,
}

pub fn run(arguments: &Audit) -> Result<i32, Error> {
    let machine = super::begin()?;
    let resolver = Resolver::new(&machine.files);
    let folder = super::real_path(&machine, arguments.folder.as_deref().unwrap_or(Path::new(".")))?;
    std::fs::read_dir(&folder).map_err(pinfold_store::Error::io("list", &folder))?;
    let root = enclosing_checkout(&folder, &machine.facts, &resolver)?.unwrap_or(folder);
    let mut items = Vec::new();
    for git::Hazard { path, danger, .. } in git::audit(&root, &machine.facts, &resolver) {
        items.push(Item { kind: danger.name(), path, reason: danger.to_string() });
    }
    for report in start_up::audit(&root, &resolver) {
        // Both audits meet a folder that cannot be listed.
        if !items.iter().any(|item| item.kind == report.kind() && item.path == report.path) {
            items.push(Item { kind: report.kind(), path: report.path, reason: report.reason });
        }
    }
    if arguments.json {
        let describe = |Item { kind, path, reason }: &Item| json!({ "kind": kind, "path": path.to_string_lossy(), "reason": reason });
        output::print_json(&items.iter().map(describe).collect())?;
    } else if items.is_empty() {
        output::say(format_args!("nothing in {root} makes git, an agent or an editor run a program"));
    } else {
        let lines = items.iter().map(|Item { path, reason, .. }| format!("{path}: {reason}\n"));
        output::print(lines.collect::<String>())?;
    }
    Ok(i32::from(!items.is_empty()))
}
