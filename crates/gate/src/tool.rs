//! The agents' tools, under each of their names.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Shell,
    Write,
    Notebook,
    Delete,
    Read,
    Glob,
    Grep,
    Fetch,
    Download,
    Code,
    /// It changes only the agent's own notes, or starts a helper whose calls come to the gate themselves.
    Bookkeeping,
}

const NAMES: &[(Tool, &[&str])] = &[
    (Tool::Shell, &["Bash", "run_shell_command", "shell", "shell_command", "exec_command"]),
    (Tool::Write, &["Write", "Edit", "MultiEdit", "apply_patch", "write_file", "replace", "file_editor"]),
    (Tool::Notebook, &["NotebookEdit"]),
    (Tool::Delete, &["delete_file"]),
    (Tool::Read, &["Read", "read_file"]),
    (Tool::Glob, &["Glob", "glob_search", "LS", "list_directory"]),
    (Tool::Grep, &["Grep", "grep_search"]),
    (Tool::Fetch, &["WebFetch", "web_fetch"]),
    (Tool::Download, &["download_file"]),
    (Tool::Code, &["run_python_code"]),
    (Tool::Bookkeeping, &["TodoWrite", "write_todos", "update_plan"]),
];

impl Tool {
    /// Letter case does not count.
    pub fn named(name: &str) -> Option<Self> {
        let is_editor =
            name.get(.."file_editor".len()).is_some_and(|start| start.eq_ignore_ascii_case("file_editor"));
        let has_name = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        NAMES
            .iter()
            .find(|(_, names)| has_name(names))
            .map(|(tool, _)| *tool)
            .or(is_editor.then_some(Self::Write))
    }

    pub fn all_names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().flat_map(|(_, names)| names.iter().copied())
    }

    /// Whether a rule that names this tool is about `other` too. The bookkeeping tools are each their own.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Bookkeeping, _) => false,
            (Self::Write, Self::Notebook | Self::Delete)
            | (Self::Read, Self::Glob | Self::Grep)
            | (Self::Fetch, Self::Download) => true,
            _ => self == other,
        }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Read | Self::Glob | Self::Grep | Self::Bookkeeping)
    }
}
