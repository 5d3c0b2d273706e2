//! Files that are code from end to end.

use super::table::Format;
use super::trigger::{Trigger, command_excerpt};
use crate::{Entry, RealPath};

const CODE: &str =
    "bash bat cjs cmd cts fish go js jsx lua mjs mts node php pl ps1 py rb sh so ts tsx wasm zsh";
/// Hooks keep logs and state beside themselves.
const DATA: &str =
    "csv db ds_store gitignore gitkeep json jsonc jsonl lock log md pid sqlite toml txt yaml yml";

/// The reason where no single line is new.
pub const OTHER_COMMANDS: &str = "its commands are different";

fn extension(path: &RealPath) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().rsplit_once('.')?.1.to_ascii_lowercase())
}

fn has_extension_in(list: &str, path: &RealPath) -> bool {
    extension(path).is_some_and(|extension| list.split(' ').any(|known| known == extension))
}

pub fn is_named_as_data(path: &RealPath) -> bool {
    has_extension_in(DATA, path)
}

/// Whether it is worth reading.
pub fn is_candidate(path: &RealPath, entry: Entry, format: Format) -> bool {
    entry.executable || extension(path).is_none() || is_program(path, entry, format, b"")
}

pub fn is_program(path: &RealPath, entry: Entry, format: Format, bytes: &[u8]) -> bool {
    // Some file systems make every file executable.
    let is_run_by_place = (entry.executable || matches!(format, Format::Hook)) && !is_named_as_data(path);
    is_run_by_place || has_extension_in(CODE, path) || bytes.starts_with(b"#!")
}

pub fn program_triggers(text: &str, is_executable: bool) -> Vec<Trigger> {
    let identities = [Some(text), is_executable.then_some("\0executable")];
    let identities = identities.into_iter().flatten().filter(|_| !text.trim().is_empty());
    identities.map(|identity| Trigger::new(identity, "it is a script")).collect()
}

/// The lines are one trigger as well, since taking out an `exit` makes the rest run.
pub fn shell_triggers(text: &str) -> Vec<Trigger> {
    // A shell takes a byte order mark for the start of a word, and so sees no comment.
    let has_mark = text.starts_with('\u{feff}');
    let is_prose = |line: &str| line.is_ascii() && !line.contains([';', '&', '|', '$', '`', '<', '>', '(']);
    let (mut found, mut code, mut may_be_quoted) = (Vec::new(), Vec::new(), false);
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim_ascii) {
        if line.is_empty() || line.starts_with('#') && !may_be_quoted && (!has_mark || is_prose(line)) {
            continue;
        }
        code.push(line);
        // The value of a variable is often a login, and may go on for lines.
        if !may_be_quoted {
            let start = line.split_once('=').map_or(line.to_owned(), |(name, _)| format!("{name}=..."));
            found.push(Trigger::new(line, format!("it has `{}`", command_excerpt(&start))));
        }
        may_be_quoted |= line.contains("<<")
            || line.ends_with('\\')
            || ['"', '\'', '`'].iter().any(|quote| line.matches(*quote).count() % 2 == 1);
    }
    found.extend((!code.is_empty()).then(|| Trigger::new(code.join("\n") + "\n", OTHER_COMMANDS)));
    found
}
