//! The files that an `apply_patch` text changes.

use super::switch::{self, Extent};
use super::url::is_space;
use crate::shell::{self, Command};

const HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// Codex takes an indented header too.
fn path_in(line: &str) -> Option<&str> {
    let path = HEADERS.iter().find_map(|header| line.trim_start().strip_prefix(header))?;
    Some(path.trim_matches(is_space).trim()).filter(|path| !path.is_empty())
}

pub fn paths(patch: &str) -> impl Iterator<Item = &str> {
    patch.lines().filter_map(path_in)
}

/// Codex also applies a patch that a shell line gives to `apply_patch`.
pub fn applied_by(line: &str) -> Vec<String> {
    if !line.contains("*** Begin Patch") {
        return Vec::new();
    }
    let commands = shell::parse(line).commands;
    let applies = |command: &&Command| {
        matches!(
            command.words.first().and_then(|word| word.program_name()).as_deref(),
            Some("apply_patch" | "applypatch")
        )
    };
    let Some(command) = commands.iter().find(applies) else { return Vec::new() };
    let folder = command.moved_by.and_then(|by| commands.get(by)?.words.last()?.text());
    let place = |path: &str| match folder {
        Some(folder) if !path.starts_with('/') => format!("{folder}/{path}"),
        _ => path.to_owned(),
    };
    paths(line).map(place).collect()
}

pub fn switches_hooks_off(patch: &str) -> bool {
    let mut files: Vec<(&str, Extent, String)> = Vec::new();
    for line in patch.lines() {
        if let Some(path) = path_in(line) {
            // What a moved file holds is not in the patch.
            if line.trim_start().starts_with("*** Move") && switch::is_settings(path) {
                return true;
            }
            let extent = if line.trim_start().starts_with("*** Add") { Extent::Whole } else { Extent::Piece };
            files.push((path, extent, String::new()));
        } else if let Some((added, (_, _, text))) = line.strip_prefix('+').zip(files.last_mut()) {
            text.extend([added, "\n"]);
        }
    }
    files.iter().any(|(path, extent, text)| switch::by_text(path, text, *extent))
}
