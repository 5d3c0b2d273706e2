//! The agents' tools, under each of their names.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Shell,
    /// It can run a line too. A rule that names it must not speak for the ordinary shell.
    OtherShell,
    Write,
    Notebook,
    Delete,
    Read,
    Glob,
    Grep,
    Fetch,
    Download,
    Search,
    Code,
    /// It changes only the agent's own notes, asks the user, or starts a subagent, whose calls come to the gate too.
    Bookkeeping,
}

const NAMES: &[(Tool, &[&str])] = &[
    (Tool::Shell, &["Bash", "run_shell_command", "shell", "shell_command", "exec_command", "local_shell"]),
    (Tool::OtherShell, &["Monitor", "PowerShell"]),
    (
        Tool::Write,
        &["Write", "Edit", "MultiEdit", "apply_patch", "write_file", "replace", "file_editor", "create_file"],
    ),
    (Tool::Notebook, &["NotebookEdit"]),
    (Tool::Delete, &["delete_file", "Delete"]),
    (Tool::Read, &["Read", "read_file", "read_many_files", "read_text", "view_image", "file_editor_view"]),
    (Tool::Glob, &["Glob", "glob_search", "LS", "list_directory"]),
    (Tool::Grep, &["Grep", "grep_search", "search_file_content"]),
    (Tool::Fetch, &["WebFetch", "web_fetch"]),
    (Tool::Download, &["download_file"]),
    (Tool::Search, &["WebSearch", "web_search", "google_web_search"]),
    (Tool::Code, &["run_python_code"]),
    (Tool::Bookkeeping, &["TodoWrite", "todo_write", "write_todos", "update_plan", "update_topic"]),
    (Tool::Bookkeeping, &["TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "ToolSearch", "tool_search"]),
    (Tool::Bookkeeping, &["AskUserQuestion", "ask_user", "question", "request_user_input"]),
    (Tool::Bookkeeping, &["EnterPlanMode", "ExitPlanMode", "enter_plan_mode", "exit_plan_mode"]),
    (Tool::Bookkeeping, &["Agent", "Task", "spawn_agent", "wait_agent", "invoke_agent", "complete_task"]),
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

    /// Whether a rule that names this tool is about `other` too. Some kinds hold tools that are each their own.
    pub fn covers(self, other: Self) -> bool {
        match (self, other) {
            (Self::Bookkeeping | Self::OtherShell, _) => false,
            (Self::Shell, Self::OtherShell)
            | (Self::Write, Self::Notebook | Self::Delete)
            | (Self::Read, Self::Glob | Self::Grep)
            | (Self::Fetch, Self::Download) => true,
            _ => self == other,
        }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Read | Self::Glob | Self::Grep | Self::Bookkeeping)
    }
}
